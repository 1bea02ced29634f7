// What it means to call a function through the place where it was installed:
// which entry point that is, and which gates its table puts in the way.
#pragma once

#include "PublishedFiles.h"
#include "Shortcuts.h"

namespace kreach {

struct HandlerUse {
  EntryId Through = None;
  GateSetId Gates = 0;
  uint16_t Cost = 0;
  uint8_t SyscallGroup = 0;
  /// RouteEdge's flags.
  uint32_t Flags = 0;
  DoubtId Doubt = NoDoubt;
  /// The file is there for anyone to open, whoever made it.
  bool IsPublished = false;
  /// If set, only for calls whose argument WriteArgument says read, or write.
  FileAccess Access = FileAccess::Any;
  uint8_t WriteArgument = 0;
  /// If set, the field of the message that holds Type.
  Symbol TypeField = 0;
  int64_t Type = 0;
};

/// A handler that something other than a call in C starts.
struct HandlerRoot {
  InstallId Installed;
  HandlerUse Use;
  Actor Who;
  Symbol Syscall;
  uint16_t Cost;
};

class Handlers {
public:
  Handlers(RoutePool &Pool, const TableReader &Tables,
           const PublishedFiles &Files, const Shortcuts &Chosen);

  /// Never empty. \p Through is the field that the call reads.
  const std::vector<HandlerUse> &usesOf(InstallId Id, Symbol Through);
  bool isDescribed(Symbol Slot) { return !rulesFor(Slot).Entries.empty(); }
  std::vector<HandlerRoot> roots();

private:
  struct SlotRules {
    std::vector<const model::Handler *> Entries;
    std::vector<const model::TableGate *> Gates;
  };

  const SlotRules &rulesFor(Symbol Slot);
  bool applies(const model::RowFilter &Rule, const TableRow &In) const;
  GateId tableGate(const model::TableGate &Rule, const TableRow &In);
  HandlerUse tableGates(InstallId Id, Symbol Slot);
  std::vector<HandlerUse> describe(const model::Handler &Rule, InstallId Id,
                                   Symbol Slot);

  RoutePool &Pool;
  const TableReader &Tables;
  const PublishedFiles &Files;
  const Shortcuts &Chosen;
  /// For an array of functions: the field that points to it, with "[]".
  llvm::DenseMap<GlobalId, Symbol> ArraySlots;
  std::map<Symbol, SlotRules> Rules;
  std::map<std::pair<InstallId, Symbol>, std::vector<HandlerUse>> Uses;
};

} // namespace kreach
