// What calls, macros, records and fields mean, by Symbol: what the kernel model
// says, and what follows from the kernel's own annotations and wrappers.
#pragma once

#include "kreach/Graph/Program.h"
#include "kreach/Model/KernelModel.h"
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>

namespace kreach::flow {

using model::Arming;
using model::Drop;
using model::Locking;
using model::Position;
using model::Transfer;

/// The user namespace in which a capability is checked: the initial one, one
/// that the caller passes, or that of an object that it passes.
enum class CapabilityScope : uint8_t { No, Initial, Given, Object };
enum class ErrorPointer : uint8_t { No, Test, TestOrNull, SameValue };

/// What a field is to a buffer of received bytes (Buffers.h). Memory is another
/// pointer to the bytes than Start, and Extent another measure than Length.
enum class BufferPart : uint8_t {
  No,
  Start,
  Length,
  Memory,
  Extent,
  InputQueue
};

enum class Linking : uint8_t { No, Publish, Unlink };
/// What a macro does if its condition holds.
enum class Asserting : uint8_t { No, Warns, Halts };

/// The meaning of one function or macro. Most have none.
struct CallRole {
  /// For a lock operation: the lock, unless it is the first argument.
  Symbol Lock = 0;
  /// Whose data the result is, or points to.
  Symbol Untrusted = 0;
  /// For comparing siblings: calls with one Check make the same kind of check.
  Symbol Check = 0;
  /// For a capability check that the model lists: its row in CapabilityGates.
  uint32_t Gate = None;

  bool Allocates = false, Zeroes = false, Unfailing = false;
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
  /// It puts its argument Linked into a collection, or takes it out.
  Linking Links = Linking::No;
  Position Linked = -1;
  /// A macro that loops over a list.
  bool Walks = false;
  /// Its result points to bytes that will be sent, and that nothing has set.
  bool Reserves = false;
  /// The buffer that it fills. Its result says with how many bytes.
  Position Transferred = -1;

  Locking Locks = Locking::No;
  /// Its declaration says that it returns with other locks than it got.
  bool ChangesLocks = false;
  bool UsesRcu = false;
  /// It returns once all read-side sections have ended.
  bool AwaitsReaders = false;

  Arming Arms = Arming::No;
  Position Work = -1;
  /// It sleeps until another party says that it is done.
  bool Waits = false;

  bool GivesContents = false;
  /// How many of the result's bits can be set.
  uint8_t Bits = 64;
  /// The result is the first argument in another form.
  bool Converts = false;
  /// The argument that it reads up to a zero byte, or searches for one within a
  /// limit.
  Position String = -1, LimitedString = -1;
  Asserting Asserts = Asserting::No;
  bool ReadsAttribute = false, WritesAttribute = false;
  /// For a parser of netlink attributes.
  Position Attributes = -1, Policy = -1;
  /// The parser refuses what its policy does not describe.
  bool Strict = false;

  CapabilityScope Capability = CapabilityScope::No;
  /// For the scope Given.
  Position Namespace = -1;
  /// It is some check, for comparing siblings.
  bool IsCheck = false;
  ErrorPointer Errors = ErrorPointer::No;

  /// For the buffer that is its first argument: the argument that says how many
  /// bytes it finds to be there, or takes off the front.
  Position Ensures = -1, Consumes = -1;
  bool MovesBytes = false;
  /// It gives a buffer that has just come in.
  bool Receives = false;
  /// It moves the bytes only of buffers that its callers never have.
  bool KeepsBytes = false;

