#include "ParseAlone.h"
#include "ErrorLog.h"
#include "UnitCommand.h"
#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTContext.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Tooling/Tooling.h>
#include <llvm/ADT/Sequence.h>
#include <llvm/Support/VirtualFileSystem.h>

namespace kreach {
namespace {

class WholeUnitConsumer : public clang::ASTConsumer {
public:
  WholeUnitConsumer(clang::Preprocessor &PP, const ParseRequest &Request,
                    const CollectorSettings &Settings, CollectedUnit &Out)
      : Log(PP, Settings.Hasher, Settings.Roots), Settings(Settings), Out(Out) {
    Log.failedLookups().searchAs(parserArguments(Request), Request.Directory);
    Log.listen();
    PP.setTokenWatcher([this](const clang::Token &Tok) { Log.see(Tok); });
  }

  bool shouldSkipFunctionBody(clang::Decl *Declared) override {
    noteBody(*Declared, Log);
    return false;
  }

  void HandleTranslationUnit(clang::ASTContext &AST) override {
    Log.finish();
    ParsedUnit Whole;
    for (const clang::Decl *Declared : AST.getTranslationUnitDecl()->decls())
      if (const auto *Defined = asPossibleDefinition(*Declared))
        Whole.Declarations.push_back(Defined);
    llvm::append_range(Whole.Bodies, llvm::seq<uint32_t>(Log.bodies().size()));
    Whole.Sources.resize(Log.sources().size(), true);
    ItemKeys Made;
    collectUnit(AST, Log, Whole, Settings, Made, Out);
  }

private:
  SourceLog Log;
  const CollectorSettings &Settings;
  CollectedUnit &Out;
};

class CollectAction : public clang::ASTFrontendAction {
public:
  CollectAction(const ParseRequest &Request, const CollectorSettings &Settings,
                CollectedUnit &Out)
      : Request(Request), Settings(Settings), Out(Out) {}

  std::unique_ptr<clang::ASTConsumer>
  CreateASTConsumer(clang::CompilerInstance &Compiler,
                    llvm::StringRef) override {
    // Clang then tells the consumer where each body starts.
    Compiler.getFrontendOpts().SkipFunctionBodies = true;
    return std::make_unique<WholeUnitConsumer>(Compiler.getPreprocessor(),
                                               Request, Settings, Out);
  }

private:
  const ParseRequest &Request;
  const CollectorSettings &Settings;
  CollectedUnit &Out;
};

llvm::IntrusiveRefCntPtr<clang::FileManager>
makeFileManager(const ParseRequest &Request) {
  auto Overlay = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  auto Layers = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(
      llvm::vfs::createPhysicalFileSystem());
  if (!Request.Overlay.empty())
    Layers->pushOverlay(Overlay);
  for (const auto &[Path, Text] : Request.Overlay)
    Overlay->addFile(Path, 0, llvm::MemoryBuffer::getMemBufferCopy(Text));
  if (Layers->setCurrentWorkingDirectory(Request.Directory.string()))
    return nullptr;
  return llvm::makeIntrusiveRefCnt<clang::FileManager>(
      clang::FileSystemOptions(), Layers);
}

} // namespace

CollectedUnit parseAlone(const ParseRequest &Request,
                         const CollectorSettings &Settings) {
  CollectedUnit Out;
  llvm::IntrusiveRefCntPtr<clang::FileManager> Files = makeFileManager(Request);
  if (!Files) {
    Out.Unit.Errors = fmt::format("the directory {} is missing\n",
                                  Request.Directory.string());
    return Out;
  }
  ErrorLog Errors;
  clang::tooling::ToolInvocation Invocation(
      parserArguments(Request),
      std::make_unique<CollectAction>(Request, Settings, Out), Files.get());
  Invocation.setDiagnosticConsumer(&Errors);
  if (!Invocation.run() && Errors.Text.empty())
    Errors.Text = "Clang could not use the command\n";
  Out.Unit.Errors = Errors.Text;
  return Out;
}

} // namespace kreach
