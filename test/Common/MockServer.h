// An HTTP server on a free loopback port, for the length of one test.
#pragma once

#include "kreach/Support/Files.h"
#include <functional>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

namespace kreach::test {

struct MockRequest {
  std::string Method;
  /// The path with its query, as sent.
  std::string Target;
  /// Names are in lower case.
  std::map<std::string, std::string> Headers;
  std::string Body;
};

struct MockReply {
  int Status = 200;
  std::string Body;
  std::map<std::string, std::string> Headers = {
      {"Content-Type", "application/json"}};
  enum class Fault : uint8_t {
    None,
    Hang,     ///< Says nothing until the client gives up.
    CutShort, ///< Closes in the middle of the body.
  };
  Fault How = Fault::None;
};

class MockServer {
public:
  /// Runs on the server's thread, one request at a time: no assertions in it.
  using Handler = std::function<MockReply(const MockRequest &)>;

  explicit MockServer(Handler Answer);
  /// Gives these replies in turn, and the last one from then on.
  explicit MockServer(std::vector<MockReply> Script);
  ~MockServer();

  /// "http://127.0.0.1:PORT" and \p Target.
  std::string url(std::string_view Target = "") const;
  /// Everything received so far.
  std::vector<MockRequest> requests() const;

private:
  void serve(int Client);

  Handler Answer;
  Descriptor Listener;
  int Port = 0;
  mutable std::mutex Lock;
  std::vector<MockRequest> Received;
  std::thread Thread;
};

/// \p Bytes as a gzip file.
std::string gzipped(const std::string &Bytes);

} // namespace kreach::test
