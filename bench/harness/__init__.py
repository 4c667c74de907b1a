"""What every suite shares: the server, the options, the clocks and the report."""
