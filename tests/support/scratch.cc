#include "tests/support/scratch.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace kerf {

ScratchFolder::ScratchFolder() : path_(std::filesystem::temp_directory_path() / "kerf-XXXXXX") {
  EXPECT_NE(mkdtemp(path_.data()), nullptr) << path_;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string ScratchFolder::Write(const std::string& name, const std::string& contents) const {
  const std::filesystem::path file = *this / name;
  std::filesystem::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << contents;
  return file;
}

std::string ScratchFolder::Read(const std::string& name) const {
  return (std::ostringstream() << std::ifstream(*this / name, std::ios::binary).rdbuf()).str();
}

void MakeCertificates(const ScratchFolder& folder) {
  const std::string script = folder.Write("certificates.sh", R"sh(
    set -e
    cd "$(dirname "$0")"
    make() {
      name=$1
      shift
      openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 1 \
        -subj "/CN=$name" -keyout "$name.key" -out "$name.pem" "$@" 2>>openssl.log
    }
    make ca
    for name in server client; do
      make $name -CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE \
        -addext subjectAltName=DNS:localhost,IP:127.0.0.1
    done
  )sh");
  // NOLINTNEXTLINE(bugprone-command-processor): the script is the one above.
  EXPECT_EQ(std::system(("sh '" + script + "'").c_str()), 0) << folder.Read("openssl.log");
}

}  // namespace kerf
