#include "TableReader.h"
#include "kreach/Graph/Scan.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/StringExtras.h>

namespace kreach {
namespace {

/// The struct that a place is a field of; an array element is its own.
NodeId structAround(const Body &Code, NodeId Place) {
  return Code[Place].is(NodeKind::Member) ? Code[Place].A : Place;
}

std::vector<std::string> alternatives(llvm::StringRef Text) {
  std::vector<std::string> Parts;
  for (llvm::StringRef Part : llvm::split(Text, '|'))
    Parts.push_back(Part.str());
  return Parts;
}

/// A constant, or all the bits that `mode |= 0444` and its like may set.
std::optional<int64_t> bitsOf(const Body &Code, NodeId Value) {
  auto ConstantIn = [&](NodeId Id) {
    const Node &N = Code[Id].is(NodeKind::Or) ? Code[Code[Id].B] : Code[Id];
    return N.is(NodeKind::Constant) ? std::optional(N.value()) : std::nullopt;
  };
  const Node &Variable = Code[Value];
  if (!Variable.is(NodeKind::Local) || Variable.A < Code.Parameters)
    return ConstantIn(Value);
  std::optional<int64_t> All;
  for (const Node &N : Code.Nodes)
    if (N.is(NodeKind::Assign) && Code[N.A].is(NodeKind::Local) &&
        Code[N.A].A == Variable.A) {
      if (!ConstantIn(N.B))
        return std::nullopt;
      All = All.value_or(0) | *ConstantIn(N.B);
    }
  return All;
}

} // namespace

GlobalId globalAddressed(const Body &Code, NodeId Value) {
  const Node *N = &Code[Code.origin(Value)];
  if (N->is(NodeKind::AddressOf))
    N = &Code[N->A];
  while ((N->is(NodeKind::Member) || N->is(NodeKind::Index)) &&
         !N->has(Node::Read))
    N = &Code[N->A];
  return N->is(NodeKind::Global) && !N->has(Node::Read) ? N->A : None;
}

TableReader::TableReader(RoutePool &Pool)
    : Pool(Pool), Mentions(Pool.Linked.Initialisers.size()) {
  auto IsKept = [&](const Body &Code) {
    return !Code.has(Definition::Variable) ||
           !Pool.text(Code.Section).starts_with(".discard");
  };
  auto MayMention = [&](const Body &Code, const Node &N) {
    auto IsAddress = [&](NodeId Id) {
      return globalAddressed(Code, Id) != None;
    };
    if (N.is(NodeKind::Call) && N.Name)
      return llvm::any_of(Code.arguments(N), IsAddress) && IsKept(Code);
    return N.is(NodeKind::Assign) && Code[N.A].is(NodeKind::Member) &&
           IsAddress(N.B) && IsKept(Code);
  };
  forEachNodeWhere(Pool.Linked, allCode(Pool.Linked), MayMention,
                   [&](const Body &Code, const Node &N, CodeId Id) {
                     noteMentions(Code, N, Pool.Linked.globalOfCode(Id));
                   });
  for (auto [Id, Code] : llvm::enumerate(Pool.Linked.Initialisers)) {
    if (Code.Nodes.empty() || !IsKept(Code))
      continue;
    if (Code[0].is(NodeKind::Global) && Code[0].Form == Shape::Record)
      Structs[{Pool.text(Code.Type), directoryOf(Pool.text(Code.File))}]
          .push_back({&Code, 0, GlobalId(Id)});
  }
}

void TableReader::noteMentions(const Body &Code, const Node &N,
                               GlobalId Initialised) {
  auto Note = [&](NodeId Value, NodeId At, Symbol Slot) {
    GlobalId Of = globalAddressed(Code, Value);
    if (Of == None)
      return;
    Mentions[Of].push_back({{&Code, At, Initialised}, Slot, Of});
    BySlot[Slot].push_back(Mentions[Of].back());
  };
  if (N.is(NodeKind::Assign))
    Note(N.B, Code[N.A].A, Code[N.A].Name);
  else
    for (NodeId Argument : Code.arguments(N))
      Note(Argument, Code.idOf(N), N.Name);
}

TableRow TableReader::of(const Install &Where) const {
  const Body &Code = Pool.Linked.bodyOf(Where);
  const Node &User = Code[Where.At];
  return {&Code,
          User.is(NodeKind::Assign) ? structAround(Code, User.A) : Where.At,
          Where.Holder};
}

const std::vector<Mention> &TableReader::mentionsThrough(Symbol Slot) const {
  static const std::vector<Mention> Empty;
  auto Found = BySlot.find(Slot);
  return Found == BySlot.end() ? Empty : Found->second;
}

NodeId TableReader::find(const TableRow &In, std::string_view Path) const {
  const Body &Code = *In.Code;
  const Node &Base = Code[In.At];
  if (unsigned Position = 0; Path.starts_with('#'))
    return Base.is(NodeKind::Call) && llvm::to_integer(Path.substr(1), Position)
               ? Code.argument(Base, Position)
               : None;
  if (Path == "[]")
    return Base.is(NodeKind::Index) ? Base.B : None;
  if (Path.starts_with("../"))
    return Base.is(NodeKind::Index) || Base.is(NodeKind::Member)
               ? find({In.Code,
                       structAround(Code,
                                    Base.is(NodeKind::Index) ? Base.A : In.At)},
                      Path.substr(3))
               : None;
  if (!Base.isPlace())
    return None;

  Pool.pin(Code);
  // An initialiser has one node for its struct; separate statements each have
  // their own.
  bool IsInitialiser =
      Code.has(Definition::Variable) || Base.has(Node::Initial);
  std::string Spelling = IsInitialiser ? "" : spell(Code, In.At, Pool.Symbols);
  for (NodeId Id = IsInitialiser ? In.At + 1 : 0; Id < Code.Nodes.size();
       ++Id) {
    const Node &N = Code[Id];
    if (IsInitialiser && Base.is(NodeKind::Index) && N.is(NodeKind::Index) &&
        N.A == Base.A)
      break;
    if (!N.is(NodeKind::Assign))
      continue;
    llvm::StringRef Rest = Path;
    NodeId Place = N.A;
    for (; Code[Place].is(NodeKind::Member) && !Rest.empty();
         Place = Code[Place].A)
      if (llvm::StringRef Last = memberOf(Rest);
          Last == llvm::StringRef(memberOf(Pool.text(Code[Place].Name))))
        Rest = Rest.drop_back(Last.size()).rtrim('.');
      else
        break;
    if (Rest.empty() &&
        (Place == In.At ||
         (!IsInitialiser && spell(Code, Place, Pool.Symbols) == Spelling)))
      return N.B;
  }
  return None;
}

std::optional<int64_t> TableReader::number(const TableRow &In,
                                           std::string_view Path) const {
  NodeId Value = In.Code->origin(find(In, Path));
  if (Value == None)
    return 0;
  if (!(*In.Code)[Value].is(NodeKind::Constant))
    Pool.pin(*In.Code);
  return bitsOf(*In.Code, Value);
}

std::vector<TableRow> TableReader::select(const TableRow &In,
                                          std::string_view &Path) const {
  char Sign = Path.empty() ? 0 : Path[0];
  if (Sign != '^' && Sign != '=' && Sign != '~')
    return {In};
  Path.remove_prefix(1);
  std::vector<TableRow> Found;
  if (Sign == '^') {
    if (In.Holder != None)
      for (const Mention &Use : Mentions[In.Holder])
        if (!(*Use.In.Code)[Use.In.At].is(NodeKind::Call))
          Found.push_back(Use.In);
    return Found;
  }
  std::string_view Record = Path.substr(0, Path.find('.'));
  Path.remove_prefix(std::min(Record.size() + 1, Path.size()));
  auto Nearby = Structs.find({Record, directoryOf(Pool.text(In.Code->File))});
  if (Nearby == Structs.end())
    return {};
  llvm::copy_if(
      Nearby->second, std::back_inserter(Found),
      [&](const TableRow &One) { return One.Code->File == In.Code->File; });
  // The top of a subsystem, such as fs/, is shared by all.
  if (Found.empty() && Sign == '~' &&
      llvm::is_contained(Nearby->first.second, '/'))
    Found = Nearby->second;
  // fs/ext4 also defines ext2_fs_type; it goes by its own name.
  llvm::StringRef Own =
      llvm::StringRef(Nearby->first.second).rsplit('/').second;
  std::ranges::stable_partition(Found, [&](const TableRow &One) {
    return Pool.text(One.Code->Name).starts_with(Own);
  });
  return Found;
}

std::string TableReader::textAt(const TableRow &In,
                                std::string_view Path) const {
  NodeId Value = In.Code->origin(find(In, Path));
  if (Value == None)
    return "";
  const Node &N = (*In.Code)[Value];
  return N.is(NodeKind::Constant) ? constantName(N, Pool.Symbols)
         : N.is(NodeKind::String) || N.is(NodeKind::Function)
             ? std::string(Pool.text(N.Name))
             : "";
}

std::string TableReader::expand(
    const TableRow &In, std::string_view Pattern,
    const std::map<std::string_view, std::string_view> &Words) const {
  std::string Text;
  for (llvm::StringRef Rest = Pattern; !Rest.empty();) {
    auto [Before, After] = Rest.split('{');
    Text += Before;
    if (After.empty())
      break;
    std::string Value;
    for (llvm::StringRef Choice : llvm::split(After.split('}').first, '|')) {
      std::string_view Path = Choice;
      if (auto Word = Words.find(Path); Word != Words.end())
        Value = Word->second;
      else if (std::vector<TableRow> Found = select(In, Path); !Found.empty())
        Value = textAt(Found[0], Path);
      if (!Value.empty())
        break;
    }
    if (Value.empty())
      return "";
    Text += Value;
    Rest = After.split('}').second;
  }
  return Text;
}

bool TableReader::holds(const TableRow &In, const model::Rule &Rule,
                        std::string_view Condition) const {
  auto [Subject, Predicate] = llvm::StringRef(Condition).split(' ');
  auto [Verb, Operand] = Predicate.split(' ');
  if (Operand.empty() ||
      !llvm::is_contained(
          {"has", "lacks", "is", "is_not", "passed_to", "not_passed_to"}, Verb))
    Rule.reject(fmt::format(
        "\"{}\" must be PATH has|lacks|is|is_not|passed_to|not_passed_to VALUE",
        Condition));
  std::string_view Path = Subject;
  std::vector<TableRow> Found = select(In, Path);
  return !Found.empty() && llvm::all_of(Found, [&](const TableRow &One) {
    if (Verb == "is" && Operand == "set")
      return find(One, Path) != None;
    if (Verb.ends_with("passed_to"))
      return One.Holder != None &&
             (Verb == "passed_to") ==
                 llvm::any_of(Mentions[One.Holder], [&](const Mention &Use) {
                   return matchesAny(alternatives(Operand),
                                     Pool.text(Use.Slot));
                 });
    if (Verb == "is" || Verb == "is_not") {
      std::string Text = textAt(One, Path);
      if (Operand == "null")
        return (number(One, Path) == 0) == (Verb == "is");
      return matchesAny(alternatives(Operand), Text.empty() ? "0" : Text) ==
             (Verb == "is");
    }
    std::optional<int64_t> Flags = number(One, Path),
                           Flag = Pool.constant(Operand);
    if (int64_t Bits = 0; llvm::to_integer(Operand, Bits))
      Flag = Bits;
    return Flags && Flag && bool(*Flags & *Flag) == (Verb == "has");
  });
}

} // namespace kreach
