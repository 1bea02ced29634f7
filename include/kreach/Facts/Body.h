// A function or an initialiser in a small form that knows nothing of Clang or
// of the kernel: blocks of nodes, in the order that they are evaluated.
//
// Operands come before their users. `&&`, `||` and `?:` are branches, with a
// temporary local where their value is used. Constants are folded, the code
// that they make dead is left out, and so are casts that change no value.
// Cleanup attributes are calls, and an initialiser list is a run of Assigns.
#pragma once

#include "kreach/Support/Symbols.h"

namespace kreach {

using NodeId = uint32_t;

enum class NodeKind : uint8_t {
  Opaque,   ///< A value that is not modelled.
  Constant, ///< value(); Name is how it was spelled, unless as a bare number.
  String,   ///< Name is the text.
  /// The address of Name. Once linked, A is its FunctionId or None. B is a
  /// Symbol: the macros that annotate its declaration, with "#N" for the Nth
  /// parameter, as in "__must_check __acquires(#0)".
  Function,

  // Places. One that is an operand with the Read flag stands for its value; an
  // array without the flag stands for its address.
  Local,  ///< A indexes Body::Locals.
  Global, ///< Name; "f.x" for a static in f. Once linked, A is its GlobalId.
  Member, ///< Field Name ("sock.sk_state") of A, a pointer if Arrow is set.
  Index,  ///< A[B].
  Deref,  ///< *A.

  AddressOf, ///< &A.
  Container, ///< The record whose field Name is at A: container_of.
  Cast,      ///< A, narrowed, made unsigned, or changed to or from a pointer.
  Not,
  Negate,
  Complement,

  // A op B.
  Add,
  Subtract,
  Multiply,
  Divide,
  Remainder,
  ShiftLeft,
  ShiftRight,
  And,
  Or,
  Xor,
  Less,
  Greater,
  LessEqual,
  GreaterEqual,
  Equal,
  NotEqual,

  Assign, ///< Place A = B. `x += y` is Assign(x, Add(x, y)), with one node x.
  Call,   ///< Calls A with arguments(). Name is the callee's, if direct.
  Asm,    ///< Reads arguments(); its outputs are Assigns from this node.
  Return, ///< A, or None.
};

/// The class of a node's C type.
enum class Shape : uint8_t {
  Void,
  Signed,
  Unsigned,
  Pointer,
  UserPointer,     ///< Declared or cast with __user.
  FunctionPointer, ///< Type is its signature.
  FunctionTable,   ///< An array of, or a pointer to, function pointers.
  Record,
  Array,
};

struct Node {
  enum Flag : uint8_t {
    Read = 1,
    Written = 2,
    Marked = 4,   ///< A volatile access: READ_ONCE and its kin.
    Arrow = 8,    ///< On a Member.
    Initial = 16, ///< An Assign, or its place, that is part of an initialiser.
    SizeOf = 32,  ///< A Constant that is a sizeof; Type names the record.
    Cleanup = 64, ///< A Call made by a cleanup attribute.
  };

  NodeKind Kind = NodeKind::Opaque;
  Shape Form = Shape::Void;
  /// The width of an integer, a bit-field or a pointer.
  uint8_t Bits = 0;
  uint8_t Flags = 0;
  uint32_t Line = 0;
  uint32_t A = None, B = None;
  Symbol Name = 0;
  /// The record that this is, points to or is an array of; or a signature.
  Symbol Type = 0;
  /// The macro, as written in the function, whose expansion made this node.
  /// What the function itself spells in that macro's arguments has none.
  Symbol Macro = 0;

