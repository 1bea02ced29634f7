// An HTTP server on 127.0.0.1, over libmicrohttpd. It can listen nowhere else.
#pragma once

#include "kreach/Support/Http.h"

struct MHD_Daemon;

namespace kreach {

/// A socket that listens on 127.0.0.1.
struct LoopbackPort {
  /// Takes any free port if \p Wanted is 0. Throws Failure if it is in use.
  explicit LoopbackPort(unsigned Wanted);

  Descriptor Socket;
  unsigned Number = 0;
};

struct HttpVisit {
  std::string Method, Path;
  /// Names are in lower case.
  std::map<std::string, std::string> Headers;
  /// At most one byte more than the server's limit.
  std::string Body;
  int Socket = -1;

  /// Empty if absent. \p Name is in lower case.
  std::string header(const std::string &Name) const;
  bool clientHasLeft() const;
  /// True if the client runs as this process's user, or as root. Every user of
  /// a machine can connect to its loopback ports.
  bool clientIsOwner() const;
};

class HttpServer {
public:
  /// Runs on a thread for each connection. What it throws gives status 500.
  using Handler = std::function<HttpResponse(const HttpVisit &)>;

  /// Serves until it is destroyed.
  HttpServer(LoopbackPort Port, size_t BodyLimit, Handler Answer);
  HttpServer(const HttpServer &) = delete;
  HttpServer &operator=(const HttpServer &) = delete;
  ~HttpServer();

  const size_t BodyLimit;
  const Handler Answer;

private:
  MHD_Daemon *Daemon = nullptr;
};

} // namespace kreach
