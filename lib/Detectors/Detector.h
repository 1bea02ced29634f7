// What a detector is, and what it is given. Each has a file in Checks/, which
// the build finds by itself.
#pragma once

#include "BodyText.h"
#include "kreach/Detectors/Signals.h"
#include "kreach/Flow/Layout.h"
#include <llvm/ADT/STLExtras.h>

namespace kreach::detectors {

using namespace flow;

/// A line of a function, by names that hold in any part of the kernel.
struct CodeLine {
  Symbol Function = 0, File = 0;
  /// From the function's name, so that it holds when the function moves.
  int32_t Offset = 0;

  static CodeLine of(const Definition &In, uint32_t Line) {
    return {In.Name, In.File, int32_t(Line - In.Line)};
  }
  bool isIn(const Graph &Calls) const {
    return std::ranges::any_of(
        Calls.functionsNamed(Calls.text(Function)),
        [&](FunctionId Id) { return Calls[Id].File == File; });
  }
  void renumber(const Renumbering &To) { To(Function, File); }
};

/// What detectors have learnt of the whole kernel, such as the lock that
/// usually guards a field. It is stored in the index, so that a patched
/// function can be checked against it. A row is a plain struct that starts with
/// `Symbol Key`, and can be renumbered (Flow/Lineage.h).
class Surveys {
public:
  /// \p Stored is the index, if this is of a part of the kernel.
  Surveys(Notes &Kept, const TableFile *Stored) : Kept(Kept), Stored(Stored) {}

  template <typename Row> void add(const char *Name, std::vector<Row> Rows) {
    static_assert(offsetof(Row, Key) == 0);
    std::vector<Row> Old = Kept.renumbered(
        Kept.Earlier ? Kept.Earlier->get<Row>(Name) : Table<Row>());
    for (std::vector<Row> *Each : {&Old, &Rows})
      if (!std::ranges::is_sorted(*Each, {}, &Row::Key))
        std::ranges::stable_sort(*Each, {}, &Row::Key);
    addBytes(Name, bytesOf(Rows), bytesOf(Old), sizeof(Row));
  }
  template <typename Row>
  std::span<const Row> find(const char *Name, Symbol Key) const {
    Notes::noteRead(Kept.subjectOf(Name, Key));
    auto Own = Made.find(Name);
    return std::ranges::equal_range(
        rowsIn<Row>(Own == Made.end() ? Stored->bytes(Name)
                                      : std::string_view(Own->second)),
        Key, {}, &Row::Key);
  }
  /// What the index has learnt, if this is of a part of the kernel; else empty.
  template <typename Row> std::span<const Row> stored(const char *Name) const {
    return rowsIn<Row>(Stored ? Stored->bytes(Name) : "");
  }

private:
  template <typename Row>
  static std::span<const Row> rowsIn(std::string_view Bytes) {
    return {reinterpret_cast<const Row *>(Bytes.data()),
            Bytes.size() / sizeof(Row)};
  }
  void addBytes(const char *Name, std::string_view Bytes, std::string_view Old,
                size_t RowSize);

  Notes &Kept;
  const TableFile *Stored;
  std::map<std::string, std::string, std::less<>> Made;
};

/// One row for each key, in order: the first, after \p Add has given it each of
/// the others.
template <typename Row, typename Projection, typename Adder>
std::vector<Row> sumBy(std::vector<Row> Rows, Projection Key, Adder Add) {
  std::ranges::stable_sort(Rows, {}, Key);
  std::vector<Row> Sums;
  for (const Row &One : Rows)
    if (Sums.empty() || std::invoke(Key, Sums.back()) != std::invoke(Key, One))
      Sums.push_back(One);
    else
      Add(Sums.back(), One);
  return Sums;
}

template <typename Row> std::vector<Row> firstOfEachKey(std::vector<Row> Rows) {
  return sumBy(std::move(Rows), &Row::Key, [](Row &, const Row &) {});
}

/// What all detectors share.
struct ProgramFacts {
  const ProgramFlow &Flow;
  /// Only its tables of field uses are filled in.
  Signals Fields;
  /// The locks behind each FieldUse::Locks.
  const llvm::DenseMap<Symbol, LockSet> &LockSets;
  Surveys Survey;
};

struct Finding {
  struct Step {
    FunctionId In;
    uint32_t Line;
    std::string Note;
  };
  uint16_t Kind;
  FunctionId In;
  uint32_t Line;
  std::string Summary;
  /// The lines that lead here, this one last.
  std::vector<Step> Chain;
  bool Checked = false;

  Finding &step(uint32_t At, std::string Note) {
    Chain.push_back({In, At, std::move(Note)});
    return *this;
  }
};

/// One function, as a detector sees it. Functions are checked side by side, so
/// a detector keeps no state of its own.
class FunctionCheck : public BodyText {
public:
  FunctionCheck(const ProgramFacts &Program, FunctionId Id)
      : BodyText{Program.Flow, Program.Flow.body(Id)}, Program(Program),
        Api(Flow.Api), Id(Id), Does(Flow[Id]) {}

  const ProgramFacts &Program;
  const KernelApi &Api;
  const FunctionId Id;
  /// Its summary, its releases and its uses of untrusted values.
  const FunctionFlow &Does;

  /// The feasible paths from just after a node, or from the entry for None.
  PathWalk pathsAfter(NodeId At) { return {ranges(), At}; }
  Ranges &ranges();

  /// \p Kind is one of the detector's own. Of several of one kind on one line,
  /// the first unchecked one is kept. The result lasts until the next report.
  Finding &report(std::string_view Kind, uint32_t Line, std::string Summary);
  template <typename T, typename... More>
  Finding &report(std::string_view Kind, uint32_t Line,
                  fmt::format_string<T, More...> Summary, T &&Value,
                  More &&...Values) {
    return report(Kind, Line,
                  fmt::format(Summary, std::forward<T>(Value),
                              std::forward<More>(Values)...));
  }
  /// Adds a step to the last report, if this program holds that function.
  void stepElsewhere(const CodeLine &At, std::string Note);

  std::vector<Finding> Found;

private:
  std::optional<Ranges> Values;
};

struct Detector {
  std::vector<SignalKind> Kinds;
  void (*Check)(FunctionCheck &);
  /// Runs once, over the whole kernel, before any Check. It reads bodies
  /// through ProgramFlow::gather alone, so that an update need not load them
  /// all.
  void (*Survey)(ProgramFacts &) = nullptr;
  /// The survey runs on a part too, and replaces the stored rows about it.
  bool SurveysPart = false;
};

#define DETECTOR(Name) extern const Detector Name;
#include "Registry.inc"
#undef DETECTOR

} // namespace kreach::detectors
