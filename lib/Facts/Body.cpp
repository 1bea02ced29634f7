#include "kreach/Facts/Body.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <array>

namespace kreach {

int64_t wrapInteger(int64_t Value, unsigned Bits, bool IsSigned) {
  if (Bits == 0 || Bits >= 64)
    return Value;
  uint64_t Shifted = uint64_t(Value) << (64 - Bits);
  return IsSigned ? int64_t(Shifted) >> (64 - Bits)
                  : int64_t(Shifted >> (64 - Bits));
}

std::optional<int64_t> foldBinary(NodeKind Operator, int64_t Left,
                                  int64_t Right, bool IsSigned) {
  uint64_t L = Left, R = Right;
  bool Below = IsSigned ? Left < Right : L < R;
  switch (Operator) {
  case NodeKind::Add:
    return L + R;
  case NodeKind::Subtract:
    return L - R;
  case NodeKind::Multiply:
    return L * R;
  case NodeKind::Divide:
  case NodeKind::Remainder:
    if (R == 0 || (IsSigned && Left == INT64_MIN && Right == -1))
      return std::nullopt;
    if (Operator == NodeKind::Divide)
      return IsSigned ? Left / Right : L / R;
    return IsSigned ? Left % Right : L % R;
  case NodeKind::ShiftLeft:
  case NodeKind::ShiftRight:
    if (R >= 64)
      return std::nullopt;
    if (Operator == NodeKind::ShiftLeft)
      return L << R;
    return IsSigned ? Left >> R : L >> R;
  case NodeKind::And:
    return L & R;
  case NodeKind::Or:
    return L | R;
  case NodeKind::Xor:
    return L ^ R;
  case NodeKind::Less:
    return Below;
  case NodeKind::Greater:
    return !Below && L != R;
  case NodeKind::LessEqual:
    return Below || L == R;
  case NodeKind::GreaterEqual:
    return !Below;
  case NodeKind::Equal:
    return L == R;
  case NodeKind::NotEqual:
    return L != R;
  default:
    return std::nullopt;
  }
}

uint32_t Body::blockOf(NodeId Id) const {
  return std::ranges::partition_point(
             Blocks, [&](const Block &B) { return B.Nodes.end() <= Id; }) -
         Blocks.begin();
}

NodeId Body::origin(NodeId Id) const {
  // Only backwards, so `int x = x` and loops end.
  while (Id != None) {
    const Node &N = Nodes[Id];
    NodeId Next = N.is(NodeKind::Cast)     ? N.A
                  : N.is(NodeKind::Assign) ? N.B
                  : N.is(NodeKind::Local) && N.has(Node::Read)
                      ? Locals[N.A].Definition
                      : None;
    if (Next >= Id)
      break;
    Id = Next;
  }
  return Id;
}

uint32_t Body::parameterOf(NodeId Id) const {
  if (Id == None)
    return None;
  const Node &N = Nodes[origin(Id)];
  bool IsParameter = N.is(NodeKind::Local) && N.A < Parameters;
  return IsParameter && !Locals[N.A].Assigned ? N.A : None;
}

namespace {

class Speller {
public:
  Speller(const Body &Code, const SymbolPool &Symbols)
      : Code(Code), Symbols(Symbols) {}

