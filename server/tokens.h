// The bearer tokens that let a caller in.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "absl/status/status.h"

namespace kerf {

class Tokens {
 public:
  // With none, everyone is let in.
  explicit Tokens(const std::vector<std::string>& tokens);

  // Checks an authorization header, in a time that tells nothing about any token.
  absl::Status Check(const std::string& authorization) const;

 private:
  std::vector<std::array<unsigned char, 32>> digests_;
};

}  // namespace kerf
