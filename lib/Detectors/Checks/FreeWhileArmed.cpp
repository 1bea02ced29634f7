// An object is freed whose timer or work is armed somewhere, and neither the
// function, its near callers nor their near callees cancel it and wait. That is
// reported if nothing ever cancels it, or if another free of such an object
// does: otherwise an earlier step of teardown usually has.
//
// Left out: frees by the handler itself or of an object that was only just
// allocated, and work that another directory arms, which is that layer's to
// stop.
#include "Detector.h"
#include "kreach/Support/Text.h"

namespace kreach::detectors {
namespace {

constexpr unsigned NearCalls = 3;

/// The record Key has a timer or work that is armed.
struct WorkField {
  Symbol Key, Field, ArmedBy;
  CodeLine Armed;

  void renumber(const Renumbering &To) { To(Key, Field, ArmedBy, Armed); }
};

/// The function Key cancels a field's work or handles it, or is a near caller
/// of one that cancels it. The field 0 stands for all: it drains a queue.
struct WorkUser {
  enum Role : uint32_t { Cancels, CallsCanceller, Handles };
  Symbol Key, File, Field;
  Role Is;

  void renumber(const Renumbering &To) { To(Key, File, Field); }
};

/// The record and its field that a call arms or cancels; else zeroes.
std::pair<Symbol, Symbol> workOf(const KernelApi &Api, const Body &Code,
                                 const Node &Call) {
  NodeId Place = addressed(
             Code, Code.origin(Code.argument(Call, Api[Call.Name].Work))),
         Owner = pointerTo(Code, Place);
  if (Owner == None || !Code[Place].is(NodeKind::Member) || !Code[Owner].Type)
    return {};
  while (!Code[Place].has(Node::Arrow) &&
         Code[Code[Place].A].is(NodeKind::Member))
    Place = Code[Place].A;
  return {Code[Owner].Type, Code[Place].Name};
}

/// True if the function allocates such a record, or drops the last reference to
/// one: armed work then holds a reference of its own.
bool ownsLifetime(const ProgramFlow &Flow, const Body &Code, Symbol Type) {
  return llvm::any_of(Code.Nodes, [&](const Node &At) {
    if (At.is(NodeKind::Assign) && Code[At.A].Type == Type && !Code[At.A].Macro)
      return isFresh(Flow, Code, At.B);
    return At.is(NodeKind::Call) && Flow.Api[At.Name].ByCounter &&
           Flow.Api[At.Name].Drops == Drop::Put;
  });
}

/// A node's type does not tell `struct x **` from `struct x *`; its uses do.
bool isPointerArray(const ProgramFlow &Flow, FunctionId Id, NodeId Object) {
  const Node &Freed = Flow.body(Id)[Flow.body(Id).origin(Object)];
  Range InFile = Flow.Calls.functionsIn(Flow.Calls.file(Id));
  for (FunctionId Other = InFile.First; Other < InFile.end(); ++Other)
    for (const Body &Code = Flow.body(Other); const Node &At : Code.Nodes)
      if (At.is(NodeKind::Index) && At.Form == Shape::Pointer &&
          (Freed.is(NodeKind::Member)
               ? Code[Code.origin(At.A)].Name == Freed.Name
               : Other == Id && pathOf(Code, At.A) == pathOf(Code, Object)))
        return true;
  return false;
}

/// Calls \p Visit with each free in a function of a record that has work, and
/// with the least role that the function or a near caller has for that work.
void forEachFree(const ProgramFacts &Program, FunctionId Id, const char *Survey,
                 llvm::function_ref<void(const Release &, const WorkField &,
                                         std::optional<WorkUser::Role>)>
                     Visit) {
  const ProgramFlow &Flow = Program.Flow;
  const Body &Code = Flow.body(Id);
  for (const Release &Gone : Flow[Id].Releases) {
    std::span Fields =
        Program.Survey.find<WorkField>(Survey, Code[Gone.Object].Type);
    uint32_t Root = rootLocal(Code, Gone.Object);
    if (Fields.empty() || Flow.Api[Code[Gone.Call].Name].Drops != Drop::Free ||
        isPointerArray(Flow, Id, Gone.Object) ||
        (Root != None && isFresh(Flow, Code, Code.Locals[Root].Definition)))
      continue;
    std::vector<WorkUser> Users;
    bool IsOwned = false;
    for (FunctionId Near : Flow.callersWithin(Id, NearCalls, Flow.AnyCall)) {
      const Body &Other = Flow.body(Near);
      IsOwned |= ownsLifetime(Flow, Other, Fields[0].Key);
      // What a function cancels itself is read from its body, which may be new.
      for (const Node &At : Other.Nodes)
        if (At.is(NodeKind::Call) && Flow.Api[At.Name].Arms == Arming::Cancel)
          if (Symbol Field = workOf(Flow.Api, Other, At).second)
            Users.push_back({.Field = Field});
      for (const WorkUser &One :
           Program.Survey.find<WorkUser>("work.users", Other.Name))
        if (One.File == Other.File)
          Users.push_back(One);
    }
    if (IsOwned || std::ranges::count(Users, 0U, &WorkUser::Field))
      continue;
    std::ranges::sort(Users, {}, &WorkUser::Is);
    for (const WorkField &Work : Fields) {
      auto User = std::ranges::find(Users, Work.Field, &WorkUser::Field);
      Visit(Gone, Work,
            User == Users.end() ? std::nullopt : std::optional(User->Is));
    }
  }
}

struct WorkCall {
  WorkField Work;
  SiteId Site;
  uint32_t Does;

