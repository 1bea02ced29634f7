#include "UnitCollector.h"
#include "Lowering.h"
#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>

namespace kreach {
namespace {

class UnitCollector : public clang::ASTConsumer {
public:
  UnitCollector(clang::Preprocessor &PP, const CollectorSettings &Settings,
                CollectedUnit &Out)
      : Log(PP, Settings.Hasher, Settings.Dialect), Settings(Settings),
        Out(Out) {}

  bool shouldSkipFunctionBody(clang::Decl *Declared) override {
    const clang::FunctionDecl *Function = Declared->getAsFunction();
    if (!Function || !isShared(*Function, Log))
      return false;
    uint32_t Tokens = Log.beginBody();
    Candidates[Function->getIdentifier()] = {Function, Tokens};
    Inlines.push_back({Function, Tokens});
    return Settings.Known && Settings.Known->maySkip(Log.bodies()[Tokens].Site);
  }

  void HandleTranslationUnit(clang::ASTContext &AST) override {
    Log.finish();
    Words.emplace(AST, Log, Out.Symbols, Settings.Roots);
    for (const clang::Decl *Declared : AST.getTranslationUnitDecl()->decls())
      if (const auto *Named = llvm::dyn_cast<clang::DeclaratorDecl>(Declared);
          Named && Named->getIdentifier())
        collectOwn(*Named);
    if (Settings.Known)
      for (const Candidate &Inline : Inlines)
        offer(Inline);
    for (const Body &Own : Out.Unit.Bodies)
      needReferencesOf(Own);
    for (const Alias &Other : Out.Unit.Aliases)
      need(&AST.Idents.get(Out.Symbols[Other.Target]));
    while (!Pending.empty())
      collectShared(Pending.pop_back_val());
    collectRecords();
    collectSources();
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
            {Words->nameOf(Declared), Out.Symbols.intern(Other->getAliasee()),
             (Declared.isExternallyVisible() ? 0 : Definition::Static) |
                 (Declared.hasAttr<clang::WeakAttr>() ? Definition::Weak : 0)});
    } else if (isDefinition(Declared)) {
      if (!isShared(Declared, Log))
        Out.Unit.Bodies.push_back(Lowering::lower(Declared, *Words));
      else if (!Declared.getAsFunction())
        Candidates[Declared.getIdentifier()] = {&Declared};
    }
  }

  bool isNew(uint64_t Key) {
    return !(Settings.Known && Settings.Known->Stored.contains(Key)) &&
           Packed.insert(Key).second;
  }

  uint64_t store(Body Item) {
    uint64_t Key = keyOf(Item, Out.Symbols);
    if (isNew(Key)) {
      Out.Pack.Keys.push_back(Key);
      Out.Pack.Bodies.push_back(std::move(Item));
    }
    return Key;
  }

  /// Stores a body that was parsed, used here or not, so that others can skip
  /// it.
  void offer(const Candidate &Inline) {
    const BodyTokens &Tokens = Log.bodies()[Inline.Tokens];
    if (Settings.Known->ItemByTokens.contains(Tokens.Tokens))
      return;
    if (Inline.Defined->getAsFunction()->hasSkippedBody()) {
      Settings.Known->VaryingSites.insert(Tokens.Site);
    } else if (Inline.Defined->getBody()) {
      Out.Pack.Offers.push_back(
          {Tokens.Site, Tokens.Tokens,
           store(Lowering::lower(*Inline.Defined, *Words))});
      Offered[Tokens.Tokens] = Out.Pack.Offers.back().Item;
    }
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
        need(&Words->AST.Idents.get(Out.Symbols[N.Name]));
  }

  void collectShared(const Candidate &Used) {
    if (Used.Tokens == None) {
      Body Variable = Lowering::lower(*Used.Defined, *Words);
      needReferencesOf(Variable);
      Out.Unit.Needs.push_back(store(std::move(Variable)));
      return;
    }
    // By its tokens, so that it makes no difference whether it was skipped.
    const BodyTokens &Tokens = Log.bodies()[Used.Tokens];
    for (const clang::IdentifierInfo *Name : Log.identifiers(Tokens))
      need(Name);
    uint64_t Key = Offered.lookup(Tokens.Tokens);
    if (!Key && Settings.Known)
      Key = Settings.Known->ItemByTokens.lookup(Tokens.Tokens);
    if (!Key && Used.Defined->getAsFunction()->hasSkippedBody())
      Out.MustParseAgain = true;
    else if (Key || Used.Defined->getBody())
      Out.Unit.Needs.push_back(
          Key ? Key : store(Lowering::lower(*Used.Defined, *Words)));
  }

  void collectRecords() {
    for (const clang::RecordDecl *Used : Words->UsedRecords) {
      const clang::RecordDecl *Defined = Used->getDefinition();
      while (Defined && Defined->isAnonymousStructOrUnion())
        Defined =
            llvm::dyn_cast<clang::RecordDecl>(Defined->getLexicalDeclContext());
      if (!Defined || Defined->isInvalidDecl())
        continue;
      Record Layout = Words->layoutOf(*Defined);
      Out.Unit.Needs.push_back(keyOf(Layout, Out.Symbols));
      if (isNew(Out.Unit.Needs.back())) {
        Out.Pack.Keys.push_back(Out.Unit.Needs.back());
        Out.Pack.Records.push_back(std::move(Layout));
      }
    }
  }

  void collectSources() {
    for (const SourceFile &Read : Log.sources()) {
      Out.Unit.Inputs.push_back(keyOf(Read));
      if (isNew(Out.Unit.Inputs.back())) {
        Out.Pack.Keys.push_back(Out.Unit.Inputs.back());
        Out.Pack.Sources.push_back(Read);
      }
    }
  }

  SourceLog Log;
  const CollectorSettings &Settings;
  CollectedUnit &Out;
  std::optional<Vocabulary> Words;

  std::vector<Candidate> Inlines;
  llvm::DenseMap<const clang::IdentifierInfo *, Candidate> Candidates;
  llvm::SmallVector<Candidate> Pending;
  llvm::DenseMap<uint64_t, uint64_t> Offered;
  llvm::DenseSet<uint64_t> Packed;
};

} // namespace

std::unique_ptr<clang::ASTConsumer>
makeCollector(clang::Preprocessor &PP, const CollectorSettings &Settings,
              CollectedUnit &Out) {
  return std::make_unique<UnitCollector>(PP, Settings, Out);
}

} // namespace kreach
