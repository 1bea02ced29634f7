#include "Inference.h"
#include "kreach/Flow/AccessPath.h"
#include "kreach/Graph/Scan.h"
#include "kreach/Support/Regex.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace kreach::flow {
namespace {

/// Past this many nodes, a function does more than wrap another.
constexpr size_t LargestWrapper = 100;

/// The position of the parameter that \p Value is; else -1.
Position passedAs(const Body &Code, NodeId Value) {
  uint32_t Number = Value == None ? None : Code.parameterOf(Value);
  return Number < 32 ? Position(Number) : Position(-1);
}

/// The same for an integer that is worked out from one, such as a size.
Position derivedFrom(const Body &Code, NodeId Value) {
  if (Value == None || !Code[Value].isInteger())
    return -1;
  const Node &At = Code[Code.origin(Value)];
  if (At.is(NodeKind::Call))
    return derivedFrom(Code, Code.argument(At, 0));
  return At.isBinary()
             ? std::max(derivedFrom(Code, At.A), derivedFrom(Code, At.B))
             : passedAs(Code, Value);
}

/// The one call in \p Code that \p Accept takes; null if there are more.
template <typename Predicate>
const Node *onlyCall(const Body &Code, Predicate Accept) {
  return llvm::find_singleton<const Node>(
      Code.Nodes, [&](const Node &At, bool) {
        return At.is(NodeKind::Call) && Accept(At) ? &At : nullptr;
      });
}

} // namespace

void KernelApi::Inference::makeAllocator(Symbol Function, CallRole Like) {
  if (Api[Function].Allocates)
    return;
  for (const model::AllocatorName &Rule : Api.Model.AllocatorNames)
    if (matchesAny(Rule.All, Linked.Symbols[Function])) {
      Like.Zeroes |= Rule.Zeroed;
      Like.Owned &= !Rule.Managed;
    }
  CallRole &Is = Api.Calls.edit(Function);
  Is.Allocates = true;
  Is.Zeroes = Like.Zeroes;
  Is.Owned = Like.Owned;
  Is.Size = Like.Size;
  Is.Count = Like.Count;
}

void KernelApi::Inference::readAnnotations(Symbol Function,
                                           std::string_view Annotations) {
  // Sizes are given by their positions from 1, and a count comes first.
  static const Regex Sizes(R"(^(?:(\d+),)?(\d+)$)");
  using enum model::Annotation::Meaning;
  for (llvm::StringRef One : llvm::split(Annotations, ' ')) {
    auto [Macro, Arguments] = One.split('(');
    Arguments.consume_back(")");
    auto Rule = llvm::find_if(Api.Model.Annotations, [&](const auto &Known) {
      return llvm::is_contained(Known.Macros, Macro);
    });
    if (Rule == Api.Model.Annotations.end())
      continue;
    if (Rule->Means == Allocates || Rule->Means == Reallocates) {
      Regex::Groups Parts = Sizes.find(Arguments).value_or(Regex::Groups(3));
      makeAllocator(Function, {.Owned = Rule->Means == Allocates,
                               .Size = Position(toUnsigned(Parts[2]) - 1),
                               .Count = Position(toUnsigned(Parts[1]) - 1)});
      continue;
    }
    CallRole &Is = Api.Calls.edit(Function);
    Is.ChangesLocks = true;
    // A function that drops a lock and takes it again declares both.
    if (Arguments == "#0" && Is.Locks == Locking::No &&
        llvm::count(Annotations, '#') == 1)
      Is.Locks = Rule->Means == Acquires ? Locking::Acquire : Locking::Release;
  }
}

/// An inline of a header that makes one call with a role, and passes on its
/// own parameters, has that role.
bool KernelApi::Inference::inferWrapper(const Body &Code) {
  auto HasEffect = [&](const Node &At) {
    const CallRole &Is = Api[At.Name];
    return Is.Allocates || Is.Copies != Transfer::No || Is.Drops != Drop::No ||
           Is.Arms != Arming::No || Is.Locks == Locking::Acquire ||
           Is.Locks == Locking::Release;
  };
  const Node *Call =
      HasEffect({.Name = Code.Name}) ? nullptr : onlyCall(Code, HasEffect);
  if (!Call)
    return false;
  CallRole Inner = Api[Call->Name];
  auto Passed = [&](Position Which) {
    return passedAs(Code, Code.argument(*Call, Which));
  };
  if (Inner.Allocates && llvm::any_of(Code.Nodes, [&](const Node &At) {
        return At.is(NodeKind::Return) && Code.origin(At.A) == Code.idOf(*Call);
      })) {
    Inner.Zeroes = Api.zeroes(Code, *Call);
    Inner.Size = derivedFrom(Code, Code.argument(*Call, Inner.Size));
    Inner.Count = derivedFrom(Code, Code.argument(*Call, Inner.Count));
    makeAllocator(Code.Name, Inner);
  } else if (Inner.Arms != Arming::No && Passed(Inner.Work) >= 0) {
    Api.Calls.edit(Code.Name).Arms = Inner.Arms;
    Api.Calls.edit(Code.Name).Work = Passed(Inner.Work);
  } else if (Inner.Locks != Locking::No && !Inner.Lock && Passed(0) == 0) {
    Api.Calls.edit(Code.Name).Locks = Inner.Locks;
  } else if (Inner.Drops != Drop::No && !Inner.ByCounter &&
             Code.Blocks.size() == 1 && Passed(Inner.Object) >= 0) {
    CallRole &Is = Api.Calls.edit(Code.Name);
    Is.Drops = Inner.Drops;
    Is.Delayed = Inner.Delayed;
    Is.Object = Passed(Inner.Object);
  }
  return HasEffect({.Name = Code.Name});
}

