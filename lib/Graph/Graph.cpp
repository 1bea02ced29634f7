#include "kreach/Graph/Graph.h"
#include <algorithm>
#include <numeric>

namespace kreach {
namespace {

/// Calls \p Visit with each table's name and that table of each argument.
template <typename Visitor, typename... Sets>
void forEachTable(Visitor Visit, Sets &...Set) {
  Visit("functions", Set.Functions...);
  Visit("functions.by_name", Set.FunctionsByName...);
  Visit("sites", Set.Sites...);
  Visit("targets", Set.Targets...);
  Visit("callers", Set.CallerSites...);
  Visit("installs", Set.Installs...);
  Visit("globals", Set.Globals...);
  Visit("records", Set.Records...);
  Visit("fields", Set.Fields...);
  Visit("macros", Set.Macros...);
  Visit("types", Set.TypesUsed...);
  Visit("options", Set.Options...);
}

template <typename T, typename Key>
Range rowsWith(Table<T> Rows, std::string_view Wanted, Key KeyOf) {
  // By number, since begin() would check every page of a stored table.
  auto FirstWhere = [&](auto IsPast) {
    uint32_t Low = 0;
    for (uint32_t High = Rows.size(); Low < High;)
      if (uint32_t Middle = std::midpoint(Low, High);
          IsPast(KeyOf(Rows[Middle])))
        High = Middle;
      else
        Low = Middle + 1;
    return Low;
  };
  uint32_t First = FirstWhere([&](auto Name) { return Name >= Wanted; });
  return {First, FirstWhere([&](auto Name) { return Name > Wanted; }) - First};
}

} // namespace

std::string_view nameOf(CallKind Kind) {
  return Kind == CallKind::Direct     ? "direct"
         : Kind == CallKind::Indirect ? "indirect"
                                      : "deferred";
}

Graph::Graph(const GraphTables<Vector> &Tables, const SymbolPool &Symbols)
    : Pool(&Symbols) {
  forEachTable([](const char *, auto &View, const auto &Rows) { View = Rows; },
               *this, Tables);
}

Graph::Graph(const TableFile &File) : Stored(File) {
  forEachTable([&]<typename T>(const char *Name,
                               Table<T> &View) { View = File.get<T>(Name); },
               *this);
}

void Graph::save(const GraphTables<Vector> &Tables, TableWriter &Out) {
  forEachTable([&](const char *Name, const auto &Rows) { Out.add(Name, Rows); },
               Tables);
}

GraphTables<Vector> Graph::copyTables() const {
  GraphTables<Vector> Copy;
  forEachTable(
      [](const char *, auto &Rows, const auto &View) { Rows = copyOf(View); },
      Copy, *this);
  return Copy;
}

std::vector<FunctionId> Graph::calleesOf(const CallSite &Site) const {
  std::vector<FunctionId> Callees;
  for (const CallTarget &Target : targetsOf(Site))
    if (Callees.empty() || Callees.back() != Target.Callee)
      Callees.push_back(Target.Callee);
  return Callees;
}

const CallSite *Graph::siteAt(FunctionId Caller, NodeId Call) const {
  Table<CallSite> Own = sitesIn(Caller);
  const CallSite *Found =
      std::ranges::lower_bound(Own, Call, {}, &CallSite::At);
  return Found != Own.end() && Found->At == Call &&
                 Found->Kind != CallKind::Deferred
             ? Found
             : nullptr;
}

Table<FunctionId> Graph::functionsNamed(std::string_view Name) const {
  return FunctionsByName[rowsWith(FunctionsByName, Name,
                                  [&](FunctionId Id) { return name(Id); })];
}

Range Graph::functionsIn(std::string_view File) const {
  return rowsWith(Functions, File,
                  [&](const Function &Row) { return text(Row.File); });
}

std::vector<FunctionId> Graph::firstVariants() const {
  return firstVariants({0, Functions.size()});
}

std::vector<FunctionId> Graph::firstVariants(Range Among) const {
  std::vector<FunctionId> All;
  for (FunctionId Id = Among.First; Id < Among.end(); Id = variantsOf(Id).end())
    All.push_back(Id);
  return All;
}

Range Graph::variantsOf(FunctionId Id) const {
  auto IsVariant = [&](FunctionId Other) {
    return Functions[Other].Name == Functions[Id].Name &&
           Functions[Other].File == Functions[Id].File;
  };
  // A header's function can have a variant for each of thousands of files.
  // Those that also share their line are sorted together, and can be leapt.
  auto Leap = [&](FunctionId From, int64_t Direction) {
    int64_t At = From;
    for (int64_t Step = 1; Step;) {
      int64_t Next = At + Direction * Step;
      bool Fits = Next >= 0 && Next < Functions.size() && IsVariant(Next) &&
                  (Step == 1 || Functions[Next].Line == Functions[At].Line);
      At = Fits ? Next : At;
      Step = Fits ? Step * 2 : Step / 2;
    }
    return FunctionId(At);
  };
  FunctionId First = Leap(Id, -1), End = Leap(Id, 1) + 1;
  return {First, End - First};
}

Table<RecordLayout> Graph::recordsNamed(std::string_view Name) const {
  return Records[rowsWith(
      Records, Name, [&](const RecordLayout &Row) { return text(Row.Name); })];
}

} // namespace kreach
