// The roles that the kernel model gives.
#include "Inference.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/Parallel.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/BitVector.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>

namespace kreach::flow {

class KernelApi::Loader {
public:
  Loader(KernelApi &Into, Program &Linked, KernelModel &Model)
      : Into(Into), Symbols(Linked.Symbols), Calls(Into.Functions),
        Model(Model) {
    llvm::BitVector IsCalled(Symbols.size());
    for (const CallSite &Site : Calls.Sites)
      if (Site.Kind == CallKind::Direct)
        IsCalled.set(Site.Through);
      else if (!Site.Guessed)
        ThroughPointers.push_back(&Site);
    llvm::append_range(Callees, IsCalled.set_bits());
    Defined = mapped(Calls.FunctionsByName,
                     [&](FunctionId Id) { return Calls[Id].Name; });
    Records = mapped(Calls.Records, &RecordLayout::Name);
    Slots = mapped(Calls.Installs, &Install::Slot);
    for (std::vector<Symbol> *Names : {&Records, &Slots, &Defined})
      sortDistinct(*Names);
    for (const model::Conventions &Rule : Model.Conventions)
      appendRows(Suffixes, Rule.NameSuffixes);
    loadMemory();
    loadObjects();
    loadLocking();
    loadUntrusted();
    loadBuffers();
    loadAuthority();
  }

private:
  std::vector<Symbol> byGlob(const std::string &Glob,
                             std::span<const Symbol> Candidates) {
    std::vector<std::pair<std::string_view, Symbol>> &Texts =
        SortedTexts[Candidates.data()];
    if (Texts.empty()) {
      for (Symbol One : Candidates)
        Texts.emplace_back(Symbols[One], One);
      sortTail(Texts, std::identity());
    }
    std::string_view Prefix =
        std::string_view(Glob).substr(0, Glob.find_first_of("*?["));
    std::vector<Symbol> Found;
    for (auto Next = llvm::lower_bound(Texts, std::pair(Prefix, Symbol()));
         Next != Texts.end() && Next->first.starts_with(Prefix); ++Next)
      if (matchesGlob(Glob, Next->first))
        Found.push_back(Next->second);
    return Found;
  }

  /// A name with a '*' is matched against \p Candidates.
  std::vector<Symbol> match(const model::Rule &Rule, const model::Names &Names,
                            std::span<const Symbol> Candidates) {
    std::vector<Symbol> Found;
    for (const std::string &Name : Names) {
      size_t Before = Found.size();
      if (Name.find('*') != std::string::npos)
        appendRows(Found, byGlob(Name, Candidates));
      for (const std::string &Suffix : Suffixes)
        if (Symbol One = Symbols.find(Name + Suffix))
          Found.push_back(One);
      if (Found.size() == Before)
        Model.noteUnmatched(Rule, Name);
    }
    return Found;
  }

  /// Calls \p Set with each entry of a section and the role of each of its
  /// names.
  template <typename Section, typename Setter>
  void calls(const Section &Rules, Setter Set) {
    for (const auto &Rule : Rules)
      for (Symbol Name : match(Rule, Rule.All, Callees))
        Set(Rule, Into.Calls.edit(Name));
  }
  template <typename Section>
  void flagCalls(const Section &Rules, bool CallRole::*Flag) {
    calls(Rules, [&](const auto &, CallRole &Is) { Is.*Flag = true; });
  }
  template <typename T, typename Value>
  void data(const model::Rule &Rule, const model::Names &Names,
            T DataRole::*Member, Value Is) {
    for (Symbol Name : match(Rule, Names, Records))
      Into.Data.edit(Name).*Member = Is;
  }

  void pick(const model::FunctionFilter &Filter) {
    std::vector<bool> &Chosen = Into.Picked[&Filter];
    Chosen.resize(Calls.Functions.size());
    std::vector<Symbol> Filled = match(Filter, Filter.Slots, Slots);
    std::ranges::sort(Filled);
    for (const Install &Stored : Calls.Installs)
      if (std::ranges::binary_search(Filled, Stored.Slot))
        Chosen[Calls.variantsOf(Stored.Target).First] = true;
    for (const std::string &Glob : Filter.Functions)
      for (Symbol Name : byGlob(Glob, Defined))
        for (FunctionId Id : Calls.functionsNamed(Symbols[Name]))
          Chosen[Id] = true;
  }