bool KernelApi::mayWrapCheck(const Body &Code) const {
  return Code.Nodes.size() <= LargestWrapper &&
         Functions.text(Code.Type).starts_with("_Bool(");
}

/// A small function that checks a capability and returns a truth value.
bool KernelApi::Inference::inferCapabilityWrapper(const Body &Code) {
  using enum CapabilityScope;
  if (Api[Code.Name].Capability != No || !Api.mayWrapCheck(Code))
    return false;
  CapabilityScope Widest = No;
  Position Namespace = -1;
  for (const Node &At : Code.Nodes) {
    const CallRole &Inner = Api[At.Name];
    if (!At.is(NodeKind::Call) || Inner.Capability == No)
      continue;
    NodeId Given = Code.argument(At, Inner.Namespace),
           Named = addressed(Code, Code.origin(Given));
    Namespace = std::max(Namespace, passedAs(Code, Given));
    Widest = std::max(
        Widest, Given == None ? Inner.Capability
                : Named != None && Api.data(Code[Named].Name).IsInitialNamespace
                    ? Initial
                : Namespace >= 0 ? CapabilityScope::Given
                                 : Object);
  }
  if (Widest != No) {
    Api.Calls.edit(Code.Name).Capability = Widest;
    Api.Calls.edit(Code.Name).Namespace = Widest == Given ? Namespace : -1;
  }
  return Widest != No;
}

/// A variable whose cleanup function unlocks the lock that it holds is a guard,
/// so the function that made it took that lock.
void KernelApi::Inference::inferGuard(const Body &Code, const Node &Cleanup) {
  FunctionId Destructor = Code[Cleanup.A].A;
  uint32_t Guard = rootLocal(Code, Code.argument(Cleanup, 0));
  if (!Code[Cleanup.A].is(NodeKind::Function) || Destructor == None)
    return;
  const Body &Inside = Linked.Bodies[Destructor];
  const Node *Unlock = onlyCall(Inside, [&](const Node &At) {
    return Api[At.Name].Locks == Locking::Release;
  });
  if (!Unlock || addressed(Inside, Inside.argument(*Unlock, 0)) != None)
    return;
  Symbol Fixed = Api[Unlock->Name].Lock;
  Api.Calls.edit(Cleanup.Name).Locks = Locking::Release;
  Api.Calls.edit(Cleanup.Name).Lock = Fixed;
  // The maker's own summary already names a lock that is always the same.
  if (Fixed)
    return;
  for (const Node &At : Code.Nodes)
    if (At.is(NodeKind::Assign) && Code[At.A].is(NodeKind::Local) &&
        Code[At.A].A == Guard && Code[At.B].is(NodeKind::Call) &&
        Code[At.B].Name)
      Api.Calls.edit(Code[At.B].Name).Locks = Locking::Acquire;
}

/// A record with no pointer, whose wide integers all have a fixed byte order,
/// is the layout of something that comes from outside.
void KernelApi::Inference::inferWireFormats() {
  const Graph &Calls = Api.Functions;
  for (const model::UntrustedData &Rule : Api.Model.UntrustedData) {
    auto IsOrdered = [&](const Field &Part) {
      return llvm::is_contained(Rule.Types, Calls.text(Part.Type));
    };
    auto IsNative = [&](const Field &Part) {
      return Part.Form < Shape::Record && Part.BitSize > 8 && !IsOrdered(Part);
    };
    for (const RecordLayout &Layout : Calls.Records)
      if (!Rule.Types.empty() && !Api.data(Layout.Name).Untrusted &&
          llvm::none_of(Calls.Fields[Layout.Fields], IsNative) &&
          llvm::any_of(Calls.Fields[Layout.Fields], IsOrdered) &&
          matchesAny(Rule.Files, Calls.text(Layout.File)))
        Api.Data.edit(Layout.Name).Untrusted =
            Linked.Symbols.intern(Rule.Whose);
  }
}

void KernelApi::Inference::run() {
  llvm::DenseSet<std::pair<Symbol, Symbol>> Read;
  std::vector<std::pair<const Body *, const Node *>> Cleanups;
  std::vector<const Body *> Small;
  for (const Body &Code : Linked.Bodies)
    if (Code.Nodes.size() <= LargestWrapper &&
        (Code.has(Definition::Shared) || Api.mayWrapCheck(Code)))
      Small.push_back(&Code);
  forEachNodeWhere(
      Linked, functionsOf(Linked),
      [](const Body &, const Node &At) {
        return At.is(NodeKind::Function)
                   ? At.B != 0
                   : At.is(NodeKind::Call) && At.has(Node::Cleanup);
      },
      [&](const Body &Code, const Node &At, CodeId) {
        if (At.is(NodeKind::Call))
          Cleanups.emplace_back(&Code, &At);
        else if (Read.insert({At.Name, At.B}).second)
          readAnnotations(At.Name, Linked.Symbols[At.B]);
      });
  // Each round gives some function a role that it lacked, so this ends.
  for (bool Again = true; std::exchange(Again, false);)
    for (const Body *Code : Small)
      Again |= (Code->has(Definition::Shared) && inferWrapper(*Code)) ||
               inferCapabilityWrapper(*Code);
  for (auto [Code, Cleanup] : Cleanups)
    inferGuard(*Code, *Cleanup);
  inferWireFormats();

  Symbol Check = Linked.Symbols.intern("a capability");
  for (CallRole &Is : Api.Calls.Rows)
    if (Is.Capability != CapabilityScope::No)
      Is.Check = Check;
}

} // namespace kreach::flow
