// A temporary folder that goes when the test is done.
#pragma once

#include <string>

namespace kerf {

class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + "/" + name; }

  // Makes any folders on the way, and returns the file's path.
  std::string Write(const std::string& name, const std::string& contents) const;
  // Empty if there is no such file.
  std::string Read(const std::string& name) const;

 private:
  std::string path_;
};

// Makes, with the openssl command: ca.pem; server.pem and server.key, for localhost and 127.0.0.1;
// and client.pem and client.key. That authority signs both.
void MakeCertificates(const ScratchFolder& folder);

}  // namespace kerf
