#include "Parsing.h"
#include "kreach/Indexer/Workers.h"
#include <algorithm>

namespace kreach {

CompileCommand OverlayParser::commandFor(const std::string &File) {
  auto Nearness = [&](const CompileCommand &Command) {
    auto Shared = std::ranges::mismatch(Command.File, File).in2 - File.begin();
    return Command.File == File ? SIZE_MAX : File.rfind('/', Shared) + 1;
  };
  CompileCommand Command =
      *std::ranges::max_element(Build->Commands, {}, Nearness);
  Command.Arguments.pop_back();
  // Makefiles add their own directory, those above it and their include/.
  for (fs::path Above = fs::path(File).parent_path();
       Command.File != File && Above.has_parent_path();
       Above = Above.parent_path())
    for (const fs::path &Directory : {Above, Above / "include"})
      Command.Arguments.insert(Command.Arguments.end(),
                               {"-idirafter", Build->SourceRoot / Directory});
  for (const std::string &Option : ForcedOptions)
    Command.Arguments.push_back("-DCONFIG_" + Option);
  Command.Arguments.push_back(Build->SourceRoot / File);
  return Command;
}

void OverlayParser::parse(const std::vector<ParseJob> &Wanted) {
  if (Wanted.empty())
    return;
  if (!Build)
    Build = Kernel.origin().loadBuild(Kernel.layout());
  ScratchDirectory Scratch;
  std::vector<ParseRequest> Requests;
  for (const ParseJob &Job : Wanted) {
    CompileCommand Command = commandFor(Job.File);
    ParseRequest &Request = Requests.emplace_back(ParseRequest{
        Command.Arguments, Command.Directory, Build->SourceRoot,
        Build->ObjectRoot, Scratch / std::to_string(Requests.size())});
    for (const auto &[File, Text] : *Job.Overlay)
      if (File.ends_with(".c") || File.ends_with(".h"))
        Request.Overlay[Build->SourceRoot / File] = Text;
    if (!ConfigHeader.empty())
      Request.Overlay[Build->ObjectRoot / "include/generated/autoconf.h"] =
          ConfigHeader;
  }

  std::vector<std::string> Problems(Requests.size());
  runWorkers(
      Requests, {.Jobs = Jobs},
      [&](size_t I, const std::string &Problem) { Problems[I] = Problem; });
  // In order, so that the first unit's reading of a header always wins.
  for (size_t I = 0; I < Wanted.size(); ++I) {
    Facts Unit = Problems[I].empty() ? readFacts(Requests[I].Output, Symbols)
                                     : Facts{.Errors = Problems[I]};
    ParsedSide &Side = *Wanted[I].Into;
    if (!Unit.Errors.empty())
      Side.Errors[Wanted[I].File] =
          Unit.Errors.substr(0, Unit.Errors.find('\n'));
    for (Body &Code : Unit.Bodies)
      Side.Bodies.try_emplace(CodeKey(Symbols[Code.File], Symbols[Code.Name]),
                              std::move(Code));
    for (Record &Layout : Unit.Records)
      Side.Records.try_emplace(std::string(Symbols[Layout.Name]),
                               std::move(Layout));
  }
}

} // namespace kreach
