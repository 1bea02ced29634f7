#include "kreach/Support/HttpServer.h"
#include "kreach/Support/SharedLibrary.h"
#include <arpa/inet.h>
#include <cstring>
#include <fcntl.h>
#include <fstream>
#include <llvm/ADT/StringRef.h>
#include <memory>
#include <microhttpd.h>
#include <poll.h>
#include <sstream>
#include <unistd.h>

namespace kreach {
namespace {

constexpr unsigned MaxHttpClients = 64, IdleClientSeconds = 120;

const SharedLibrary &httpdLibrary() {
  static const SharedLibrary Loaded("libmicrohttpd.so.12", "libmicrohttpd12");
  return Loaded;
}

#define HTTPD_CALL(Name) KREACH_FUNCTION_OF(httpdLibrary(), Name)

/// One end of a connection, as /proc/net/tcp spells it.
std::string endInSocketTable(int Socket, decltype(getsockname) *Ask) {
  sockaddr_in End{};
  socklen_t Size = sizeof End;
  Ask(Socket, reinterpret_cast<sockaddr *>(&End), &Size);
  return fmt::format("{:08X}:{:04X}", End.sin_addr.s_addr, ntohs(End.sin_port));
}

std::optional<uid_t> ownerOfConnection(const std::string &From,
                                       const std::string &To) {
  constexpr std::string_view Established = "01";
  // A socket of IPv6 can connect too, and its addresses end as those of IPv4.
  for (const char *Name : {"/proc/net/tcp", "/proc/net/tcp6"}) {
    std::ifstream Table(Name);
    for (std::string Row; std::getline(Table, Row);) {
      std::string Local, Remote, State, Other;
      uid_t Owner = 0;
      if (std::istringstream Columns(Row);
          Columns >> Other >> Local >> Remote >> State >> Other >> Other >>
              Other >> Owner &&
          State == Established && Local.ends_with(From) && Remote.ends_with(To))
        return Owner;
    }
  }
  return std::nullopt;
}

MHD_Result noteVisitHeader(void *Visit, MHD_ValueKind, const char *Name,
                           const char *Value) {
  std::string &Known =
      static_cast<HttpVisit *>(Visit)->Headers[llvm::StringRef(Name).lower()];
  Known += fmt::format("{}{}", Known.empty() ? "" : ", ", Value ? Value : "");
  return MHD_YES;
}

MHD_Result queueHttpResponse(MHD_Connection *Client, HttpResponse Answer) {
  MHD_Response *Made = HTTPD_CALL(MHD_create_response_from_buffer)(
      Answer.Body.size(), Answer.Body.data(), MHD_RESPMEM_MUST_COPY);
  if (!Made)
    return MHD_NO;
  for (const auto &[Name, Value] : Answer.Headers)
    HTTPD_CALL(MHD_add_response_header)(Made, Name.c_str(), Value.c_str());
  MHD_Result Queued =
      HTTPD_CALL(MHD_queue_response)(Client, Answer.Status, Made);
  HTTPD_CALL(MHD_destroy_response)(Made);
  return Queued;
}

/// Is called for the headers, for each piece of the body, and at its end.
MHD_Result continueVisit(void *Owner, MHD_Connection *Client, const char *Path,
                         const char *Method, const char *, const char *Piece,
                         size_t *PieceSize, void **State) try {
  const auto &Server = *static_cast<HttpServer *>(Owner);
  if (!*State) {
    *State = new HttpVisit{Method, Path};
    return MHD_YES;
  }
  auto &Visit = *static_cast<HttpVisit *>(*State);
  if (*PieceSize) {
    Visit.Body.append(
        Piece, std::min(*PieceSize, Server.BodyLimit + 1 - Visit.Body.size()));
    *PieceSize = 0;
    return MHD_YES;
  }
  HTTPD_CALL(MHD_get_connection_values)
  (Client, MHD_HEADER_KIND, noteVisitHeader, &Visit);
  Visit.Socket = HTTPD_CALL(MHD_get_connection_info)(
                     Client, MHD_CONNECTION_INFO_CONNECTION_FD)
                     ->connect_fd;
  return queueHttpResponse(Client, Server.Answer(Visit));
} catch (const std::exception &Error) {
  return queueHttpResponse(Client, {.Status = 500, .Body = Error.what()});
}

void endVisit(void *, MHD_Connection *, void **State,
              MHD_RequestTerminationCode) {
  delete static_cast<HttpVisit *>(*State);
}

} // namespace

LoopbackPort::LoopbackPort(unsigned Wanted)
    : Socket(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  sockaddr_in Address{AF_INET, htons(Wanted), {htonl(INADDR_LOOPBACK)}};
  auto *Generic = reinterpret_cast<sockaddr *>(&Address);
  socklen_t Size = sizeof Address;
  int Yes = 1;
  if (setsockopt(Socket.get(), SOL_SOCKET, SO_REUSEADDR, &Yes, sizeof Yes) ||
      bind(Socket.get(), Generic, Size) || listen(Socket.get(), SOMAXCONN) ||
      getsockname(Socket.get(), Generic, &Size))
    throw Failure("cannot listen on port {} of 127.0.0.1: {}; choose another "
                  "port",
                  Wanted, strerror(errno));
  Number = ntohs(Address.sin_port);
}

std::string HttpVisit::header(const std::string &Name) const {
  auto Found = Headers.find(Name);
  return Found == Headers.end() ? "" : Found->second;
}

bool HttpVisit::clientHasLeft() const {
  pollfd Client{Socket, POLLRDHUP};
  return poll(&Client, 1, 0) > 0;
}

bool HttpVisit::clientIsOwner() const {
  // The table is read in pieces, so a row is missed if others close meanwhile.
  for (int Try = 0; Try < 3; ++Try)
    if (std::optional<uid_t> Owner =
            ownerOfConnection(endInSocketTable(Socket, getpeername),
                              endInSocketTable(Socket, getsockname)))
      return *Owner == geteuid() || *Owner == 0;
  return false;
}

HttpServer::HttpServer(LoopbackPort Port, size_t BodyLimit, Handler Answer)
    : BodyLimit(BodyLimit), Answer(std::move(Answer)),
      // The library closes the socket that it is given.
      Daemon(HTTPD_CALL(MHD_start_daemon)(
          MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION, 0,
          nullptr, nullptr, continueVisit, this, MHD_OPTION_LISTEN_SOCKET,
          fcntl(Port.Socket.get(), F_DUPFD_CLOEXEC, 0),
          MHD_OPTION_NOTIFY_COMPLETED, endVisit, nullptr,
          MHD_OPTION_CONNECTION_LIMIT, MaxHttpClients,
          MHD_OPTION_CONNECTION_TIMEOUT, IdleClientSeconds, MHD_OPTION_END)) {
  if (!Daemon)
    throw Failure("cannot start a server on port {}", Port.Number);
}

HttpServer::~HttpServer() { HTTPD_CALL(MHD_stop_daemon)(Daemon); }

} // namespace kreach
