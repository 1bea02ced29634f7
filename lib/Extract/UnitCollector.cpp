#include "UnitCollector.h"
#include "Lowering.h"
#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>

namespace kreach {
namespace {

class UnitCollector {
public:
  UnitCollector(clang::ASTContext &AST, const SourceLog &Log,
                const ParsedUnit &Parsed, const CollectorSettings &Settings,
                ItemKeys &Made, CollectedUnit &Out)
      : AST(AST), Log(Log), Parsed(Parsed), Settings(Settings), Made(Made),
        Out(Out), Words(AST, Log, Out.Symbols,
                        {Settings.Roots.Source, Settings.Roots.Build}) {}

  void run() {
    Candidates.reserve(Parsed.Bodies.size());
    for (uint32_t Inline : Parsed.Bodies)
      Candidates[Log.bodies()[Inline].Name] = {Log.bodies()[Inline].Function,
                                               Inline};
    for (const clang::DeclaratorDecl *Declared : Parsed.Declarations)
      collectOwn(*Declared);
    for (const Body &Own : Out.Unit.Bodies)
      needReferencesOf(Own);
    for (const Alias &Other : Out.Unit.Aliases)
      need(&AST.Idents.get(Out.Symbols[Other.Target]));
    while (!Pending.empty())
      collectShared(Pending.pop_back_val());
    collectRecords();
    collectSources();
    renumberUniqueNames();
    for (std::vector<uint64_t> *Keys : {&Out.Unit.Needs, &Out.Unit.Inputs}) {
      llvm::sort(*Keys);
      Keys->erase(llvm::unique(*Keys), Keys->end());
    }
  }

private:
  /// A shared definition, which is in the unit's facts only if it is used.
  struct Candidate {
    const clang::DeclaratorDecl *Defined = nullptr;
    /// Of SourceLog::bodies; None for a variable.
    uint32_t Tokens = None;
  };

  static bool isDefinition(const clang::DeclaratorDecl &Declared) {
    if (const clang::FunctionDecl *Function = Declared.getAsFunction())
      return Function->doesThisDeclarationHaveABody() && Function->getBody();
    const auto *Variable = llvm::dyn_cast<clang::VarDecl>(&Declared);
    if (!Variable)
      return false;
    const clang::VarDecl *Full = Variable->getDefinition();
    return Variable == (Full ? Full : Variable->getActingDefinition());
  }

  void collectOwn(const clang::DeclaratorDecl &Declared) {
    if (const auto *Other = Declared.getAttr<clang::AliasAttr>()) {
      if (Declared.getAsFunction() && !Other->isInherited())
        Out.Unit.Aliases.push_back(
            {Words.nameOf(Declared), Out.Symbols.intern(Other->getAliasee()),
             (Declared.isExternallyVisible() ? 0 : Definition::Static) |
                 (Declared.hasAttr<clang::WeakAttr>() ? Definition::Weak : 0)});
    } else if (isDefinition(Declared)) {
      if (!isShared(Declared, Log))
        Out.Unit.Bodies.push_back(Lowering::lower(Declared, Words));
      else if (!Declared.getAsFunction())
        Candidates[Declared.getIdentifier()] = {&Declared};
    }
  }

  /// __COUNTER__ moves on with each min() or READ_ONCE(), so an edit to one
  /// function would rename the variables that macros define after it.
  void renumberUniqueNames() {
    llvm::DenseMap<Symbol, Symbol> NewNames;
    for (const Body &Own : Out.Unit.Bodies)
      if (std::string_view Name = Out.Symbols[Own.Name];
          Own.has(Definition::Static) && Own.has(Definition::Variable) &&
          withoutCounter(Name) != Name)
        NewNames.try_emplace(
            Own.Name, Out.Symbols.intern(fmt::format(
                          "{}{}", withoutCounter(Name), NewNames.size())));
    for (Body &Own : Out.Unit.Bodies) {
      if (Symbol Name = NewNames.lookup(Own.Name))
        Own.Name = Name;
      for (Node &N : Own.Nodes)
        if (Symbol Name = N.is(NodeKind::Global) ? NewNames.lookup(N.Name) : 0)
          N.Name = Name;
    }
  }

  bool isNew(uint64_t Key) {
    return !Settings.Stored.contains(Key) && Packed.insert(Key).second;
  }

  uint64_t store(Body Item) {
    uint64_t Key = keyOf(Item, Out.Symbols);
    if (isNew(Key)) {
      Out.Pack.Keys.push_back(Key);
      Out.Pack.Bodies.push_back(std::move(Item));
    }
    return Key;
  }

  uint64_t store(Record Layout) {
    uint64_t Key = keyOf(Layout, Out.Symbols);
    if (isNew(Key)) {
      Out.Pack.Keys.push_back(Key);
      Out.Pack.Records.push_back(std::move(Layout));
    }
    return Key;
  }

