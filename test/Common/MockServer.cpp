#include "MockServer.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Process.h"
#include <arpa/inet.h>
#include <array>
#include <csignal>
#include <llvm/ADT/StringRef.h>
#include <sys/socket.h>

namespace kreach::test {
namespace {

bool receiveMore(int Client, std::string &Bytes) {
  std::array<char, 16 * KiB> Buffer;
  ssize_t Size = recv(Client, Buffer.data(), Buffer.size(), 0);
  if (Size > 0)
    Bytes.append(Buffer.data(), Size);
  return Size > 0;
}

std::optional<MockRequest> receiveRequest(int Client) {
  std::string Bytes;
  while (Bytes.find("\r\n\r\n") == std::string::npos)
    if (!receiveMore(Client, Bytes))
      return std::nullopt;
  auto [Head, Body] = llvm::StringRef(Bytes).split("\r\n\r\n");
  auto [First, Rest] = Head.split("\r\n");
  MockRequest Request{.Method = First.split(' ').first.str(),
                      .Target = First.split(' ').second.split(' ').first.str(),
                      .Body = Body.str()};
  for (; !Rest.empty(); Rest = Rest.split("\r\n").second) {
    auto [Name, Value] = Rest.split("\r\n").first.split(':');
    Request.Headers[Name.lower()] = Value.trim();
  }
  if (auto Length = Request.Headers.find("content-length");
      Length != Request.Headers.end())
    while (Request.Body.size() < std::stoul(Length->second))
      if (!receiveMore(Client, Request.Body))
        return std::nullopt;
  return Request;
}

} // namespace

MockServer::MockServer(Handler Answer)
    : Answer(std::move(Answer)),
      Listener(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in Address{.sin_family = AF_INET,
                      .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto *Generic = reinterpret_cast<sockaddr *>(&Address);
  socklen_t Size = sizeof Address;
  if (bind(Listener.get(), Generic, Size) || listen(Listener.get(), 16) ||
      getsockname(Listener.get(), Generic, &Size))
    throw Failure("cannot listen on a loopback port");
  Port = ntohs(Address.sin_port);
  Thread = std::thread([this] {
    // A signal, such as libFuzzer's alarm, would end accept4 and recv early.
    sigset_t All;
    sigfillset(&All);
    pthread_sigmask(SIG_BLOCK, &All, nullptr);
    while (Descriptor Client{
        accept4(Listener.get(), nullptr, nullptr, SOCK_CLOEXEC)})
      serve(Client.get());
  });
}

MockServer::MockServer(std::vector<MockReply> Script)
    : MockServer([Script = std::move(Script),
                  Next = size_t(0)](const MockRequest &) mutable {
        return Script[std::min(Next++, Script.size() - 1)];
      }) {}

MockServer::~MockServer() {
  shutdown(Listener.get(), SHUT_RDWR);
  Thread.join();
}

std::string MockServer::url(std::string_view Target) const {
  return fmt::format("http://127.0.0.1:{}{}", Port, Target);
}

std::vector<MockRequest> MockServer::requests() const {
  std::scoped_lock Held(Lock);
  return Received;
}

void MockServer::serve(int Client) {
  std::optional<MockRequest> Request = receiveRequest(Client);
  if (!Request)
    return;
  {
    std::scoped_lock Held(Lock);
    Received.push_back(*Request);
  }
  MockReply Reply = Answer(*Request);
  if (Reply.How == MockReply::Fault::Hang) {
    for (std::string Ignored; receiveMore(Client, Ignored);)
      Ignored.clear();
    return;
  }
  std::string Bytes = fmt::format(
      "HTTP/1.1 {} Mock\r\nConnection: close\r\nContent-Length: {}\r\n",
      Reply.Status, Reply.Body.size());
  for (const auto &[Name, Value] : Reply.Headers)
    Bytes += fmt::format("{}: {}\r\n", Name, Value);
  if (Reply.How == MockReply::Fault::CutShort)
    Reply.Body.resize(Reply.Body.size() / 2);
  Bytes += "\r\n" + Reply.Body;
  send(Client, Bytes.data(), Bytes.size(), MSG_NOSIGNAL);
}

std::string gzipped(const std::string &Bytes) {
  return runProcess({"gzip", "-n"}, {.Input = Bytes}).Out;
}

} // namespace kreach::test
