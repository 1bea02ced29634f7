#include "kreach/Parse/Workers.h"
#include "kreach/Support/Installation.h"
#include "kreach/Support/Process.h"
#include "kreach/Support/TableFile.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <csignal>
#include <poll.h>
#include <unistd.h>
#include <utility>

namespace kreach {
namespace {

using Clock = std::chrono::steady_clock;

class WorkerPool {
public:
  WorkerPool(const std::vector<ParseRequest> &Requests,
             const WorkerOptions &Options, const ParseCallback &OnDone)
      : Requests(Requests), Timeout(Options.Timeout), OnDone(OnDone),
        OnReply(Options.OnReply), Packs(Options.Packs),
        Workers(std::min<size_t>(std::max(Options.Jobs, 1U), Requests.size())) {
    const char *Chosen = std::getenv("KREACH_WORKER");
    Program = Chosen ? fs::path(Chosen) : siblingProgram("kreach-extract");
    if (!Workers.empty())
      Workers[0].Queue = {0, uint32_t(Requests.size())};
  }

  void run() {
    while (Finished < Requests.size()) {
      std::vector<pollfd> Waits;
      for (Worker &One : Workers) {
        if (!One.Request && (One.Queue.Count || takeOver(One)))
          assign(One);
        Waits.push_back({One.Request ? One.Process->Out.get() : -1, POLLIN, 0});
        Waits.push_back({One.Request ? One.Process->Err.get() : -1, POLLIN, 0});
      }
      poll(Waits.data(), Waits.size(), 200);
      for (size_t I = 0; I < Workers.size(); ++I)
        if (Workers[I].Request)
          attend(Workers[I], Waits[2 * I].revents, Waits[2 * I + 1].revents);
    }
    for (Worker &One : Workers)
      if (One.Process)
        dismiss(*One.Process);
  }

private:
  struct Worker {
    std::unique_ptr<Child> Process;
    std::optional<size_t> Request;
    Range Queue;
    bool IsSecondTry = false;
    Clock::time_point Deadline;
    size_t PacksKnown = 0;
    std::string Reply, Complaint;
  };

  /// A worker that ends by itself has waited for its fork, whose CPU time then
  /// counts as kreach's.
  static void dismiss(Child &Idle) {
    Idle.In.close();
    pollfd End{Idle.Out.get(), POLLIN, 0};
    poll(&End, 1, 1000);
  }

  /// Takes the far half of the longest queue.
  bool takeOver(Worker &Idle) {
    Range &Longest = std::ranges::max_element(Workers, {}, [](auto &One) {
                       return One.Queue.Count;
                     })->Queue;
    uint32_t Half = (Longest.Count + 1) / 2;
    Longest.Count -= Half;
    Idle.Queue = {Longest.end(), Half};
    return Half;
  }

  void assign(Worker &To) {
    To.Request = To.Queue.First++;
    --To.Queue.Count;
    To.IsSecondTry = false;
    send(To);
  }

  void send(Worker &To) {
    if (!To.Process)
      To.Process = std::make_unique<Child>(std::vector<std::string>{Program});
    ParseRequest Request = Requests[*To.Request];
    Request.Plain |= To.IsSecondTry;
    Request.NewPacks.assign(Packs.begin() + To.PacksKnown, Packs.end());
    To.PacksKnown = Packs.size();
    To.Deadline = Clock::now() + Timeout;

    // A worker that has died is noticed when its reply is read.
    auto *Before = std::signal(SIGPIPE, SIG_IGN);
    std::string Line = Request.encode();
    for (std::string_view Rest = Line; !Rest.empty();) {
      ssize_t Count = write(To.Process->In.get(), Rest.data(), Rest.size());
      if (Count < 0)
        break;
      Rest.remove_prefix(Count);
    }
    std::signal(SIGPIPE, Before);
  }

  static bool readSome(const Descriptor &From, std::string &To) {
    char Buffer[4 * KiB];
    ssize_t Count = read(From.get(), Buffer, sizeof Buffer);
    if (Count > 0 && To.size() < 64 * KiB)
      To.append(Buffer, Count);
    return Count > 0;
  }

  void attend(Worker &One, bool HasReply, bool HasComplaint) {
    if (HasComplaint && !readSome(One.Process->Err, One.Complaint))
      One.Process->Err.close();
    if (HasReply && !readSome(One.Process->Out, One.Reply))
      return replaceDead(One);
    if (One.Reply.ends_with('\n'))
      return accept(One);
    if (Clock::now() > One.Deadline)
      replace(One, fmt::format("Clang took more than {} s (--timeout)",
                               Timeout.count()));
  }

  void accept(Worker &One) {
    ParseReply Reply = ParseReply::decode(std::exchange(One.Reply, {}));
    if (!Reply.Fatal.empty())
      throw Failure("{}", Reply.Fatal);
    if (!Reply.Pack.empty())
      Packs.push_back(Reply.Pack);
    if (OnReply)
      OnReply(*One.Request, Reply);
    finish(*std::exchange(One.Request, {}), "");
  }

  void replaceDead(Worker &One) {
    constexpr int CannotLoad = 127;
    ProcessResult End = One.Process->stop();
    if (End.How == ProcessResult::End::Exited && End.Code == CannotLoad)
      throw Failure("{} does not start: {}; run tools/install-deps",
                    Program.string(), trim(One.Complaint));
    replace(One, fmt::format("Clang {}", End.describe()));
  }

  /// What was shared with earlier files may be to blame, so the file is tried
  /// once more without.
  void replace(Worker &One, const std::string &Problem) {
    size_t Request = *One.Request;
    bool WasPlain = One.IsSecondTry || Requests[Request].Plain ||
                    Requests[Request].PackDirectory.empty();
    One = {.Queue = One.Queue};
    if (WasPlain)
      return finish(Request, Problem);
    One.Request = Request;
    One.IsSecondTry = true;
    if (OnReply)
      OnReply(Request, {.Reason = Problem});
    send(One);
  }

  void finish(size_t Request, const std::string &Problem) {
    ++Finished;
    OnDone(Request, Problem);
  }

  const std::vector<ParseRequest> &Requests;
  std::chrono::seconds Timeout;
  const ParseCallback &OnDone;
  decltype(WorkerOptions::OnReply) OnReply;
  fs::path Program;
  std::vector<std::string> Packs;
  std::vector<Worker> Workers;
  size_t Finished = 0;
};

} // namespace

void runWorkers(const std::vector<ParseRequest> &Requests,
                const WorkerOptions &Options, const ParseCallback &OnDone) {
  WorkerPool(Requests, Options, OnDone).run();
}

} // namespace kreach
