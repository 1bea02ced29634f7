#include "kreach/Support/Console.h"
#include "Pager.h"
#include "kreach/Support/Regex.h"
#include "kreach/Support/Terminal.h"
#include "kreach/Support/Text.h"
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <llvm/ADT/StringRef.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <utility>

namespace kreach {
namespace {

/// What a stream was before any pager took its place.
struct OutputStream {
  bool IsTerminal, TakesEscapes, HasColour;
  size_t Width = 0;

  explicit OutputStream(int Number) : IsTerminal(isatty(Number)) {
    auto Variable = [](const char *Name) {
      return llvm::StringRef(std::getenv(Name));
    };
    HasColour = TakesEscapes = IsTerminal && Variable("NO_COLOR").empty() &&
                               Variable("TERM") != "dumb";
    if (!IsTerminal)
      return;
    constexpr size_t Usual = 80;
    winsize Size{};
    ioctl(Number, TIOCGWINSZ, &Size);
    Width = toUnsigned(Variable("COLUMNS"));
    Width = Width ? Width : Size.ws_col ? Size.ws_col : Usual;
  }
};

OutputStream Results(STDOUT_FILENO), Messages(STDERR_FILENO);
std::atomic<bool> ProgressOnScreen;

std::mutex PagingGuard;
/// The pager, until it has started.
std::string WaitingPager;
/// Warnings wait for it, since its first page would push them off the screen.
std::string HeldWarnings;

void eraseProgress() {
  if (ProgressOnScreen.exchange(false))
    std::fputs("\r\033[K", stderr);
}

void releaseWarnings() {
  std::fputs(std::exchange(HeldWarnings, {}).c_str(), stderr);
}

void writeResult(std::string_view Bytes) {
  std::lock_guard Lock(PagingGuard);
  if (!WaitingPager.empty() && !Bytes.empty()) {
    eraseProgress();
    startPager(std::exchange(WaitingPager, {}));
    releaseWarnings();
  }
  std::fwrite(Bytes.data(), 1, Bytes.size(), stdout);
}

void paintPlacesAndHeadings(Styled &Text) {
  static const Regex Place(R"(([\w.+/-]+\.[chS](?::\d+)?)\b)");
  for (std::string_view Found : Place.all(Text.plain()))
    Text.paint(Found, Style::Place);
  std::vector<std::string_view> Lines = splitLines(Text.plain());
  for (size_t Below = 1; Below < Lines.size(); ++Below)
    if (std::string_view Line = Lines[Below - 1];
        !Line.empty() && Line[0] != ' ' && Lines[Below].starts_with(' '))
      Text.paint(Line, Style::Heading);
}

} // namespace

void useColour(Colour When) {
  for (OutputStream *Stream : {&Results, &Messages})
    Stream->HasColour =
        When == Colour::Auto ? Stream->TakesEscapes : When == Colour::Always;
}

void usePager() {
  if (Results.IsTerminal)
    WaitingPager = chosenPager();
}

void finishOutput() {
  releaseWarnings();
  std::fflush(stdout);
  waitForPager();
}

size_t terminalWidth() { return Results.Width; }

bool stdoutIsTerminal() { return Results.IsTerminal; }

void writeOut(std::string_view Text) { writeResult(printable(Text)); }

void writeVerbatim(const Styled &Text) {
  writeResult(Results.HasColour ? Text.coloured() : Text.plain());
}

void writeText(Styled Text) {
  if (Results.HasColour)
    paintPlacesAndHeadings(Text);
  writeVerbatim(wrapped(Text, Results.Width));
}

void writeTable(const TextTable &Rows) {
  writeVerbatim(Rows.fit(Results.Width));
}

void writeErr(std::string_view Text) {
  static const Regex Severity("^kreach: (warning:|error:)");
  Styled Message(Text);
  std::string_view Word = Messages.IsTerminal || Messages.HasColour
                              ? Severity.group(Message.plain())
                              : "";
  bool IsWarning = Word == "warning:";
  if (!Word.empty())
    Message.paint(Word, IsWarning ? Style::Warning : Style::Bad);

  std::lock_guard Lock(PagingGuard);
  eraseProgress();
  HeldWarnings += Messages.HasColour ? Message.coloured() : Message.plain();
  if (IsWarning && Messages.IsTerminal && !WaitingPager.empty())
    return;
  if (Results.IsTerminal)
    std::fflush(stdout);
  releaseWarnings();
}

std::string formatDuration(double Seconds) {
  auto Whole = long(Seconds);
  if (Whole < 60)
    return fmt::format("{}s", Whole);
  if (Whole < 3600)
    return fmt::format("{}m{:02}s", Whole / 60, Whole % 60);
  return fmt::format("{}h{:02}m", Whole / 3600, Whole / 60 % 60);
}

Progress::Progress(std::string Label, size_t Total)
    : Label(std::move(Label)), Total(Total) {}

Progress::~Progress() { eraseProgress(); }

void Progress::advance() {
  using namespace std::chrono_literals;
  ++Done;
  bool OnTerminal = Messages.TakesEscapes;
  Clock::time_point Now = Clock::now();
  if (Done > Total || Now - LastShown < (OnTerminal ? 100ms : 20000ms))
    return;
  LastShown = Now;
  double Each = std::chrono::duration<double>(Now - Start).count() / Done;
  writeErr(fmt::format("kreach: {} {}/{}, about {} left{}", Label, Done, Total,
                       formatDuration(Each * (Total - Done)),
                       OnTerminal ? "" : "\n"));
  ProgressOnScreen = OnTerminal;
}

} // namespace kreach
