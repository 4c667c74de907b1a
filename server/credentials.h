// Reads the server's certificates and tokens. Anything amiss is an error, never an open door.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace kerf {

// As paths, or as the PEM text that they hold. All empty means plain text; a client CA makes TLS
// mutual.
struct TlsFiles {
  std::string certificate;
  std::string key;
  std::string client_ca;

  bool enabled() const { return !certificate.empty(); }
};

// Checks that the certificate is current and matches the key, and returns the files' contents.
absl::StatusOr<TlsFiles> ReadTlsFiles(const TlsFiles& paths);

// One token a line; blank lines and those that begin with # are skipped. There must be at least
// one.
absl::StatusOr<std::vector<std::string>> ReadTokenFile(const std::string& path);

}  // namespace kerf
