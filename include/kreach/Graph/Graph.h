// The linked kernel without its code: functions, calls, globals and records.
// It reads the same from the linker's memory and from the index file.
#pragma once

#include "kreach/Facts/Facts.h"

namespace kreach {

using FunctionId = uint32_t;
using GlobalId = uint32_t;
using SiteId = uint32_t;
using InstallId = uint32_t;

/// Rows are sorted by file and line. Where one text compiles in several ways,
/// its variants are neighbouring rows with the same file and name.
struct Function : Definition {
  /// The C file that compiles it; for a header's inline, one that uses it.
  Symbol Unit = 0;
  /// Empty if built in.
  Symbol Module = 0;
  Range Sites, Callers, Installs, Macros, Types, Options;
};

struct Global : Definition {
  /// As for a Function.
  Symbol Unit = 0, Module = 0;
};

/// A place where a function's address is stored or handed on.
struct Install {
  FunctionId Target = None;
  /// Where it goes: a field ("proto.close"), a global, or "callee()".
  Symbol Slot = 0;
  Symbol File = 0;
  uint32_t Line = 0;
  /// The global that holds the pointer, if it is stored straight into one.
  GlobalId Holder = None;
  /// The function that does it; None in a global's initialiser.
  FunctionId Installer = None;
  /// The Assign or Call, in the body of the Installer, or else of the Holder.
  NodeId At = None;
};

enum class CallKind : uint32_t {
  Direct,
  Indirect,
  /// Not a call instruction: this line queues or registers work (a timer, an
  /// RCU callback, a thread) that the targets do later.
  Deferred,
};

std::string_view nameOf(CallKind Kind);

struct CallSite {
  FunctionId Caller = None;
  uint32_t Line = 0;
  NodeId At = None;
  CallKind Kind = CallKind::Direct;
  /// The callee's name, or the field or variable that holds the pointer.
  Symbol Through = 0;
  /// Empty for assembly, builtins, and pointers that nothing here sets.
  Range Targets;
  /// 1 if the pointer was lost and the targets only match its signature, or if
  /// this line only sets up work that no line was found to queue.
  uint32_t Guessed = 0;
};

/// A target with several installs is listed once for each, in a row.
struct CallTarget {
  FunctionId Callee = None;
  InstallId Installed = None;
};

struct RecordLayout : RecordHead {
  Range Fields;
};

/// The tables, as vectors while they are made and as views when they are read.
template <template <typename> class Rows> struct GraphTables {
  Rows<Function> Functions;
  Rows<FunctionId> FunctionsByName;
  /// Sorted by caller, then by node.
  Rows<CallSite> Sites;
  Rows<CallTarget> Targets;
  Rows<SiteId> CallerSites;
  /// Sorted by target.
  Rows<Install> Installs;
  Rows<Global> Globals;
  /// Sorted by name.
  Rows<RecordLayout> Records;
  Rows<Field> Fields;
  Rows<MacroUse> Macros;
  Rows<Symbol> TypesUsed;
  Rows<OptionRange> Options;
};

template <typename T> using Vector = std::vector<T>;

class Graph : public GraphTables<Table> {
public:
  /// A view of both arguments, which must outlive it and stay in place.
  Graph(const GraphTables<Vector> &Tables, const SymbolPool &Symbols);
  explicit Graph(const TableFile &File);
  static void save(const GraphTables<Vector> &Tables, TableWriter &Out);
  GraphTables<Vector> copyTables() const;

  std::string_view text(Symbol Id) const {
    return Pool ? (*Pool)[Id] : Stored[Id];
  }
  const Function &operator[](FunctionId Id) const { return Functions[Id]; }
  std::string_view name(FunctionId Id) const {
    return text(Functions[Id].Name);
  }
  std::string_view file(FunctionId Id) const {
    return text(Functions[Id].File);
  }

  Table<CallSite> sitesIn(FunctionId Id) const {
    return Sites[Functions[Id].Sites];
  }
  Table<SiteId> callersOf(FunctionId Id) const {
    return CallerSites[Functions[Id].Callers];
  }
  Table<Install> installsOf(FunctionId Id) const {
    return Installs[Functions[Id].Installs];
  }
  Table<MacroUse> macrosOf(FunctionId Id) const {
    return Macros[Functions[Id].Macros];
  }
  /// The names of the records that the function uses.
  Table<Symbol> typesOf(FunctionId Id) const {
    return TypesUsed[Functions[Id].Types];
  }
  Table<CallTarget> targetsOf(const CallSite &Site) const {
    return Targets[Site.Targets];
  }
  /// The site's targets, each once.
  std::vector<FunctionId> calleesOf(const CallSite &Site) const;
  /// The direct or indirect site of a Call node.
  const CallSite *siteAt(FunctionId Caller, NodeId Call) const;

  Table<FunctionId> functionsNamed(std::string_view Name) const;
  /// A range of FunctionIds.
  Range functionsIn(std::string_view File) const;
  /// The function and its other variants.
  Range variantsOf(FunctionId Id) const;
  /// The first variant of each function: of all, or of those in a range.
  std::vector<FunctionId> firstVariants() const;
  std::vector<FunctionId> firstVariants(Range Among) const;
  Table<RecordLayout> recordsNamed(std::string_view Name) const;

private:
  const SymbolPool *Pool = nullptr;
  SymbolTable Stored;
};

} // namespace kreach