  /// True if this says all that the function does with its arguments.
  bool describesData() const {
    return Allocates || Copies != Transfer::No || Length >= 0 ||
           Drops != Drop::No || Untrusted || Converts || Attributes >= 0 ||
           Errors != ErrorPointer::No;
  }
  void renumber(const auto &To) { To(Lock, Untrusted, Check); }
};

/// The meaning of a record, a field or a global.
struct DataRole {
  /// Whose data the record's fields are, or the field is or points to.
  Symbol Untrusted = 0;
  /// For a field that is a lock, the name it goes by.
  Symbol Lock = 0;
  const model::Surface *Surface = nullptr;
  const model::Namespace *Namespaced = nullptr;
  /// A field that leads to the calling task's namespaces.
  bool OfCaller = false;
  bool IsInitialNamespace = false;
  /// A record whose fields are the kernel's bookkeeping, whoever sets them.
  bool Bookkeeping = false;
  /// A slot whose function checks attributes before the handlers get them.
  bool Validates = false;
  /// The record of a netlink policy's entries, and a field of it that narrows
  /// an attribute's values.
  bool IsPolicy = false, LimitsAttribute = false;
  BufferPart Buffer = BufferPart::No;
  /// An origin whose data is validated when it is loaded, and used much later.
  bool IsStored = false;
  /// A field of untrusted data that the core limits before others see it.
  bool IsValidated = false;
  /// The record is a timer or work; draining a queue waits for it.
  bool IsWork = false, IsQueued = false;
  /// The record is a list, a tree or a link in one, with no lock of its own.
  bool IsCollection = false;
};

class KernelApi {
public:
  /// If \p Linked is a part of the kernel, \p Indexed is the index of all of
  /// it, whose symbols it shares.
  KernelApi(Program &Linked, KernelModel &Model,
            const TableFile *Indexed = nullptr);
  /// For the very program that \p Indexed was made from. It reads no body.
  KernelApi(const TableFile &Indexed, Program &Linked, KernelModel &Model);
  void save(TableWriter &Out) const;

  /// For a Call's Name or any node's Macro.
  const CallRole &operator[](Symbol Name) const { return Calls[Name]; }
  bool knows(Symbol Name) const { return Calls.has(Name); }
  const DataRole &data(Symbol Name) const { return Data[Name]; }

  /// For a call that Allocates: by its function, its macro or its flags.
  bool zeroes(const Body &Code, const Node &Call) const;
  /// For an allocation: by its function or its flags.
  bool cannotFail(const Body &Code, const Node &Call) const;
  /// True if a constant among the arguments is spelt as one of these flags.
  bool passesFlag(const Body &Code, const Node &Call,
                  model::Names model::Conventions::*Flags) const;
  /// True if the function's name or declaration says that it takes or drops a
  /// lock for its caller.
  bool isLockWrapper(Symbol Function) const;
  /// True if the function is of the size and type to be taken for a capability
  /// check of its own.
  bool mayWrapCheck(const Body &Code) const;
  /// True if a word of its name says that it undoes an earlier call.
  bool undoes(Symbol Function) const;
  /// True if one of the names or slots picks the function.
  bool picks(const model::FunctionFilter &Filter, FunctionId Id) const;
  /// All that picks() takes, in the order of the model.
  auto filters() const { return llvm::make_first_range(Picked); }

  const KernelModel &Model;
  /// The name that read-side sections go by among the locks.
  const Symbol Rcu;
  /// The origin of what is copied from userspace.
  const Symbol UserMemory;

private:
  class Loader;
  class Inference;

  KernelApi(KernelModel &Model, Program &Linked);
  void readRoles(const TableFile &Indexed, const SymbolPool &Symbols);

  template <typename Role> class Roles {
  public:
    bool has(Symbol Name) const { return Name < RowOf.size() && RowOf[Name]; }
    const Role &operator[](Symbol Name) const {
      return Rows[has(Name) ? RowOf[Name] : 0];
    }
    Role &edit(Symbol Name) {
      RowOf.resize(std::max<size_t>(RowOf.size(), Name + 1));
      if (!RowOf[Name]) {
        RowOf[Name] = Rows.size();
        Rows.emplace_back();
        Names.push_back(Name);
      }
      return Rows[RowOf[Name]];
    }

    std::vector<Role> Rows{1};
    std::vector<Symbol> Names{0};

  private:
    std::vector<uint32_t> RowOf;
  };

  const Graph Functions;
  Roles<CallRole> Calls;
  Roles<DataRole> Data;
  llvm::DenseSet<Symbol> Undoers;
  llvm::MapVector<const model::FunctionFilter *, std::vector<bool>> Picked;
};

} // namespace kreach::flow