  bool is(NodeKind Other) const { return Kind == Other; }
  bool has(Flag Which) const { return Flags & Which; }
  bool isPlace() const {
    return Kind >= NodeKind::Local && Kind <= NodeKind::Deref;
  }
  bool isBinary() const {
    return Kind >= NodeKind::Add && Kind <= NodeKind::NotEqual;
  }
  bool isComparison() const {
    return Kind >= NodeKind::Less && Kind <= NodeKind::NotEqual;
  }
  bool isInteger() const {
    return Form == Shape::Signed || Form == Shape::Unsigned;
  }
  int64_t value() const { return int64_t(uint64_t(B) << 32 | A); }
  /// The same, but an int's top bit is its sign even if it is unsigned. So an
  /// error code has one value in every type that it passes through.
  int64_t comparable() const { return Bits == 32 ? int32_t(value()) : value(); }
  /// The operands in A and B, or None. See Body::arguments for the rest.
  NodeId left() const {
    return Kind >= NodeKind::Member && Kind != NodeKind::Asm ? A : None;
  }
  NodeId right() const {
    return isBinary() || is(NodeKind::Index) || is(NodeKind::Assign) ? B : None;
  }
};

/// \p Value as an integer of that width and sign holds it.
int64_t wrapInteger(int64_t Value, unsigned Bits, bool IsSigned);

/// A binary operator on two operands of one type; empty if that is undefined.
std::optional<int64_t> foldBinary(NodeKind Operator, int64_t Left,
                                  int64_t Right, bool IsSigned);

struct Local {
  /// Empty for a temporary.
  Symbol Name = 0;
  Symbol Type = 0;
  uint32_t Line = 0;
  /// In bytes; 0 if it has no fixed size.
  uint32_t Size = 0;
  /// The value of its only Assign, unless it is a parameter or has its address
  /// taken.
  NodeId Definition = None;
  Shape Form = Shape::Void;
  uint8_t Bits = 0;
  bool AddressTaken = false;
  bool Assigned = false;
};

struct Successor {
  uint32_t Block = None;
  /// For a case, its Constants; they differ in `case 1 ... 5`.
  NodeId Low = None, High = None;
};

struct Block {
  enum class Exit : uint32_t {
    Jump,   ///< To any successor; with none, it returns or never does.
    Branch, ///< To the first successor if Condition is not zero, else the
            ///< second.
    Switch, ///< On Condition; the last successor is the default.
  };
  Range Nodes, Successors;
  NodeId Condition = None;
  Exit How = Exit::Jump;
};

/// A macro that a body names, and where it is defined.
struct MacroUse {
  Symbol Name = 0, File = 0;
  uint32_t Line = 0, EndLine = 0;
};

/// Lines that run only `if (IS_ENABLED(CONFIG_Option))`, live or dead.
struct OptionRange {
  Symbol Option = 0;
  uint32_t Line = 0, EndLine = 0;
};

/// What is known of a function or a global apart from its code.
struct Definition {
  enum Flag : uint32_t {
    Variable = 1,
    Static = 2,
    Inline = 4,
    Weak = 8,
    /// An inline or static variable of a header: one thing in every includer.
    Shared = 16,
    AlwaysInline = 32,
    NoInline = 64,
    Const = 128,
  };

  Symbol Name = 0, File = 0;
  /// The first line of the definition, that of its name, and the last.
  uint32_t BeginLine = 0, Line = 0, EndLine = 0;
  uint32_t Flags = 0;
  Symbol Section = 0;
  /// A function's signature, or a variable's record.
  Symbol Type = 0;
  uint32_t Parameters = 0;

  bool has(Flag Which) const { return Flags & Which; }
};

struct Body : Definition {
  /// The parameters come first.
  std::vector<Local> Locals;
  std::vector<Node> Nodes;
  /// Block 0 is the entry. Blocks follow the source, and each can be reached.
  std::vector<Block> Blocks;
  std::vector<Successor> Successors;
  /// Argument lists, each after its length.
  std::vector<NodeId> Arguments;
  /// Empty if Shared.
  std::vector<MacroUse> Macros;
  std::vector<OptionRange> Options;

  const Node &operator[](NodeId Id) const { return Nodes[Id]; }
  NodeId idOf(const Node &Of) const { return &Of - Nodes.data(); }
  Table<Node> nodes(const Block &Of) const { return Table(Nodes)[Of.Nodes]; }
  Table<Successor> successors(const Block &Of) const {
    return Table(Successors)[Of.Successors];
  }
  Table<NodeId> arguments(const Node &Call) const {
    return Table(Arguments)[Range{Call.B + 1, Arguments[Call.B]}];
  }
  /// None if the call has no such argument.
  NodeId argument(const Node &Call, uint32_t Position) const {
    return Position < Arguments[Call.B] ? Arguments[Call.B + 1 + Position]
                                        : None;
  }
  uint32_t blockOf(NodeId Id) const;

  /// Looks through casts, assignments and locals that have a Definition.
  NodeId origin(NodeId Id) const;
  /// The position of the never-assigned parameter that \p Id is, or None.
  uint32_t parameterOf(NodeId Id) const;
};

/// C-like text for a node, such as "sk->sk_prot->close".
std::string spell(const Body &Code, NodeId Id, const SymbolPool &Symbols);

/// Equal for bodies that differ only in position and spelling.
uint64_t hashMeaning(const Body &Code, const SymbolPool &Symbols);

} // namespace kreach
