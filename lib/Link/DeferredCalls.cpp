// One field (work_struct.func) holds every callback of its kind, so callbacks
// are told apart by the object that the work is embedded in: a line that queues
// `&dev->reset_work` leads to what was installed in a `reset_work`. A callback
// whose queuing is not found hangs from the line that installed it. The same
// goes for a line that runs such work in place, as `dev->reset_work.func(...)`.
#include "LinkSteps.h"
#include "kreach/Graph/Scan.h"
#include "kreach/Model/KernelModel.h"
#include <llvm/ADT/STLExtras.h>
#include <set>

namespace kreach {
namespace {

/// A field or a global by its name, or a local by its function and number.
using ObjectKey = std::pair<uint32_t, uint32_t>;

/// A function pointer that a call is given, or that is stored in a field.
struct PointerArgument {
  FunctionId Caller;
  NodeId Call, Argument;
};

std::vector<PointerArgument> pointerArguments(const Program &Linked) {
  std::vector<PointerArgument> Passed;
  auto IsPointer = [](const Body &Code, NodeId Id) {
    return Code[Id].Form == Shape::FunctionPointer;
  };
  std::vector<PointerArgument> Stored;
  forEachNodeWhere(
      Linked, functionsOf(Linked),
      [&](const Body &Code, const Node &N) {
        if (N.is(NodeKind::Call))
          return llvm::any_of(Code.arguments(N),
                              [&](NodeId Id) { return IsPointer(Code, Id); });
        return N.is(NodeKind::Assign) && Code[N.A].is(NodeKind::Member) &&
               IsPointer(Code, N.A);
      },
      [&](const Body &Code, const Node &N, CodeId Id) {
        if (N.is(NodeKind::Assign))
          return Stored.push_back({Id, Code.idOf(N), N.B});
        for (NodeId Argument : Code.arguments(N))
          if (IsPointer(Code, Argument))
            Passed.push_back({Id, Code.idOf(N), Argument});
      });
  appendRows(Passed, Stored);
  return Passed;
}

class DeferredKind {
public:
  DeferredKind(const Program &Linked, KernelModel &Model,
               const model::Deferred &Entry, Table<PointerArgument> Passed)
      : Linked(Linked), Passed(Passed), MustBeQueued(Entry.MustBeQueued) {
    for (const std::string &Name : Entry.Records)
      if (Symbol Known = Linked.Symbols.find(Name))
        Records.insert(Known);
    for (const std::string &Name : Entry.QueuedBy) {
      if (Symbol Known = Linked.Symbols.find(Name))
        Queuers.insert(Known);
      else
        Model.noteUnmatched(Entry, Name);
    }
    std::vector<uint8_t> Takes(Queuers.empty() ? 0 : Linked.Bodies.size());
    llvm::parallelFor(0, Takes.size(), [&](FunctionId Id) {
      Takes[Id] = takesOneOf(Linked.Bodies[Id], Records);
    });
    std::vector<FunctionId> Takers;
    for (FunctionId Id = 0; Id < Takes.size(); ++Id)
      if (Takes[Id])
        Takers.push_back(Id);
    while (addWrappers(Takers)) {
    }
  }

