#include "kreach/Extract/Extractor.h"
#include "UnitCollector.h"
#include "kreach/Support/Text.h"
#include <clang/AST/ASTConsumer.h>
#include <clang/Basic/TargetInfo.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Tooling/Tooling.h>
#include <llvm/Support/VirtualFileSystem.h>

namespace kreach {
namespace {

class ErrorLog : public clang::DiagnosticConsumer {
public:
  void HandleDiagnostic(clang::DiagnosticsEngine::Level Level,
                        const clang::Diagnostic &Info) override {
    constexpr unsigned MostErrors = 3;
    if (Level < clang::DiagnosticsEngine::Error || ++Errors > MostErrors)
      return;
    if (Info.hasSourceManager())
      if (clang::PresumedLoc At =
              Info.getSourceManager().getPresumedLoc(Info.getLocation());
          At.isValid())
        Text += fmt::format("{}:{}: ", At.getFilename(), At.getLine());
    llvm::SmallString<128> Message;
    Info.FormatDiagnostic(Message);
    Text += Message.str().str() + '\n';
  }

  std::string Text;

private:
  unsigned Errors = 0;
};

class CollectAction : public clang::ASTFrontendAction {
public:
  CollectAction(CollectorSettings &Settings, CollectedUnit &Out)
      : Settings(Settings), Out(Out) {}

  std::unique_ptr<clang::ASTConsumer>
  CreateASTConsumer(clang::CompilerInstance &Compiler,
                    llvm::StringRef) override {
    const clang::LangOptions &Language = Compiler.getLangOpts();
    Settings.Dialect = hashBytes(fmt::format(
        "{} {} {} {}", Compiler.getTarget().getTriple().str(),
        unsigned(Language.CharIsSigned), unsigned(Language.ShortEnums),
        unsigned(Language.PackStruct)));
    // Clang then asks the collector about each body.
    Compiler.getFrontendOpts().SkipFunctionBodies = true;
    return makeCollector(Compiler.getPreprocessor(), Settings, Out);
  }

private:
  CollectorSettings &Settings;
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

CollectedUnit parse(const ParseRequest &Request, CollectorSettings Settings) {
  CollectedUnit Out;
  llvm::IntrusiveRefCntPtr<clang::FileManager> Files = makeFileManager(Request);
  if (!Files) {
    Out.Unit.Errors = fmt::format("the directory {} is missing\n",
                                  Request.Directory.string());
    return Out;
  }
  std::vector<std::string> Arguments = Request.Arguments;
  Arguments.insert(Arguments.begin() + 1,
                   {"-fsyntax-only", "-w", "-ferror-limit=0",
                    "-fno-spell-checking", "-fno-caret-diagnostics",
                    "-resource-dir=" KREACH_CLANG_RESOURCES});
  ErrorLog Errors;
  clang::tooling::ToolInvocation Invocation(
      Arguments, std::make_unique<CollectAction>(Settings, Out), Files.get());
  Invocation.setDiagnosticConsumer(&Errors);
  if (!Invocation.run() && Errors.Text.empty())
    Errors.Text = "Clang could not use the command\n";
  Out.Unit.Errors = Errors.Text;
  return Out;
}

} // namespace

struct Extractor::State {
  SharedItems Known;
  std::map<fs::path, SourceHasher> Hashers;
};

Extractor::Extractor() : Self(std::make_unique<State>()) {}
Extractor::~Extractor() = default;

ParseReply Extractor::run(const ParseRequest &Request) {
  for (const KnownPack &Pack : Request.NewPacks)
    Self->Known.learn(readFactsOutline(Request.PackDirectory / Pack.Name),
                      Pack.Current);
  CollectorSettings Settings{
      {Request.SourceRoot, Request.ObjectRoot},
      Self->Hashers.try_emplace(Request.ObjectRoot, Request.ObjectRoot)
          .first->second,
      Request.PackDirectory.empty() ? nullptr : &Self->Known};
  CollectedUnit Out = parse(Request, Settings);
  if (Out.MustParseAgain)
    Out = parse(Request, Settings);
  // What a broken file makes of a header must not reach other files, and must
  // not depend on what they made of it.
  if (Settings.Known && !Out.Unit.Errors.empty()) {
    Settings.Known = nullptr;
    Out = parse(Request, Settings);
  }

  ParseReply Reply;
  if (Request.PackDirectory.empty()) {
    appendRows(Out.Unit.Bodies, Out.Pack.Bodies);
    Out.Unit.Records = std::move(Out.Pack.Records);
    Out.Unit.Sources = std::move(Out.Pack.Sources);
    Out.Unit.Needs.clear();
  } else if (!Out.Pack.Keys.empty() || !Out.Pack.Offers.empty()) {
    Out.Pack.Inputs = Out.Unit.Inputs;
    Reply.Pack = fmt::format(
        "{:016x}", mixHash(hashBytes(bytesOf(Out.Pack.Keys)),
                           mixHash(hashBytes(bytesOf(Out.Pack.Offers)),
                                   hashBytes(bytesOf(Out.Pack.Inputs)))));
    writeFacts(Request.PackDirectory / Reply.Pack, Out.Pack, Out.Symbols);
    Self->Known.learn(Out.Pack, true);
  }
  writeFacts(Request.Output, Out.Unit, Out.Symbols);
  return Reply;
}

} // namespace kreach
