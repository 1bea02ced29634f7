// A copy or a fill of a struct, or of a run of its members, is a use of each of
// them. Copies are stored by their bytes, and matched to a field when asked.
#include "kreach/Detectors/Queries.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>
#include <set>

namespace kreach {
namespace {

/// Where a field lies in a record: its own, or one that holds that by value.
struct Placement {
  std::string_view Record;
  uint64_t FirstBit, EndBit;

  auto operator<=>(const Placement &) const = default;
};

/// A struct_group has each member twice: in the record, and in a struct that
/// shares a union with them. Returns the field under each of its names.
std::vector<const Field *> spellingsOf(const Graph &Calls,
                                       std::string_view Name) {
  std::vector<const Field *> Found;
  auto IsMember = [&](const Field &Part) {
    return memberOf(Calls.text(Part.Name)) == memberOf(Name);
  };
  for (const RecordLayout &Layout : Calls.recordsNamed(recordOf(Name))) {
    Table<Field> Parts = Calls.Fields[Layout.Fields];
    const Field *Own = llvm::find_if(Parts, IsMember);
    if (Own == Parts.end())
      continue;
    Found.push_back(Own);
    for (const Field &Group : Parts)
      if (Group.InUnion && Group.Form == Shape::Record)
        for (const RecordLayout &Inner :
             Calls.recordsNamed(Calls.text(Group.Type)))
          for (const Field &Part : Calls.Fields[Inner.Fields])
            if (IsMember(Part) &&
                Group.BitOffset + Part.BitOffset == Own->BitOffset)
              Found.push_back(&Part);
  }
  return Found;
}

std::set<Placement> placementsOf(const Graph &Calls,
                                 const std::vector<const Field *> &Spellings) {
  llvm::DenseMap<llvm::StringRef, llvm::SmallVector<const Field *, 1>> Holders;
  for (const Field &Part : Calls.Fields)
    if (Part.HoldsRecords)
      Holders[Calls.text(Part.Type)].push_back(&Part);

  // Records of one name from different files could hold each other.
  constexpr size_t MostPlacements = 100'000;
  std::set<Placement> All;
  std::vector<Placement> Pending;
  auto Add = [&](const Field &In, uint64_t FirstBit, uint64_t EndBit) {
    Placement Next{recordOf(Calls.text(In.Name)), In.BitOffset + FirstBit,
                   In.BitOffset + EndBit};
    if (EndBit <= In.BitSize && All.size() < MostPlacements &&
        All.insert(Next).second)
      Pending.push_back(Next);
  };
  for (const Field *Part : Spellings)
    Add(*Part, 0, Part->BitSize);
  while (!Pending.empty()) {
    Placement Inner = Pending.back();
    Pending.pop_back();
    for (const Field *Holder : Holders.lookup(Inner.Record))
      if (Holder->Form == Shape::Record)
        Add(*Holder, Inner.FirstBit, Inner.EndBit);
      else
        Add(*Holder, 0, Holder->BitSize);
  }
  return All;
}

} // namespace

std::vector<FieldUse> allUsesOf(const Signals &Found, std::string_view Name) {
  const Graph &Calls = Found.graph();
  std::vector<FieldUse> Uses;
  llvm::append_range(Uses, Found.usesOf(Name));
  std::vector<const Field *> Spellings = spellingsOf(Calls, Name);
  for (const Field *Part : Spellings)
    if (Calls.text(Part->Name) != Name)
      llvm::append_range(Uses, Found.usesOf(Calls.text(Part->Name)));

  std::set<std::pair<FunctionId, uint32_t>> Named;
  for (const FieldUse &Use : Uses)
    Named.emplace(Use.In, Use.Line);
  std::set<Placement> Places = placementsOf(Calls, Spellings);
  for (const CopiedBytes &Copy : Found.Copies) {
    std::string_view Record = Calls.text(Copy.Use.Field);
    for (auto At = Places.lower_bound({Record, 0, 0});
         At != Places.end() && At->Record == Record; ++At)
      if (At->FirstBit < 8ULL * Copy.End && 8ULL * Copy.First < At->EndBit &&
          !Named.contains({Copy.Use.In, Copy.Use.Line}))
        Uses.push_back(Copy.Use);
  }
  auto Key = [](const FieldUse &Use) {
    return std::tuple(Use.In, Use.Line, Use.Kind, Use.Does);
  };
  std::ranges::stable_sort(Uses, {}, Key);
  Uses.erase(std::ranges::unique(Uses, {}, Key).begin(), Uses.end());
  return Uses;
}

} // namespace kreach
