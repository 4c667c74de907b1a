"""Suites for cutting out objects, beside cv::grabCut."""