  void need(const clang::IdentifierInfo *Name) {
    if (auto Found = Candidates.find(Name); Found != Candidates.end()) {
      Pending.push_back(Found->second);
      Candidates.erase(Found);
    }
  }

  void needReferencesOf(const Body &User) {
    for (const Node &N : User.Nodes)
      if (N.is(NodeKind::Function) || N.is(NodeKind::Global))
        need(&AST.Idents.get(Out.Symbols[N.Name]));
  }

  void collectShared(const Candidate &Used) {
    if (Used.Tokens == None) {
      Body Variable = Lowering::lower(*Used.Defined, Words);
      needReferencesOf(Variable);
      Out.Unit.Needs.push_back(store(std::move(Variable)));
      return;
    }
    const BodyTokens &Tokens = Log.bodies()[Used.Tokens];
    for (const clang::IdentifierInfo *Name : Log.identifiers(Tokens))
      need(Name);
    if (Parsed.DifferingBodies.contains(Used.Tokens))
      Out.Conflict = Tokens.Name->getName().str() + " expands differently here";
    else if (Used.Defined->getBody())
      needOnce(*Used.Defined,
               [&] { return store(Lowering::lower(*Used.Defined, Words)); });
  }

  void needOnce(const clang::Decl &Shared,
                llvm::function_ref<uint64_t()> Make) {
    uint64_t &Key = Made[&Shared];
    Key = Key ? Key : Make();
    Out.Unit.Needs.push_back(Key);
  }

  void collectRecords() {
    for (const clang::RecordDecl *Opened : Words.OpenedRecords)
      if (!Parsed.includes(Log.sourceOf(Opened->getLocation())))
        Out.Conflict = "a record is used without its header";
    for (const clang::RecordDecl *Used : Words.UsedRecords) {
      const clang::RecordDecl *Defined = Used->getDefinition();
      while (Defined && Defined->isAnonymousStructOrUnion())
        Defined =
            llvm::dyn_cast<clang::RecordDecl>(Defined->getLexicalDeclContext());
      if (!Defined || Defined->isInvalidDecl() ||
          !Parsed.includes(Log.sourceOf(Defined->getLocation())))
        continue;
      needOnce(*Defined, [&] { return store(Words.layoutOf(*Defined)); });
    }
  }

  void addInput(const SourceFile &Stored, uint64_t Key) {
    if (!Listed.insert(Key).second)
      return;
    Out.Unit.Inputs.push_back(Key);
    if (isNew(Key)) {
      Out.Pack.Keys.push_back(Key);
      Out.Pack.Sources.push_back(Stored);
    }
  }

  void collectSources() {
    for (uint32_t Source : Parsed.Sources.set_bits()) {
      const ReadFile &Read = Log.sources()[Source];
      addInput(Read.Stored, Read.Key);
      for (const FailedLookups::Lookup &Made : Read.Lookups)
        Log.failedLookups().forEach(Made, [&](const auto &Missing) {
          addInput(Missing.Stored, Missing.Key);
        });
    }
  }

  clang::ASTContext &AST;
  const SourceLog &Log;
  const ParsedUnit &Parsed;
  const CollectorSettings &Settings;
  ItemKeys &Made;
  CollectedUnit &Out;
  Vocabulary Words;

  llvm::DenseMap<const clang::IdentifierInfo *, Candidate> Candidates;
  llvm::SmallVector<Candidate> Pending;
  llvm::DenseSet<uint64_t> Packed, Listed;
};

} // namespace

void noteBody(const clang::Decl &Declared, SourceLog &Log) {
  const clang::FunctionDecl *Function = Declared.getAsFunction();
  if (Function && isShared(*Function, Log))
    Log.beginBody(*Function, Function->getIdentifier());
}

const clang::DeclaratorDecl *asPossibleDefinition(const clang::Decl &Declared) {
  const auto *Named = llvm::dyn_cast<clang::DeclaratorDecl>(&Declared);
  if (!Named || !Named->getIdentifier())
    return nullptr;
  const clang::FunctionDecl *Function = Named->getAsFunction();
  const auto *Variable = llvm::dyn_cast<clang::VarDecl>(Named);
  bool Defines = Function
                     ? Function->doesThisDeclarationHaveABody() ||
                           Function->hasAttr<clang::AliasAttr>()
                     : Variable && Variable->isThisDeclarationADefinition();
  return Defines ? Named : nullptr;
}

void collectUnit(clang::ASTContext &AST, const SourceLog &Log,
                 const ParsedUnit &Parsed, const CollectorSettings &Settings,
                 ItemKeys &Made, CollectedUnit &Out) {
  UnitCollector(AST, Log, Parsed, Settings, Made, Out).run();
}

} // namespace kreach
