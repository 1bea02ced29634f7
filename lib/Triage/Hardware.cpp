#include "Hardware.h"
#include "kreach/Support/Browse.h"
#include <llvm/ADT/StringRef.h>

namespace kreach {
namespace {

using HardwareKind = HardwareVerdict::Kind;

/// One row of a pci_device_id table.
struct PciMatch {
  static constexpr uint32_t Any = UINT32_MAX;
  std::map<std::string, uint32_t, std::less<>> Fields;

  uint32_t operator[](std::string_view Name) const {
    auto Found = Fields.find(Name);
    return Found == Fields.end() ? 0 : Found->second;
  }

  bool accepts(const model::EmulatedDevice &Device) const {
    constexpr uint32_t QemuSubsystem = 0x1af4;
    auto [VendorText, ProductText] = llvm::StringRef(Device.Ids[0]).split(':');
    uint32_t Vendor = 0, Product = 0, Class = 0;
    if (VendorText.getAsInteger(16, Vendor) ||
        ProductText.getAsInteger(16, Product) ||
        llvm::StringRef(Device.Class).getAsInteger(16, Class))
      Device.reject(
          "a PCI id is like \"8086:100e\", and a class like \"020000\"");
    auto Is = [&](std::string_view Field, uint32_t Value) {
      return (*this)[Field] == Any || (*this)[Field] == Value;
    };
    return Is("vendor", Vendor) && Is("device", Product) &&
           (Is("subvendor", QemuSubsystem) || Is("subvendor", Vendor)) &&
           !(((*this)["class"] ^ Class) & (*this)["class_mask"]);
  }
};

std::vector<PciMatch> rowsOf(const Body &Table, const SymbolPool &Symbols) {
  std::map<NodeId, PciMatch> Rows;
  for (const Node &N : Table.Nodes)
    if (N.is(NodeKind::Assign) && Table[N.A].is(NodeKind::Member) &&
        Table[N.B].is(NodeKind::Constant))
      Rows[Table[N.A].A].Fields
          [llvm::StringRef(Symbols[Table[N.A].Name]).rsplit('.').second.str()] =
          Table[N.B].value();
  std::vector<PciMatch> Matches;
  for (auto &[Element, Row] : Rows)
    if (Row["vendor"])
      Matches.push_back(std::move(Row));
  return Matches;
}

/// The T of `struct T name[] = `, if the tokens at \p I are that.
std::string_view definedTypeAt(const std::vector<Token> &Tokens, size_t I) {
  if (!Tokens[I].is("struct"))
    return {};
  for (size_t Next = I + 2; Next < Tokens.size(); ++Next) {
    if (Tokens[Next].is("="))
      return Tokens[I + 1].Text;
    if (Tokens[Next].What != Token::Kind::Word && !Tokens[Next].is("[") &&
        !Tokens[Next].is("]"))
      break;
  }
  return {};
}

std::vector<std::string> sourcesBelow(const fs::path &Root,
                                      const fs::path &Directory) {
  std::vector<std::string> Files;
  for (const fs::path &Entry : entriesBelow(Root / Directory))
    if (Entry.extension() == ".c")
      Files.push_back(Entry.lexically_relative(Root));
  std::ranges::sort(Files);
  return Files;
}

} // namespace

HardwareJudge::HardwareJudge(const fs::path &SourceRoot,
                             const TreeOverlay &Overlay,
                             const TriageRules &Rules,
                             SourceConditions &Conditions,
                             OverlayParser &Parser)
    : Root(SourceRoot), Overlay(Overlay), Conditions(Conditions),
      Parser(Parser), Rules(Rules), Model(Rules.model()) {
  for (const model::Conventions &Entry : Model.Conventions) {
    appendRows(StartMacros, Entry.StartMacros);
    appendRows(ExportMacros, Entry.ExportMacros);
  }
  for (const model::VirtualDriver &Entry : Model.VirtualDrivers) {
    appendRows(VirtualCalls, Entry.Calls);
    appendRows(VirtualPaths, Entry.Paths);
    appendRows(Publishers, Entry.Publishers);
  }
  for (const model::Bus &Bus : Model.Buses) {
    appendRows(TellingTypes, Bus.Drivers);
    if (!Bus.Table.empty())
      TellingTypes.push_back(Bus.Table);
  }
}

const HardwareJudge::Scanned &HardwareJudge::scan(const std::string &File) {
  auto [Entry, New] = Scans.try_emplace(File);
  if (!New)
    return Entry->second;
  std::string Text = Conditions.textOf(File);
  Scanned &Found = Entry->second;
  auto Mentions = [&](llvm::StringRef Word) {
    return llvm::StringRef(Text).contains(Word);
  };
  Found.Starts = std::ranges::any_of(StartMacros, Mentions);
  Found.Exports = std::ranges::any_of(ExportMacros, Mentions);
  Found.Publishes = std::ranges::any_of(Publishers, Mentions);
  // A vendor's directory can hold a thousand files, and few define a driver.
  if (std::ranges::none_of(TellingTypes, Mentions))
    return Found;
  std::vector<Token> Tokens = tokensOf(Text);
  for (size_t I = 0; I < Tokens.size(); ++I) {
    if (std::string_view Type = definedTypeAt(Tokens, I); !Type.empty())
      Found.Defines.emplace(Type);
    else if (Tokens[I].What == Token::Kind::Literal)
      Found.Strings.emplace(llvm::StringRef(Tokens[I].Text).trim('"'));
    else if (std::ranges::count(VirtualCalls, Tokens[I].Text))
      Found.CreatesDevice = true;
  }
  return Found;
}

HardwareVerdict HardwareJudge::byName(const model::Bus &Bus,
                                      const NameSet &Strings) const {
  for (const model::EmulatedDevice &Device : Model.EmulatedDevices)
    for (const std::string &Id : Device.Ids)
      if (Device.Bus == Bus.Name && Strings.contains(Id))
        return {HardwareKind::Emulated,
                fmt::format("{} ({}) is emulated", Device.Name, Id)};
  return {HardwareKind::Physical, "it names no emulated device"};
}

/// Ids hide behind macros, so the tables are evaluated by Clang.
HardwareVerdict HardwareJudge::byId(const model::Bus &Bus,
                                    const std::vector<std::string> &Files) {
  constexpr size_t MaxTables = 6;
  ParsedSide Parsed;
  std::vector<ParseJob> Jobs;
  for (const std::string &File : Files)
    if (scan(File).Defines.contains(Bus.Table) && Jobs.size() < MaxTables)
      Jobs.push_back({File, &Overlay, &Parsed});
  if (Jobs.empty())
    Jobs.push_back({Files[0], &Overlay, &Parsed});
  Parser.parse(Jobs);

  size_t Rows = 0;
  for (const auto &[Key, Table] : Parsed.Bodies) {
    if (!Table.has(Definition::Variable) ||
        Parser.Symbols[Table.Type] != Bus.Table)
      continue;
    for (const PciMatch &Row : rowsOf(Table, Parser.Symbols)) {
      ++Rows;
      for (const model::EmulatedDevice &Device : Model.EmulatedDevices)
        if (Device.Bus == Bus.Name && Row.accepts(Device))
          return {HardwareKind::Emulated,
                  fmt::format("{} (PCI {}) is emulated", Device.Name,
                              Device.Ids[0])};
    }
  }
  if (!Rows)
    return {HardwareKind::Unknown, "its PCI ids could not be read"};
  return {HardwareKind::Physical,
          fmt::format("none of its {} PCI ids is emulated", Rows)};
}

HardwareVerdict
HardwareJudge::judgeDriver(const model::Bus &Bus, const Scanned &Text,
                           const std::vector<std::string> &Files) {
  using enum model::Bus::Emulation;
  switch (Bus.Emulated) {
  case All:
    return {HardwareKind::Emulated, "a fuzzer can play the device"};
  case ById:
    return byId(Bus, Files);
  case ByName:
    if (HardwareVerdict Named = byName(Bus, Text.Strings);
        Named.What == HardwareKind::Emulated || !Text.CreatesDevice)
      return Named;
    return {HardwareKind::Unknown,
            "it creates its own device, which may be virtual"};
  case Some:
    return {HardwareKind::Unknown, "an emulated device may sit on that"};
  case NoDevice:
    break;
  }
  return {HardwareKind::Physical, "that bus is not emulated"};
}

HardwareVerdict
HardwareJudge::judgeFiles(const std::vector<std::string> &Files) {
  auto [Entry, New] = Verdicts.try_emplace(Files);
  HardwareVerdict &Best = Entry->second;
  for (const model::Bus &Bus : Model.Buses) {
    bool TablesRead = false;
    for (const std::string &File : Files)
      for (const std::string &Driver : Bus.Drivers) {
        if (!New || Best.What == HardwareKind::Emulated)
          return Best;
        const Scanned &Text = scan(File);
        if (!Text.Defines.contains(Driver) || TablesRead)
          continue;
        TablesRead = !Bus.Table.empty();
        if (HardwareVerdict Own = judgeDriver(Bus, Text, Files);
            Own.What > Best.What)
          Best = {Own.What, fmt::format("{} defines a {}, and {}", File, Driver,
                                        Own.Why)};
      }
  }
  return Best;
}

/// A module that only serves a device has its start written by a macro, and
/// publishes its files as the device appears.
bool HardwareJudge::servesWithoutDevice(const std::vector<std::string> &Files) {
  auto StartsAlone = [&](const std::string &File) {
    return scan(File).Starts &&
           judgeFiles({File}).What == HardwareKind::Software;
  };
  auto PublishesAlone = [&](const std::string &File) {
    return scan(File).Publishes &&
           judgeFiles({File}).What == HardwareKind::Software;
  };
  return std::ranges::any_of(Files, StartsAlone) &&
         std::ranges::any_of(Files, PublishesAlone);
}

/// A module that starts itself and exports nothing serves no neighbour.
bool HardwareJudge::standsAlone(const std::vector<std::string> &Files) {
  auto Any = [&](bool Scanned::*Trait) {
    return std::ranges::any_of(
        Files, [&](const std::string &File) { return scan(File).*Trait; });
  };
  return Any(&Scanned::Starts) && !Any(&Scanned::Exports);
}

HardwareVerdict HardwareJudge::judge(const std::string &File) {
  const model::DriverTree *Tree = Rules.driverTreeOf(File);
  if (!Tree || matchesAny(VirtualPaths, File))
    return {};
  std::vector<std::string> Module = Conditions.filesLinkedWith(File);
  if (servesWithoutDevice(Module))
    return {};
  HardwareVerdict Verdict = judgeFiles(Module);
  if (Verdict.What != HardwareKind::Software || standsAlone(Module))
    return Verdict;
  for (fs::path Directory = fs::path(File).parent_path();
       Verdict.What == HardwareKind::Software &&
       std::distance(Directory.begin(), Directory.end()) >= Tree->VendorDepth;
       Directory = Directory.parent_path())
    Verdict = judgeFiles(sourcesBelow(Root, Directory));
  Verdict.FromNeighbours = true;
  return Verdict;
}

} // namespace kreach