  std::string spell(NodeId Id) {
    if (Id == None || --Budget < 0)
      return Id == None ? "" : "...";
    const Node &N = Code[Id];
    std::string_view Name = Symbols[N.Name];
    switch (N.Kind) {
    case NodeKind::Constant:
      return Name.empty() ? std::to_string(N.value()) : std::string(Name);
    case NodeKind::String:
      return fmt::format("\"{}\"", Name.substr(0, 24));
    case NodeKind::Function:
    case NodeKind::Global:
      return std::string(afterDot(Name));
    case NodeKind::Local:
      return local(Id);
    case NodeKind::Member:
      return fmt::format("{}{}{}", nested(N.A), N.has(Node::Arrow) ? "->" : ".",
                         afterDot(Name));
    case NodeKind::Index:
      return fmt::format("{}[{}]", nested(N.A), spell(N.B));
    case NodeKind::Deref:
      return "*" + nested(N.A);
    case NodeKind::AddressOf:
      return "&" + nested(N.A);
    case NodeKind::Container:
      return fmt::format("container_of({})", spell(N.A));
    case NodeKind::Cast:
      return spell(N.A);
    case NodeKind::Not:
      return "!" + nested(N.A);
    case NodeKind::Negate:
      return "-" + nested(N.A);
    case NodeKind::Complement:
      return "~" + nested(N.A);
    case NodeKind::Assign:
      return fmt::format("{} = {}", spell(N.A), spell(N.B));
    case NodeKind::Call:
      return call(N);
    case NodeKind::Return:
      return "return " + spell(N.A);
    case NodeKind::Asm:
    case NodeKind::Opaque:
      return ofMacro(N);
    default:
      static constexpr std::array Operators = {"+",  "-",  "*",  "/", "%", "<<",
                                               ">>", "&",  "|",  "^", "<", ">",
                                               "<=", ">=", "==", "!="};
      return fmt::format("{} {} {}", nested(N.A),
                         Operators[size_t(N.Kind) - size_t(NodeKind::Add)],
                         nested(N.B));
    }
  }

private:
  static std::string_view afterDot(std::string_view Name) {
    return memberOf(Name);
  }

  std::string ofMacro(const Node &N) const {
    return N.Macro ? fmt::format("{}(...)", Symbols[N.Macro]) : "...";
  }

  /// A macro's own variables mean nothing to the reader.
  std::string local(NodeId Id) {
    const Node &N = Code[Id];
    const Local &Variable = Code.Locals[N.A];
    std::string_view Name = Symbols[Variable.Name];
    if (!Name.empty() && !(N.Macro && Name.starts_with('_')))
      return std::string(Name);
    return Variable.Definition < Id ? spell(Variable.Definition) : ofMacro(N);
  }

  std::string nested(NodeId Id) {
    bool Loose = Code[Id].isBinary() || Code[Id].is(NodeKind::Assign);
    return Loose ? "(" + spell(Id) + ")" : spell(Id);
  }

  std::string call(const Node &N) {
    std::string Callee = spell(N.A);
    std::vector<std::string> Arguments;
    for (NodeId Argument : Code.arguments(N))
      Arguments.push_back(spell(Argument));
    return fmt::format("{}({})", Callee, join(Arguments, ", "));
  }

  const Body &Code;
  const SymbolPool &Symbols;
  int Budget = 40;
};

} // namespace

std::string spell(const Body &Code, NodeId Id, const SymbolPool &Symbols) {
  return Speller(Code, Symbols).spell(Id);
}

uint64_t hashMeaning(const Body &Code, const SymbolPool &Symbols) {
  uint64_t Hash = hashBytes(Symbols[Code.Type]);
  auto Add = [&](uint64_t Value) { Hash = mixHash(Hash, Value); };
  for (const Node &N : Code.Nodes) {
    Add(uint64_t(N.Kind) << 24 | uint64_t(N.Form) << 16 | N.Bits << 8 |
        N.Flags);
    bool IsReference = N.is(NodeKind::Function) || N.is(NodeKind::Global);
    if (!IsReference)
      Add(N.value());
    if (!N.is(NodeKind::Constant))
      Add(hashBytes(Symbols[N.Name]));
  }
  for (const Local &Variable : Code.Locals)
    Add(uint64_t(Variable.Size) << 8 | uint64_t(Variable.Form));
  Add(hashBytes(bytesOf(Code.Blocks)));
  Add(hashBytes(bytesOf(Code.Successors)));
  Add(hashBytes(bytesOf(Code.Arguments)));
  return Hash;
}

} // namespace kreach
