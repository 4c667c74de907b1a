// A DNS server on loopback, standing in for a headless Service.
#pragma once

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <string>
#include <thread>

namespace kerf {

// Gives every name the addresses 127.0.0.1 to 127.0.0.N.
class NameServer {
 public:
  NameServer() {
    address_.sin_family = AF_INET;
    address_.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    socklen_t size = sizeof address_;
    if (bind(socket_, reinterpret_cast<sockaddr*>(&address_), size) != 0) std::abort();
    getsockname(socket_, reinterpret_cast<sockaddr*>(&address_), &size);
    thread_ = std::thread([this] { Serve(); });
  }

  ~NameServer() {
    shutdown(socket_, SHUT_RDWR);
    thread_.join();
    close(socket_);
  }

  std::string address() const { return "127.0.0.1:" + std::to_string(ntohs(address_.sin_port)); }
  void SetHostCount(char count) { hosts_ = count; }

 private:
  static constexpr size_t kHeaderBytes = 12;

  void Serve() const {
    std::array<char, 512> query{};
    sockaddr asker{};
    socklen_t size = sizeof asker;
    while (recvfrom(socket_, query.data(), query.size(), 0, &asker, &size) > 0) {
      // The question is a name, then its type and its class.
      const size_t name_end = kHeaderBytes + std::string(&query[kHeaderBytes]).size() + 1;
      const char answers = query[name_end + 1] == 1 ? hosts_.load() : '\0';
      std::string reply = {query[0], query[1], '\x85', '\x80', 0, 1, 0, answers, 0, 0, 0, 0};
      reply.append(&query[kHeaderBytes], &query[name_end + 4]);
      for (char host = 1; host <= answers; ++host) {
        reply += {'\xc0', kHeaderBytes, 0, 1, 0, 1, 0, 0, 0, 0, 0, 4, 127, 0, 0, host};
      }
      sendto(socket_, reply.data(), reply.size(), 0, &asker, size);
    }
  }

  const int socket_ = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  sockaddr_in address_{};
  std::atomic<char> hosts_ = 1;
  std::thread thread_;
};

}  // namespace kerf
