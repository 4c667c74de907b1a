#include "server/credentials.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <algorithm>
#include <fstream>
#include <memory>
#include <sstream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "server/errors.h"

namespace kerf {
namespace {

absl::Status Unusable(const char* flag, const std::string& path, absl::string_view problem) {
  return absl::InvalidArgumentError(absl::StrCat(flag, " ", path, ": ", problem));
}

absl::Status ReadFile(const char* flag, const std::string& path, std::string& contents) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) return Unusable(flag, path, "cannot be read");
  contents = (std::ostringstream() << file.rdbuf()).str();
  return absl::OkStatus();
}

absl::Status CheckWithOpenSsl(const TlsFiles& paths) {
  const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> owner(SSL_CTX_new(TLS_server_method()),
                                                                SSL_CTX_free);
  SSL_CTX* tls = owner.get();
  SSL_CTX_set_default_passwd_cb(tls, [](char*, int, int, void*) { return 0; });  // Never prompt.
  if (SSL_CTX_use_certificate_chain_file(tls, paths.certificate.c_str()) != 1) {
    return Unusable("--tls-cert", paths.certificate, "not a usable PEM certificate chain");
  }
  const X509* certificate = SSL_CTX_get0_certificate(tls);
  if (X509_cmp_current_time(X509_get0_notAfter(certificate)) <= 0) {
    return Unusable("--tls-cert", paths.certificate, "the certificate has expired");
  }
  if (SSL_CTX_use_PrivateKey_file(tls, paths.key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(tls) != 1) {
    return Unusable("--tls-key", paths.key, "not the certificate's unencrypted PEM private key");
  }
  if (!paths.client_ca.empty() && SSL_CTX_load_verify_file(tls, paths.client_ca.c_str()) != 1) {
    return Unusable("--tls-client-ca", paths.client_ca, "holds no PEM certificate");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<TlsFiles> ReadTlsFiles(const TlsFiles& paths) {
  TlsFiles pem;
  if (paths.certificate.empty() && paths.key.empty() && paths.client_ca.empty()) return pem;
  if (paths.certificate.empty() || paths.key.empty()) {
    return absl::InvalidArgumentError("TLS needs both --tls-cert and --tls-key");
  }
  KERF_RETURN_IF_ERROR(ReadFile("--tls-cert", paths.certificate, pem.certificate));
  KERF_RETURN_IF_ERROR(ReadFile("--tls-key", paths.key, pem.key));
  if (!paths.client_ca.empty()) {
    KERF_RETURN_IF_ERROR(ReadFile("--tls-client-ca", paths.client_ca, pem.client_ca));
  }
  KERF_RETURN_IF_ERROR(CheckWithOpenSsl(paths));
  return pem;
}

absl::StatusOr<std::vector<std::string>> ReadTokenFile(const std::string& path) {
  std::string text;
  KERF_RETURN_IF_ERROR(ReadFile("--token-file", path, text));
  const absl::string_view byte_order_mark = "\xEF\xBB\xBF";
  std::vector<std::string> tokens;
  int number = 0;
  for (absl::string_view line : absl::StrSplit(absl::StripPrefix(text, byte_order_mark), '\n')) {
    ++number;
    line = absl::StripAsciiWhitespace(line);
    if (line.empty() || line.front() == '#') continue;
    if (!std::ranges::all_of(line, absl::ascii_isgraph)) {
      return Unusable("--token-file", path,
                      absl::StrCat("line ", number, " must be one token, in visible ASCII"));
    }
    tokens.emplace_back(line);
  }
  if (tokens.empty()) return Unusable("--token-file", path, "holds no token");
  return tokens;
}

}  // namespace kerf
