#include "Command.h"
#include "kreach/Crash/CrashReport.h"

namespace kreach {
namespace {

struct CrashOptions {
  std::string Report;
  unsigned Pick = 0;
  bool AllFrames = false, AsJson = false;
};

std::string crashStackText(const Stack &Shown, bool AllFrames) {
  constexpr size_t Depth = 8;
  std::vector<Frame> Frames = Shown.Frames;
  if (!AllFrames && Shown.Role != StackRole::Target)
    std::erase_if(Frames, isMachinery);
  if (Frames.empty())
    return "";
  std::string Text =
      fmt::format("\n{}{}\n", nameOf(Shown.Role),
                  Shown.Doubted ? " (the unwinder doubts these frames)" : "");
  size_t Count = AllFrames ? Frames.size() : std::min(Depth, Frames.size());
  for (const Frame &At : std::span(Frames).first(Count))
    Text += "  " + describe(At) + '\n';
  if (Count < Frames.size())
    Text += fmt::format("  ... {} more (--all)\n", Frames.size() - Count);
  return Text;
}

int runCrash(const CrashOptions &Options, const GlobalOptions &) {
  CrashReport Report = readCrashReport(Options.Report, Options.Pick);
  if (Options.AsJson) {
    printJson(crashJson(Report));
    return 0;
  }
  std::string Text = fmt::format(
      "{}\n  type         {}\n  guilty file  {}\n", Report.Title, Report.Type,
      Report.GuiltyFile.empty()
          ? "unknown; scripts/decode_stacktrace.sh adds file names"
          : Report.GuiltyFile);
  if (std::string Object = describe(Report.Object); !Object.empty())
    Text += "  object       " + Object + '\n';
  if (!Report.Locks.empty())
    Text += "  locks        " + join(Report.Locks, ", ") + '\n';
  for (const Stack &Each : Report.Stacks)
    if (Options.AllFrames || Each.Role != StackRole::Other)
      Text += crashStackText(Each, Options.AllFrames);
  if (std::string Others = describeOtherReports(Report); !Others.empty())
    Text += '\n' + Others + '\n';
  writeText(Text);
  return 0;
}

const CommandRegistration CrashCommand(400, [](Command &Root) {
  Command Crash = Root.subcommand(
      "crash", "Read a crash report: its title, guilty file and stacks",
      "dmesg | kreach crash -");
  auto &Options = Crash.runs(runCrash);
  Crash
      .option(
          "REPORT", Options.Report,
          "A console log or a mail, plain or compressed; - for standard input")
      .required();
  Crash.option("--pick N", Options.Pick,
               "Show the log's Nth report; 0 lets kreach choose");
  Crash.flag("--all", Options.AllFrames,
             "Show every frame, sanitizers and other tasks included");
  Crash.flag("--json", Options.AsJson, "Answer in JSON");
});

} // namespace
} // namespace kreach