  void loadMemory() {
    calls(Model.Allocators, [](const model::Allocator &Rule, CallRole &Is) {
      Is.Allocates = true;
      Is.Owned = !Rule.Managed;
      Is.Zeroes = Rule.Zeroed;
      Is.Unfailing = Rule.Unfailing;
      Is.Size = Rule.Size;
      Is.Count = Rule.Count;
    });
    calls(Model.Copies, [](const model::Copy &Rule, CallRole &Is) {
      Is.Copies = Rule.Kind;
      Is.To = Rule.To;
      Is.From = Rule.From;
      Is.Length = Rule.Length;
    });
    calls(Model.Lengths,
          [](const auto &Rule, CallRole &Is) { Is.Length = Rule.Argument; });
    calls(Model.Releases, [](const model::Release &Rule, CallRole &Is) {
      Is.Drops = Rule.Kind;
      Is.Object = Rule.Object;
      Is.ByCounter = Rule.ByCounter;
      Is.Delayed = Rule.Delayed;
    });
    calls(Model.Holds, [](const model::Hold &Rule, CallRole &Is) {
      Is.Holds = true;
      Is.Object = Rule.Object;
      Is.ByCounter = Rule.ByCounter;
    });
    calls(Model.Lookups, [](const auto &Rule, CallRole &Is) {
      (Rule.Referenced ? Is.Owned : Is.LooksUp) = true;
    });
    for (const model::Conventions &Rule : Model.Conventions) {
      for (auto [Names, Meaning] :
           {std::pair(&Rule.IsError, ErrorPointer::Test),
            std::pair(&Rule.IsErrorOrNull, ErrorPointer::TestOrNull),
            std::pair(&Rule.SameValue, ErrorPointer::SameValue)})
        for (Symbol Name : match(Rule, *Names, Callees))
          Into.Calls.edit(Name).Errors = Meaning;
      data(Rule, Rule.InitialNamespace, &DataRole::IsInitialNamespace, true);
    }
  }

  void loadObjects() {
    calls(Model.StringReaders, [](const auto &Rule, CallRole &Is) {
      (Rule.IsLimited ? Is.LimitedString : Is.String) = Rule.Argument;
    });
    calls(Model.CountedTransfers,
          [](const auto &Rule, CallRole &Is) { Is.Transferred = Rule.To; });
    calls(Model.Assertions, [](const auto &Rule, CallRole &Is) {
      Is.Asserts = Rule.Halts ? Asserting::Halts : Asserting::Warns;
    });
    flagCalls(Model.Reservations, &CallRole::Reserves);
    flagCalls(Model.ListWalks, &CallRole::Walks);
    for (const model::RecordList &Rule : Model.Collections)
      data(Rule, Rule.All, &DataRole::IsCollection, true);
    for (const model::ObjectOperation &Rule : Model.ObjectOperations)
      if (Rule.Does == Rule.Publish || Rule.Does == Rule.Unlink)
        for (Symbol Name : match(Rule, Rule.All, Callees)) {
          CallRole &Is = Into.Calls.edit(Name);
          Is.Links =
              Rule.Does == Rule.Publish ? Linking::Publish : Linking::Unlink;
          Is.Linked = Rule.Object;
        }
    llvm::StringSet<> Words;
    for (const model::Opposite &Rule : Model.Opposites)
      Words.insert(Rule.UndoneBy.begin(), Rule.UndoneBy.end());
    std::vector<Symbol> Names;
    std::ranges::set_union(Defined, Callees, std::back_inserter(Names));
    llvm::parallelForEach(Names, [&](Symbol &Name) {
      if (llvm::none_of(llvm::split(Symbols[Name], '_'),
                        [&](auto Word) { return Words.contains(Word); }))
        Name = 0;
    });
    llvm::erase(Names, 0);
    Into.Undoers.insert(Names.begin(), Names.end());
  }

  void loadLocking() {
    calls(Model.LockOperations, [&](const auto &Rule, CallRole &Is) {
      Is.Locks = Rule.Does;
      Is.Lock = Symbols.intern(Rule.Lock);
    });
    for (const model::LockName &Rule : Model.LockNames)
      data(Rule, Rule.Fields, &DataRole::Lock, Symbols.intern(Rule.Lock));
    calls(Model.WorkOperations, [](const auto &Rule, CallRole &Is) {
      Is.Arms = Rule.Does;
      Is.Work = Rule.Work;
    });
    for (const model::WorkRecord &Rule : Model.WorkRecords) {
      data(Rule, Rule.All, &DataRole::IsWork, true);
      data(Rule, Rule.All, &DataRole::IsQueued, Rule.IsQueued);
    }
    flagCalls(Model.RcuOperations, &CallRole::UsesRcu);
    flagCalls(Model.GracePeriods, &CallRole::AwaitsReaders);
    flagCalls(Model.Waits, &CallRole::Waits);
  }

