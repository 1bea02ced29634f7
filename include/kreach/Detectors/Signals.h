// What the detectors found, as it is stored in the index: signals with their
// chains of lines, each use of a field with the locks held, and a few counts
// that describe each function.
#pragma once

#include "kreach/Graph/Graph.h"
#include <array>

namespace kreach {

/// One kind of signal.
struct SignalKind {
  std::string_view Name;
  /// "api", "surface", "untrusted", "lifetime", "locking", "disclosure" or
  /// "authority". The first two describe code; the rest suspect it.
  std::string_view Group;
  /// What a hit claims.
  std::string_view Claim;
  /// How many of a random sample of its unchecked hits were read, and how many
  /// of those were worth a maintainer's look. docs/signals.md gives the method.
  unsigned Held = 0, Read = 0;

  bool suspects() const { return Group != "api" && Group != "surface"; }
  /// A detector that is right less than a third of the time only describes.
  bool warns() const { return suspects() && Held * 3 >= Read; }
  /// By the rule of succession, so that a small sample counts for little.
  double precision() const { return (Held + 1.0) / (Read + 2); }
};

/// Signal::Kind indexes this.
Table<SignalKind> signalKinds();

struct SignalStep {
  FunctionId In = None;
  uint32_t Line = 0;
  Symbol Note = 0;
};

struct Signal {
  FunctionId In = None;
  uint32_t Line = 0;
  uint16_t Kind = 0;
  /// 1 if something on the way may make it safe, such as a bounds check.
  uint16_t Checked = 0;
  Symbol Summary = 0;
  /// The lines that lead here, this one last. Empty if one line says it all.
  Range Steps;

  const SignalKind &kind() const { return signalKinds()[Kind]; }
  /// True if it claims a bug.
  bool isWarning() const { return kind().warns() && !Checked; }
};

enum class UseKind : uint8_t {
  Read,
  Write,
  /// What the field points to is freed, or its reference is dropped.
  Free,
  /// Its address is handed on, as to list_add or atomic_inc.
  Address,
};

std::string_view nameOf(UseKind Kind);

/// What a use does, where more is known than its kind. The order is that of an
/// object's life, which `uses` follows.
enum class Operation : uint8_t {
  Allocate,
  /// It is put where other code can find it: in a list, a table or a field.
  Publish,
  Unlink,
  /// A reference to it is taken, or dropped.
  Hold,
  Put,
  Free,
  Write,
  Increment,
  Decrement,
  Address,
  Read,
};

constexpr std::array<std::string_view, 11> OperationNames = {
    "allocate", "publish",   "unlink",    "hold",    "put", "free",
    "write",    "increment", "decrement", "address", "read"};

struct FieldUse {
  /// "record.field".
  Symbol Field = 0;
  FunctionId In = None;
  uint32_t Line = 0;
  /// The locks that are held on every path to it, those of all callers
  /// included, as "rcu, sock.sk_lock".
  Symbol Locks = 0;
  UseKind Kind = UseKind::Read;
  /// READ_ONCE and its kin.
  bool Marked = false;
  /// The line copies or fills a struct, and does not name the field.
  bool ByCopy = false;
  Operation Does = Operation::Read;

  void renumber(const auto &To) {
    To(Field, Locks);
    To.code(In);
  }
};

/// Bytes of a record that one line reads or writes together.
struct CopiedBytes {
  /// Its Field is the record's name.
  FieldUse Use;
  uint32_t First = 0, End = 0;

  void renumber(const auto &To) { To(Use); }
};

/// The rows of FieldUse that share a field.
struct FieldUses {
  Symbol Field = 0;
  Range Uses;
};

/// A field that a function uses.
struct TouchedField {
  /// Indexes the table of FieldUses.
  uint32_t Field = 0;
};

/// The names of FunctionFacts::Traits.
constexpr std::array<std::string_view, 16> TraitNames = {
    "branches",        "loops",           "error-exits",    "shared-exits",
    "calls",           "indirect-calls",  "field-reads",    "field-writes",
    "marked-accesses", "locked-accesses", "null-tests",     "bound-tests",
    "indexing",        "pointer-sums",    "cleared-fields", "parameters"};

struct FunctionFacts {
  Range Signals, Touched;
  /// Counts of what the function itself spells, up to 255.
  std::array<uint8_t, TraitNames.size()> Traits{};
};

template <template <typename> class Rows> struct SignalTables {
  /// Sorted by function, then by line.
  Rows<Signal> Hits;
  Rows<SignalStep> Steps;
  /// By FunctionId.
  Rows<FunctionFacts> Functions;
  /// Grouped by field, then sorted by function and line.
  Rows<FieldUse> Uses;
  /// Sorted by name.
  Rows<FieldUses> Fields;
  Rows<TouchedField> Touched;
  Rows<CopiedBytes> Copies;
};

/// Of a function's variants, the first holds the rows.
class Signals : public SignalTables<Table> {
public:
  /// Views of their arguments, which must outlive them.
  Signals(const Graph &Calls, const SignalTables<Vector> &Tables);
  Signals(const Graph &Calls, const TableFile &File);
  static void save(const SignalTables<Vector> &Tables, TableWriter &Out);

  const Graph &graph() const { return Calls; }
  const FunctionFacts &factsOf(FunctionId Id) const {
    return Functions[Calls.variantsOf(Id).First];
  }
  Table<Signal> in(FunctionId Id) const { return Hits[factsOf(Id).Signals]; }
  Table<SignalStep> chainOf(const Signal &Hit) const {
    return Steps[Hit.Steps];
  }
  /// \p Field is "record.field". Empty if nothing uses it.
  Table<FieldUse> usesOf(std::string_view Field) const;
  /// For each field that the function uses, all of that field's uses.
  std::vector<Table<FieldUse>> fieldsOf(FunctionId Id) const;

private:
  Graph Calls;
};

} // namespace kreach
