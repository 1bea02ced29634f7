#include "kreach/Coverage/FuzzerCoverage.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/LooseJson.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/StringExtras.h>

namespace kreach {

std::string_view nameOf(Fuzzed State) {
  constexpr std::string_view Names[] = {"fuzzed", "never", "absent", "unknown"};
  return Names[size_t(State)];
}

std::string_view describe(Fuzzed State) {
  constexpr std::string_view Phrases[] = {
      "the fuzzer has run it", "the fuzzer has never run it",
      "the coverage has nothing of its file, so the fuzzer may not build it",
      "the coverage does not name it; it may be inlined"};
  return Phrases[size_t(State)];
}

void FuzzerCoverage::note(std::string_view File, std::string_view Function,
                          bool Ran) {
  auto Known = Files.find(File);
  if (Known == Files.end())
    Known = Files.emplace(File, Functions()).first;
  // The compiler's clones, such as "f.isra.0", are parts of one function.
  Known->second[std::string(Function.substr(0, Function.find('.')))] |= Ran;
}

size_t FuzzerCoverage::addRecords(std::string_view Text,
                                  std::string_view Origin) {
  size_t Count = 0;
  auto Ran = [&](const Json &Block) {
    const Json &Hits = member(Block, "hit_count");
    if (!Hits.is_null() && !Hits.is_number())
      throw InputError("record {} of {} has a hit_count that is no number",
                       Count, Origin);
    return Hits.is_number() && Hits.get<double>() > 0;
  };
  // Whether indented or on one line, only a record starts at the margin.
  for (size_t End = 0; !(Text = trim(Text.substr(End))).empty();) {
    End = std::min(Text.find("\n{"), Text.size());
    Json Record = parseJson(Text.substr(0, End),
                            fmt::format("record {} of {}", ++Count, Origin));
    std::string File = loose::text(Record, "file_path");
    if (!Record.contains("file_path") ||
        !(Record.contains("func_name") || Record.contains("functions")))
      throw InputError("record {} of {} is not syzkaller's coverage: it needs "
                       "file_path, and func_name or functions",
                       Count, Origin);
    if (Record.contains("func_name"))
      note(File, loose::text(Record, "func_name"), Ran(Record));
    for (const Json &Function : loose::list(Record, "functions"))
      note(File, loose::text(Function, "func_name"),
           std::ranges::any_of(loose::list(Function, "blocks"), Ran));
  }
  return Count;
}

size_t FuzzerCoverage::addTable(std::string_view Text,
                                std::string_view Origin) {
  std::vector<std::string_view> Lines = splitLines(Text);
  // A spreadsheet may save it with semicolons or quotes. No cell holds either.
  auto CellsOf = [](llvm::StringRef Line) {
    llvm::SmallVector<llvm::StringRef, 5> Cells;
    Line.split(Cells, Line.contains(',') ? ',' : ';');
    for (llvm::StringRef &Cell : Cells)
      Cell = Cell.trim(" \t\"");
    return Cells;
  };
  auto Head = CellsOf(Lines.empty() ? "" : Lines[0]);
  auto ColumnOf = [&](llvm::StringRef Name) {
    if (!llvm::is_contained(Head, Name))
      throw InputError(
          "{} is not syzkaller's coverage; give the dashboard's "
          "coverage?jsonl=1, or a manager's /cover?jsonl=1 or /funccover",
          Origin);
    return llvm::find(Head, Name) - Head.begin();
  };
  size_t File = ColumnOf("Filename"), Function = ColumnOf("Function"),
         Covered = ColumnOf("Covered PCs"), Count = 0;
  for (size_t Row = 1; Row < Lines.size(); ++Row) {
    if (trim(Lines[Row]).empty())
      continue;
    auto Cells = CellsOf(Lines[Row]);
    uint64_t Hits = 0;
    if (Cells.size() != Head.size() || Cells[Covered].getAsInteger(10, Hits))
      throw InputError("line {} of {} does not fit the table's heading; the "
                       "file may be cut short",
                       Row + 1, Origin);
    note(Cells[File], Cells[Function], Hits > 0);
    ++Count;
  }
  return Count;
}

void FuzzerCoverage::add(std::string_view Text, std::string_view Origin) {
  Text = trim(Text);
  if (!(Text.starts_with('{') ? addRecords(Text, Origin)
                              : addTable(Text, Origin)))
    throw InputError("{} lists no function", Origin);
}

void FuzzerCoverage::read(const fs::path &File) {
  add(readText(File, MaxCoverageSize), File.native());
}

void FuzzerCoverage::makeRelative(
    const std::function<bool(std::string_view)> &IsSource) {
  decltype(Files) Relative;
  for (const auto &[Given, Listed] : Files) {
    std::string Path = fs::path(Given).lexically_normal();
    llvm::StringRef Rest = Path;
    // The end of a relative path may be another file: tools/lib/string.c.
    if (Rest.starts_with("/") || Rest.starts_with("../"))
      while (!Rest.empty() && !IsSource(Rest))
        Rest = Rest.split('/').second;
    Functions &Merged = Relative[Rest.empty() ? Path : Rest.str()];
    for (const auto &[Name, Ran] : Listed)
      Merged[Name] |= Ran;
  }
  Files = std::move(Relative);
}

Fuzzed FuzzerCoverage::of(std::string_view File,
                          std::string_view Function) const {
  auto Listed = Files.find(File);
  if (Listed == Files.end())
    return File.ends_with(".c") ? Fuzzed::Absent : Fuzzed::Unknown;
  auto Found = Listed->second.find(Function);
  return Found == Listed->second.end() ? Fuzzed::Unknown
         : Found->second               ? Fuzzed::Yes
                                       : Fuzzed::Never;
}

} // namespace kreach