  void renumber(const Renumbering &To) {
    To(Work);
    To.site(Site);
  }
};

void findWorkCalls(const ProgramFlow &Flow, FunctionId Id,
                   std::vector<WorkCall> &To) {
  const Body &Code = Flow.body(Id);
  for (const CallSite &Site : Flow.Calls.sitesIn(Id)) {
    const Node &Call = Code[Site.At];
    Arming Does =
        Call.is(NodeKind::Call) ? Flow.Api[Call.Name].Arms : Arming::No;
    auto [Record, Field] = Does == Arming::Arm || Does == Arming::Cancel
                               ? workOf(Flow.Api, Code, Call)
                               : std::pair<Symbol, Symbol>();
    if (Field || Does == Arming::Drain)
      To.push_back({{Record, Field, Call.Macro ? Call.Macro : Call.Name,
                     CodeLine::of(Code, Call.Line)},
                    Flow.Calls.Sites.indexOf(Site),
                    uint32_t(Does)});
  }
}

void surveyWork(ProgramFacts &Program) {
  const ProgramFlow &Flow = Program.Flow;
  std::vector<WorkField> Fields;
  std::vector<WorkUser> Users;
  std::set<Symbol> Armed, Excused;
  auto AddUser = [&](FunctionId Id, Symbol Field, WorkUser::Role Is) {
    Users.push_back({Flow.Calls[Id].Name, Flow.Calls[Id].File, Field, Is});
  };
  auto Calls =
      Flow.gather<WorkCall>("work.calls", [&](FunctionId Id, auto &To) {
        findWorkCalls(Flow, Id, To);
      });
  for (const auto &[Work, Id, Does] : Calls.Rows) {
    const CallSite &Site = Flow.Calls.Sites[Id];
    if (Arming(Does) == Arming::Drain) {
      for (FunctionId Near : Flow.callersWithin(Site.Caller, NearCalls))
        AddUser(Near, 0, WorkUser::Cancels);
    } else if (Arming(Does) == Arming::Cancel) {
      Excused.insert(Work.Field);
      for (FunctionId Near :
           Flow.callersWithin(Site.Caller, NearCalls, Flow.AnyCall))
        if (Near != Site.Caller)
          AddUser(Near, Work.Field, WorkUser::CallsCanceller);
    } else if (Site.Kind == CallKind::Deferred) {
      for (FunctionId Handler : Flow.Calls.calleesOf(Site))
        AddUser(Handler, Work.Field, WorkUser::Handles);
    } else if (Armed.insert(Work.Field).second) {
      Fields.push_back(Work);
    }
  }
  Program.Survey.add("work.users", Users);
  Program.Survey.add("work.armed", Fields);
  auto Cancelled =
      Flow.gather<Symbol>("work.cancelled", [&](FunctionId Id, auto &To) {
        forEachFree(Program, Id, "work.armed",
                    [&](auto &, const WorkField &Work, auto Role) {
                      if (Role && Role != WorkUser::Handles)
                        To.push_back(Work.Field);
                    });
      });
  for (Symbol Field : Cancelled.Rows)
    Excused.erase(Field);
  std::erase_if(Fields, [&](const WorkField &One) {
    return Excused.contains(One.Field);
  });
  Program.Survey.add("work.fields", Fields);
}

void checkFrees(FunctionCheck &In) {
  forEachFree(
      In.Program, In.Id, "work.fields",
      [&](const Release &Gone, const WorkField &Work, auto Role) {
        if (Role || directoryOf(In.text(Work.Armed.File)) !=
                        directoryOf(In.text(In.Code.File)))
          return;
        uint32_t Line = In.Code[Gone.Call].Line;
        Finding &Found = In.report(
            "free-while-armed", Line,

            "{}, and nothing within {} calls cancels {} and waits for it",
            In.describe(Gone), NearCalls, In.text(Work.Field));
        In.stepElsewhere(Work.Armed,
                         fmt::format("{} arms {}", In.text(Work.ArmedBy),
                                     In.text(Work.Field)));
        Found.step(Line, In.describe(Gone));
      });
}

} // namespace

const Detector FreeWhileArmed{
    {{"free-while-armed", "lifetime",
      "an object is freed and nothing near cancels its timer or work", 3, 10}},
    checkFrees,
    surveyWork};

} // namespace kreach::detectors