  void loadUntrusted() {
    calls(Model.UntrustedResults, [&](const auto &Rule, CallRole &Is) {
      Is.Untrusted = Symbols.intern(Rule.Whose);
      Is.GivesContents = Rule.Contents;
      Is.Bits = Rule.Bits;
    });
    for (const model::UntrustedData &Rule : Model.UntrustedData)
      for (const model::Names *Names : {&Rule.Records, &Rule.Fields})
        data(Rule, *Names, &DataRole::Untrusted, Symbols.intern(Rule.Whose));
    for (const model::UntrustedData &Rule : Model.UntrustedData) {
      Into.Data.edit(Symbols.intern(Rule.Whose)).IsStored |= Rule.IsStored;
      data(Rule, Rule.Validated, &DataRole::IsValidated, true);
    }
    for (const model::UntrustedParameter &Rule : Model.UntrustedParameters) {
      Symbols.intern(Rule.Whose);
      pick(Rule);
    }
    flagCalls(Model.Conversions, &CallRole::Converts);
    flagCalls(Model.AttributeReaders, &CallRole::ReadsAttribute);
    flagCalls(Model.AttributeWriters, &CallRole::WritesAttribute);
    calls(Model.AttributeParsers, [](const auto &Rule, CallRole &Is) {
      Is.Attributes = Rule.Attributes;
      Is.Policy = Rule.Policy;
      Is.Strict = Rule.Strict;
    });
    for (const model::SlotList &Rule : Model.AttributeValidators)
      data(Rule, Rule.All, &DataRole::Validates, true);
    for (const model::AttributePolicy &Rule : Model.AttributePolicies) {
      data(Rule, Rule.All, &DataRole::IsPolicy, true);
      data(Rule, Rule.Limits, &DataRole::LimitsAttribute, true);
    }
    for (const model::RecordList &Rule : Model.Bookkeeping)
      data(Rule, Rule.All, &DataRole::Bookkeeping, true);
    for (const model::Surface &Rule : Model.Surfaces) {
      data(Rule, Rule.Records, &DataRole::Surface, &Rule);
      pick(Rule);
    }
  }

  void loadBuffers() {
    for (const model::Buffer &Rule : Model.Buffers) {
      for (auto [Names, Part] :
           {std::pair(&Rule.Start, BufferPart::Start),
            std::pair(&Rule.Length, BufferPart::Length),
            std::pair(&Rule.Memory, BufferPart::Memory),
            std::pair(&Rule.Extent, BufferPart::Extent),
            std::pair(&Rule.InputQueues, BufferPart::InputQueue)})
        data(Rule, *Names, &DataRole::Buffer, Part);
      auto Set = [&](const model::Names &Names, auto Member, auto Value) {
        for (Symbol Name : match(Rule, Names, Callees))
          Into.Calls.edit(Name).*Member = Value;
      };
      Set(Rule.ReceivedBy, &CallRole::Receives, true);
      Set(Rule.MovedBy, &CallRole::MovesBytes, true);
      Set(Rule.KeptBy, &CallRole::KeepsBytes, true);
      Set(Rule.EnsuredBy, &CallRole::Ensures, Position(1));
      Set(Rule.ConsumedBy, &CallRole::Consumes, Position(1));
    }
    for (const model::ReceivedBuffer &Rule : Model.ReceivedBuffers) {
      pick(Rule);
      // A layer often keeps a handler in a table of its own, and copies it into
      // the slot.
      for (const CallSite *Site : ThroughPointers)
        if (llvm::is_contained(Rule.Slots, Calls.text(Site->Through)))
          for (FunctionId Target : Calls.calleesOf(*Site))
            Into.Picked[&Rule][Calls.variantsOf(Target).First] = true;
    }
  }

  void loadAuthority() {
    calls(Model.SiblingChecks, [&](const auto &Rule, CallRole &Is) {
      Is.IsCheck = true;
      Is.Check = Rule.Check.empty() ? Is.Check : Symbols.intern(Rule.Check);
    });
    for (auto [Number, Rule] : llvm::enumerate(Model.CapabilityGates))
      for (Symbol Name : match(Rule, Rule.Functions, Callees)) {
        CallRole &Is = Into.Calls.edit(Name);
        Is.Gate = Number;
        Is.Namespace = Rule.NamespaceArgument;
        Is.Capability = Is.Namespace >= 0 ? CapabilityScope::Given
                        : Rule.Privilege == Level::Root
                            ? CapabilityScope::Initial
                            : CapabilityScope::Object;
      }
    for (const model::Namespace &Rule : Model.Namespaces) {
      data(Rule, Rule.Records, &DataRole::Namespaced, &Rule);
      data(Rule, Rule.CallerFields, &DataRole::OfCaller, true);
    }
  }

