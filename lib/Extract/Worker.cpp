#include "kreach/Extract/Worker.h"
#include "Extractor.h"
#include "kreach/Support/Text.h"
#include <csignal>
#include <cstring>
#include <iostream>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/raw_ostream.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace kreach {
namespace {

void writeHandover(const Handover &Left, const Descriptor &To) {
  llvm::raw_fd_ostream Out(To.get(), /*shouldClose=*/false);
  Out << Left.Request.encode() << Left.Reason << '\n';
  for (const std::string &Header : Left.Headers)
    Out << Header << '\n';
}

Handover decodeHandover(std::string_view Text) {
  std::vector<std::string_view> Lines = splitLines(Text);
  return {ParseRequest::decode(Lines.at(0)),
          std::string(Lines.at(1)),
          {Lines.begin() + 2, Lines.end()}};
}

[[noreturn]] void giveUp(std::string Why) {
  std::cout << ParseReply{.Fatal = std::move(Why)}.encode() << std::flush;
  _exit(1);
}

/// The life of a fork. It leaves without freeing, which would take long.
[[noreturn]] void serve(Extractor &Files, std::optional<Handover> Taken,
                        const Descriptor &Parent) {
  for (std::string Line; Taken || std::getline(std::cin, Line); Taken.reset()) {
    std::variant<ParseReply, Handover> Result =
        Files.run(Taken ? Taken->Request : ParseRequest::decode(Line));
    if (const auto *Left = std::get_if<Handover>(&Result)) {
      writeHandover(*Left, Parent);
      break;
    }
    auto &Reply = std::get<ParseReply>(Result);
    if (Taken && Reply.Reason.empty())
      Reply.Reason = Taken->Reason;
    std::cout << Reply.encode() << std::flush;
  }
  _exit(0);
}

/// Returns only if the fork hands a request back.
Handover serveInFork(Extractor &Files, std::optional<Handover> Taken) {
  int Ends[2];
  pid_t Parent = getpid(), Fork = pipe(Ends) == 0 ? fork() : -1;
  if (Fork < 0)
    throw Failure("cannot start a process: {}; use fewer jobs",
                  strerror(errno));
  Descriptor From(Ends[0]), To(Ends[1]);
  if (Fork == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != Parent)
      _exit(1);
    serve(Files, std::move(Taken), To);
  }
  To.close();
  auto Left = llvm::MemoryBuffer::getOpenFile(From.get(), "handover", -1);
  int Status = 0;
  waitpid(Fork, &Status, 0);
  if (WIFSIGNALED(Status))
    std::raise(WTERMSIG(Status));
  if (Status || !Left || !(*Left)->getBufferSize())
    _exit(WIFEXITED(Status) ? WEXITSTATUS(Status) : 1);
  return decodeHandover((*Left)->getBuffer());
}

} // namespace

void runWorker() {
  Extractor Files;
  try {
    for (std::optional<Handover> Taken;;) {
      Taken = serveInFork(Files, std::move(Taken));
      Files.prepare(*Taken);
    }
  } catch (const std::exception &Error) {
    giveUp(Error.what());
  }
}

} // namespace kreach
