#include "server/tokens.h"

#include <openssl/crypto.h>
#include <openssl/sha.h>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "server/errors.h"

namespace kerf {
namespace {

// Digests are all one length, so comparing them does not give a token's length away.
std::array<unsigned char, 32> Digest(absl::string_view token) {
  std::array<unsigned char, 32> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(token.data()), token.size(), digest.data());
  return digest;
}

}  // namespace

Tokens::Tokens(const std::vector<std::string>& tokens) {
  for (const std::string& token : tokens) digests_.push_back(Digest(token));
}

absl::Status Tokens::Check(const std::string& authorization) const {
  if (digests_.empty()) return absl::OkStatus();
  const absl::string_view scheme = "Bearer ";
  if (!absl::StartsWithIgnoreCase(authorization, scheme)) {
    return Refuse(Refusal::kUnauthenticated,
                  "this server needs a token: send the header \"authorization: Bearer TOKEN\"");
  }
  const auto presented =
      Digest(absl::StripAsciiWhitespace(absl::string_view(authorization).substr(scheme.size())));
  bool known = false;
  for (const auto& digest : digests_) {
    known |= CRYPTO_memcmp(digest.data(), presented.data(), digest.size()) == 0;
  }
  return known ? absl::OkStatus()
               : Refuse(Refusal::kUnauthenticated, "the token is not one that this server accepts");
}

}  // namespace kerf