  KernelApi &Into;
  SymbolPool &Symbols;
  const Graph &Calls;
  KernelModel &Model;
  std::vector<Symbol> Callees, Defined, Records, Slots;
  std::vector<const CallSite *> ThroughPointers;
  /// By the start of one of those lists.
  std::map<const Symbol *, std::vector<std::pair<std::string_view, Symbol>>>
      SortedTexts;
  /// Allocation profiling, for one, renames functions behind their macros.
  model::Names Suffixes{""};
};

KernelApi::KernelApi(KernelModel &Model, Program &Linked)
    : Model(Model), Rcu(Linked.Symbols.intern("rcu")),
      UserMemory(Linked.Symbols.intern("user memory")),
      Functions(Linked.graph()) {}

KernelApi::KernelApi(Program &Linked, KernelModel &Model,
                     const TableFile *Indexed)
    : KernelApi(Model, Linked) {
  if (Indexed)
    readRoles(*Indexed, Linked.Symbols);
  Loader Load(*this, Linked, Model);
  Inference(*this, Linked).run();
}

KernelApi::KernelApi(const TableFile &Indexed, Program &Linked,
                     KernelModel &Model)
    : KernelApi(Model, Linked) {
  Loader Load(*this, Linked, Model);
  Inference(*this, Linked).inferWireFormats();
  readRoles(Indexed, Linked.Symbols);
}

void KernelApi::readRoles(const TableFile &Indexed, const SymbolPool &Symbols) {
  for (auto [Name, Role] : llvm::zip(Indexed.get<Symbol>("api.names"),
                                     Indexed.get<CallRole>("api.roles")))
    if (Name && Name < Symbols.size())
      Calls.edit(Name) = Role;
}

void KernelApi::save(TableWriter &Out) const {
  Out.add("api.names", Calls.Names);
  Out.add("api.roles", Calls.Rows);
  std::vector<Symbol> Policies;
  llvm::copy_if(Data.Names, std::back_inserter(Policies),
                [&](Symbol Name) { return Data[Name].IsPolicy; });
  Out.add("api.policy-records", Policies);
}

bool KernelApi::passesFlag(const Body &Code, const Node &Call,
                           model::Names model::Conventions::*Flags) const {
  auto IsFlag = [&](Symbol Spelled) {
    return llvm::any_of(Model.Conventions, [&](const model::Conventions &Rule) {
      return matchesAny(Rule.*Flags, Functions.text(Spelled));
    });
  };
  llvm::SmallVector<NodeId> Parts(Code.arguments(Call).begin(),
                                  Code.arguments(Call).end());
  while (!Parts.empty()) {
    const Node &Part = Code[Code.origin(Parts.pop_back_val())];
    if (Part.is(NodeKind::Constant) && Part.Name && IsFlag(Part.Name))
      return true;
    if (Part.is(NodeKind::Or))
      Parts.append({Part.A, Part.B});
  }
  return false;
}

bool KernelApi::cannotFail(const Body &Code, const Node &Call) const {
  return Calls[Call.Name].Unfailing ||
         passesFlag(Code, Call, &model::Conventions::UnfailingFlags);
}

bool KernelApi::zeroes(const Body &Code, const Node &Call) const {
  return Calls[Call.Name].Zeroes ||
         passesFlag(Code, Call, &model::Conventions::ZeroingFlags) ||
         llvm::any_of(Model.AllocatorNames, [&](const auto &Rule) {
           return Rule.Zeroed &&
                  matchesAny(Rule.All, Functions.text(Call.Macro));
         });
}

bool KernelApi::isLockWrapper(Symbol Function) const {
  return Calls[Function].ChangesLocks ||
         llvm::any_of(Model.Conventions, [&](const model::Conventions &Rule) {
           return matchesAny(Rule.LockWrappers, Functions.text(Function));
         });
}

bool KernelApi::undoes(Symbol Function) const {
  return Undoers.contains(Function);
}

bool KernelApi::picks(const model::FunctionFilter &Filter,
                      FunctionId Id) const {
  const auto *Found = Picked.find(&Filter);
  if (Found == Picked.end())
    throw Failure("a filter of the kernel model was not loaded");
  return Found->second[Id];
}

} // namespace kreach::flow