  void addSites(Symbol Slot, const std::vector<InstallId> &Callbacks,
                PointerFacts &Found) const {
    std::map<ObjectKey, std::vector<InstallId>> ByObject;
    for (InstallId Id : Callbacks)
      if (std::optional<ObjectKey> Key = objectOf(Found.Installs[Id]))
        ByObject[*Key].push_back(Id);

    if (!Records.empty())
      addRelayed(Callbacks, Found, ByObject);

    for (DraftSite &Draft : Found.Sites)
      if (Draft.Site.Kind == CallKind::Indirect && Draft.Site.Through == Slot)
        narrowRunInPlace(Draft, ByObject);

    std::vector<DraftSite> Added;
    llvm::DenseSet<InstallId> Queued;
    for (const DraftSite &Draft : Found.Sites) {
      const CallSite &Site = Draft.Site;
      if (Site.Kind != CallKind::Direct || !Queuers.contains(Site.Through))
        continue;
      DraftSite Made{
          {Site.Caller, Site.Line, Site.At, CallKind::Deferred, Slot}};
      for (ObjectKey Key : objectsQueued(Site))
        if (auto Own = ByObject.find(Key); Own != ByObject.end())
          for (InstallId Id : Own->second) {
            Made.Targets.push_back({Found.Installs[Id].Target, Id});
            Queued.insert(Id);
          }
      std::ranges::sort(Made.Targets, {}, &CallTarget::Installed);
      if (!Made.Targets.empty())
        Added.push_back(std::move(Made));
    }
    for (InstallId Id : Callbacks)
      if (const Install &Where = Found.Installs[Id];
          !Queued.contains(Id) && Where.Installer != None) {
        // Work in a field is set up long before it is queued, if it ever is.
        std::optional<ObjectKey> Key = objectOf(Where);
        Added.push_back({{Where.Installer,
                          Where.Line,
                          Where.At,
                          CallKind::Deferred,
                          Slot,
                          {},
                          MustBeQueued && Key && Key->first == None},
                         {{Where.Target, Id}}});
      }
    appendRows(Found.Sites, Added);
  }

private:
  /// A function that queues its own parameter queues for its callers.
  bool addWrappers(const std::vector<FunctionId> &Takers) {
    size_t Before = Queuers.size();
    for (FunctionId Id : Takers)
      for (const Body &Code = Linked.Bodies[Id]; const Node &N : Code.Nodes)
        if (N.is(NodeKind::Call) && Queuers.contains(N.Name))
          if (std::optional<ObjectKey> Key = objectPassed(Id, Code.idOf(N));
              Key && Key->first != None && Key->second < Code.Parameters)
            Queuers.insert(Code.Name);
    return Queuers.size() != Before;
  }

  void narrowRunInPlace(
      DraftSite &Draft,
      const std::map<ObjectKey, std::vector<InstallId>> &ByObject) const {
    const Body &Code = Linked.Bodies[Draft.Site.Caller];
    std::optional<ObjectKey> Key =
        keyOf(Code, Draft.Site.Caller, Code[Draft.Site.At].A);
    if (auto Own = Key && Key->first == None && !Records.empty()
                       ? ByObject.find(*Key)
                       : ByObject.end();
        Own != ByObject.end())
      std::erase_if(Draft.Targets, [&](const CallTarget &Target) {
        return !llvm::is_contained(Own->second, Target.Installed);
      });
  }

  /// `timer_setup(&q->timer, ops->expire)` installs all that `expire` holds,
  /// and likewise for a parameter.
  void addRelayed(const std::vector<InstallId> &Callbacks,
                  const PointerFacts &Found,
                  std::map<ObjectKey, std::vector<InstallId>> &ByObject) const {
    std::map<std::pair<Symbol, uint32_t>, std::vector<InstallId>> BySource;
    for (InstallId Id : Callbacks)
      if (const Install &Where = Found.Installs[Id]; !isOwnField(Where.Slot))
        BySource[sourceOf(Where)].push_back(Id);
    for (auto [Caller, Call, Argument] : Passed) {
      const Body &Code = Linked.Bodies[Caller];
      const Node &Value = Code[Code.origin(Argument)];
      auto Relayed =
          BySource.find(Value.is(NodeKind::Member)
                            ? std::pair(Value.Name, None)
                            : std::pair(Code.Name, Code.parameterOf(Argument)));
      if (Relayed == BySource.end())
        continue;
      const Node &User = Code[Call];
      std::optional<ObjectKey> Key =
          User.is(NodeKind::Call)         ? objectPassed(Caller, Call)
          : isOwnField(Code[User.A].Name) ? keyOf(Code, Caller, User.A)
                                          : std::nullopt;
      if (Key && Key->first == None)
        appendRows(ByObject[*Key], Relayed->second);
    }
  }

