// What the kernel model says that calls, macros, records and fields mean, by
// Symbol. The sections are described in docs/signals.md.
#pragma once

#include "Kinds.h"
#include "kreach/Graph/Program.h"
#include "kreach/Model/KernelModel.h"

namespace kreach::detect {

/// The position of an argument; negative if there is none.
using Position = int8_t;

enum class Transfer : uint8_t { No, Memory, Fill, FromUser, ToUser, FromInput };
enum class Drop : uint8_t { No, Free, Put, Handoff };
enum class Locking : uint8_t {
  No,
  Acquire,
  Release,
  Assert,
  Initialise,
  Unwrap
};
/// Cancel waits for the handler and Stop does not; Drain empties a whole queue.
enum class Arming : uint8_t { No, Arm, Cancel, Stop, Drain };
enum class Scope : uint8_t { No, Initial, Given, Object };
enum class ErrorPointer : uint8_t { No, Test, TestOrNull, Convert };

/// The meaning of one function or macro. Most have none.
struct Role {
  bool Allocates = false, Zeroes = false;
  /// The caller must release the result, or hand it on.
  bool Owned = false;
  Position Size = -1, Count = -1;

  Transfer Copies = Transfer::No;
  /// A copy with no To returns what it copied.
  Position To = -1, From = -1, Length = -1;

  Drop Drops = Drop::No;
  /// The object outlives the call by a grace period.
  bool Delayed = false;
  /// The argument is the counter, a field of the object.
  bool ByCounter = false;
  bool Holds = false;
  Position Object = -1;
  /// It finds an object and takes no reference.
  bool LooksUp = false;

  Locking Locks = Locking::No;
  /// The lock, unless it is the first argument.
  Symbol Lock = 0;
  bool UsesRcu = false;

  Arming Arms = Arming::No;
  Position Work = -1;
  /// It sleeps until another party says that it is done.
  bool Waits = false;

  /// Whose data the result is, or points to.
  Symbol Untrusted = 0;
  bool GivesContents = false;
  /// How many of the result's bits can be set.
  uint8_t Bits = 64;
  /// The result is the first argument in another form.
  bool Converts = false;
  bool ReadsAttribute = false;
  /// For a parser of netlink attributes.
  Position Attributes = -1, Policy = -1;
  /// The parser refuses what its policy does not describe.
  bool Strict = false;

  Scope Capability = Scope::No;
  /// It is a check, for comparing siblings; those with one Check are alike.
  bool IsCheck = false;
  Symbol Check = 0;
  ErrorPointer Errors = ErrorPointer::No;

  /// True if this says all that the function does with its arguments.
  bool describesData() const {
    return Allocates || Copies != Transfer::No || Length >= 0 ||
           Drops != Drop::No || Untrusted || Converts || Attributes >= 0 ||
           Errors != ErrorPointer::No;
  }
};

/// The meaning of a record or a field.
struct DataRole {
  /// Whose data the record's fields are, or the field is or points to.
  Symbol Untrusted = 0;
  /// For a record that marks a surface.
  Kind Surface = Kind::Count;
  /// For a field that is a lock, the name it goes by.
  Symbol Lock = 0;
  /// For a record that belongs to a namespace, the entry that says so.
  const ModelEntry *Namespaced = nullptr;
  /// A field that leads to the calling task's namespaces.
  bool OfCaller = false;
  /// A record whose fields are the kernel's bookkeeping, whoever sets them.
  bool Bookkeeping = false;
  /// A slot whose function checks attributes before the handlers get them.
  bool Validates = false;
  /// The record of a netlink policy's entries, and a field of it that narrows
  /// an attribute's values.
  bool IsPolicy = false, LimitsAttribute = false;
};

/// Functions, chosen by name or by a slot that they fill.
struct Handlers {
  std::vector<FunctionId> Functions;
  const ModelEntry *Entry = nullptr;
};

class Api {
public:
  Api(Program &Linked, KernelModel &Model);

  /// For a Call's Name or any node's Macro.
  const Role &operator[](Symbol Name) const {
    return Roles[Name < RoleOf.size() ? RoleOf[Name] : 0];
  }
  bool knows(Symbol Name) const { return Name < RoleOf.size() && RoleOf[Name]; }
  const DataRole &data(Symbol Name) const {
    return Data[Name < DataOf.size() ? DataOf[Name] : 0];
  }

  std::vector<Handlers> UntrustedParameters, Surfaces;

private:
  class Loader;
  std::vector<uint32_t> RoleOf, DataOf;
  std::vector<Role> Roles{1};
  std::vector<DataRole> Data{1};
};

/// The surface that an entry's "signal" names.
Kind surfaceOf(const ModelEntry &Entry);
/// The width that an entry's "bits" gives its values.
uint8_t bitsOf(const ModelEntry &Entry);

} // namespace kreach::detect