  /// The field that an install fills, or the callee and its parameter.
  std::pair<Symbol, uint32_t> sourceOf(const Install &Where) const {
    const Body &Code = Linked.bodyOf(Where);
    if (const Node &Call = Code[Where.At]; Call.is(NodeKind::Call))
      for (uint32_t I = 0; I < Code.arguments(Call).size(); ++I)
        if (const Node &Value = Code[Code.origin(Code.argument(Call, I))];
            Value.is(NodeKind::Function) && Value.A == Where.Target)
          return {Call.Name, I};
    return {Where.Slot, None};
  }

  /// Climbs out of the kind's own records, to whatever embeds them.
  std::optional<ObjectKey> keyOf(const Body &Code, FunctionId In,
                                 NodeId Id) const {
    const Node &N = Code[Code.origin(Id)];
    if (N.is(NodeKind::Local))
      return ObjectKey(In, N.A);
    if (N.is(NodeKind::Global) ||
        (N.is(NodeKind::Member) && !isOwnField(N.Name)))
      return ObjectKey(None, N.Name);
    if (N.isPlace() || N.is(NodeKind::AddressOf))
      return keyOf(Code, In, N.A);
    return std::nullopt;
  }

  bool isOwnField(Symbol Field) const {
    std::string_view Name = Linked.Symbols[Field];
    return Records.contains(
        Linked.Symbols.find(Name.substr(0, Name.find('.'))));
  }

  std::optional<ObjectKey> objectPassed(FunctionId In, NodeId Call) const {
    const Body &Code = Linked.Bodies[In];
    for (NodeId Argument : Code.arguments(Code[Call]))
      if (Records.contains(Code[Argument].Type))
        return keyOf(Code, In, Argument);
    return std::nullopt;
  }

  /// A local may point to one of several.
  std::set<ObjectKey> objectsQueued(const CallSite &Site) const {
    std::optional<ObjectKey> Key = objectPassed(Site.Caller, Site.At);
    if (!Key)
      return {};
    std::set<ObjectKey> All = {*Key};
    const Body &Code = Linked.Bodies[Site.Caller];
    for (const Node &N : Code.Nodes)
      if (Key->first != None && N.is(NodeKind::Assign) &&
          Code[N.A].is(NodeKind::Local) && Code[N.A].A == Key->second)
        if (std::optional<ObjectKey> Other = keyOf(Code, Site.Caller, N.B))
          All.insert(*Other);
    return All;
  }

  std::optional<ObjectKey> objectOf(const Install &Where) const {
    const Body &Code = Linked.bodyOf(Where);
    if (Code[Where.At].is(NodeKind::Assign))
      return keyOf(Code, Where.Installer, Code[Where.At].A);
    if (Code[Where.At].is(NodeKind::Call))
      return objectPassed(Where.Installer, Where.At);
    return std::nullopt;
  }

  const Program &Linked;
  Table<PointerArgument> Passed;
  bool MustBeQueued;
  llvm::DenseSet<Symbol> Records, Queuers;
};

} // namespace

void addDeferredCalls(const Program &Linked, KernelModel &Model,
                      PointerFacts &Found) {
  std::vector<PointerArgument> Passed = pointerArguments(Linked);
  for (const model::Deferred &Entry : Model.Deferred) {
    DeferredKind Kind(Linked, Model, Entry, Passed);
    for (const std::string &Name : Entry.Slots) {
      auto Callbacks = Found.InstallsByField.find(Linked.Symbols.find(Name));
      if (Callbacks == Found.InstallsByField.end())
        Model.noteUnmatched(Entry, Name);
      else
        Kind.addSites(Callbacks->first, Callbacks->second, Found);
    }
  }
}

} // namespace kreach
