#include "ParseBatch.h"
#include "ErrorLog.h"
#include "HeaderReplay.h"
#include "Lowering.h"
#include "Packing.h"
#include "UnitScope.h"
#include <clang/AST/ASTConsumer.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/Utils.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <clang/Parse/Parser.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/Support/VirtualFileSystem.h>
#if LLVM_VERSION_MAJOR >= 22
#include <clang/Driver/CreateInvocationFromArgs.h>
#endif

namespace kreach {
namespace {

/// Clang's main file: an empty declaration for each unit to be entered at.
constexpr const char *Scaffold = "/<kreach>/session.c";
constexpr unsigned MostUnits = 2000;

std::vector<fs::path> directoriesOf(const ParseRequest &Request) {
  return {Request.Directory, Request.SourceRoot, Request.ObjectRoot};
}

} // namespace

class ParseBatch::Compilation : clang::ASTFrontendAction {
public:
  Compilation(const ParseRequest &First, const UnitCommand &Command,
              CollectorSettings Settings)
      : Common(Command.Common), Directories(directoriesOf(First)),
        Settings(std::move(Settings)) {
    if (configure(First.Directory))
      start();
  }

  ~Compilation() override {
    if (!Reader)
      return;
    Reader.reset();
    EndSourceFile();
  }

  bool accepts(const ParseRequest &Request, const UnitCommand &Command,
               size_t MostMemory) const {
    const clang::SourceManager &SM = Compiler->getSourceManager();
    size_t Memory = Compiler->getASTContext().getASTAllocatedMemory() +
                    SM.getDataStructureSizes() +
                    Compiler->getPreprocessor().getTotalMemory();
    // Clang has 2 GiB of source locations.
    return Command.Common == Common && directoriesOf(Request) == Directories &&
           Units < MostUnits && Memory < MostMemory &&
           SM.getNextLocalOffset() < 1024 * MiB;
  }

  std::vector<std::string> publicHeaders() const {
    return Replay ? Replay->publicHeaders() : std::vector<std::string>();
  }

  /// A command with no file is its prologue alone, and gives no facts.
  Outcome parse(const UnitCommand &Command, CollectedUnit &Out) {
    if (!Reader || !enter(Command)) {
      Out.Conflict = "Clang cannot start on it";
      return Outcome::Unsupported;
    }
    do {
      parseDeclaration();
      Out.Conflict = !Replay->Conflict.empty()  ? Replay->Conflict
                     : !Names->Conflict.empty() ? Names->Conflict
                                                : Errors.Text;
    } while (Replay->isInUnit() && Out.Conflict.empty());
    if (!Errors.Text.empty() && !Replay->Reread.empty())
      Out.Conflict = Replay->Reread + "; " + Out.Conflict;
    if (Replay->Unsupported)
      return Outcome::Unsupported;
    if (Out.Conflict.empty()) {
      Log->finish();
      Replay->endUnit();
      std::vector<std::string> Search = Common;
      for (const std::string &Own : Command.Directories)
        Search.insert(Search.end(), {"-I", Own});
      Log->failedLookups().searchAs(Search, Directories.front());
      if (!Command.File.empty())
        collectUnit(Compiler->getASTContext(), *Log, Replay->unit(), Settings,
                    Made, Out);
      Names->restore();
    }
    return Out.Conflict.empty() ? Outcome::Parsed : Outcome::Conflict;
  }

private:
  class BodyWatcher : public clang::ASTConsumer {
  public:
    explicit BodyWatcher(Compilation &Self) : Self(Self) {}
    bool shouldSkipFunctionBody(clang::Decl *Declared) override {
      noteBody(*Declared, *Self.Log);
      Self.Replay->beginFunction();
      return false;
    }

  private:
    Compilation &Self;
  };

  std::unique_ptr<clang::ASTConsumer>
  CreateASTConsumer(clang::CompilerInstance &, llvm::StringRef) override {
    return std::make_unique<BodyWatcher>(*this);
  }

  bool configure(const fs::path &Directory) {
    llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> Disk =
        llvm::vfs::createPhysicalFileSystem();
    if (Disk->setCurrentWorkingDirectory(Directory.string()))
      return false;
    std::vector<const char *> Arguments;
    Arguments.reserve(Common.size() + 1);
    for (const std::string &Argument : Common)
      Arguments.push_back(Argument.c_str());
    Arguments.push_back(Scaffold);
    Compiler.emplace();
#if LLVM_VERSION_MAJOR >= 22
    Compiler->setVirtualFileSystem(Disk);
#endif
    Compiler->createDiagnostics(&Errors, false);
    std::shared_ptr<clang::CompilerInvocation> Invocation =
        clang::createInvocation(Arguments, {&Compiler->getDiagnostics(), Disk});
    if (!Invocation || !Errors.Text.empty())
      return false;

    std::string Text;
    for (unsigned I = 0; I <= MostUnits; ++I)
      Text += ";\n";
    Invocation->getPreprocessorOpts().addRemappedFile(
        Scaffold, llvm::MemoryBuffer::getMemBufferCopy(Text).release());
    Invocation->getFrontendOpts().DisableFree = false;
    Compiler->getInvocation() = *Invocation;
    Compiler->createDiagnostics(&Errors, false);
    Compiler->setFileManager(new clang::FileManager({}, Disk));
    return Compiler->createTarget() &&
           BeginSourceFile(*Compiler, Compiler->getFrontendOpts().Inputs[0]);
  }

  void start() {
    clang::Preprocessor &PP = Compiler->getPreprocessor();
    Log.emplace(PP, Settings.Hasher, Settings.Roots);
    Macros.emplace(PP);
    Recorder.emplace(PP, *Macros, *Log);
    Replay.emplace(PP, *Macros, *Recorder, *Log);
    // The last to be added is the first to be called.
    Log->listen();
    PP.setTokenWatcher([this](const clang::Token &Tok) { see(Tok); });
    CommonDirectories = PP.getHeaderSearchInfo().search_dir_size();

    Compiler->createSema(clang::TU_Complete, nullptr);
    clang::Sema &Actions = Compiler->getSema();
    Replay->follow(Pack.emplace(Actions));
    PP.EnterMainSourceFile();
    Reader.emplace(PP, Actions, /*SkipFunctionBodies=*/true);
    Reader->Initialize();
    Macros->markStart();
    Names.emplace(Actions.IdResolver, *Actions.TUScope, *Log, Replay->unit());
  }

  void see(const clang::Token &Tok) {
    Replay->see(Tok);
    Log->see(Tok);
    if (!Replay->isPastHeaders() || !Tok.is(clang::tok::identifier))
      return;
    if (std::exchange(Revealed, Replay->position()) != Replay->position())
      Names->reveal();
    Names->see(*Tok.getIdentifierInfo());
  }

  /// Clang remembers where in the path each search ended. So old directories
  /// are blanked and new ones go last, which keeps what it remembers true.
  void search(const std::vector<clang::DirectoryEntryRef> &Own) {
    if (llvm::equal(Own, Searched,
                    [](auto A, auto B) { return A.isSameRef(B); }))
      return;
    auto LookupIn = [](clang::DirectoryEntryRef Directory) {
      return clang::DirectoryLookup(Directory, clang::SrcMgr::C_User, false);
    };
    clang::HeaderSearch &Path =
        Compiler->getPreprocessor().getHeaderSearchInfo();
    for (clang::DirectoryLookup &Old :
         llvm::drop_begin(Path.search_dir_range(), CommonDirectories))
      Old = LookupIn(
          Compiler->getFileManager().getOptionalFileRef(Scaffold)->getDir());
    for (clang::DirectoryEntryRef Directory : Own)
      Path.AddSystemSearchPath(LookupIn(Directory));
    Searched = Own;
  }

  bool enter(const UnitCommand &Command) {
    clang::FileManager &Files = Compiler->getFileManager();
    clang::SourceManager &SM = Compiler->getSourceManager();
    clang::Preprocessor &PP = Compiler->getPreprocessor();
    clang::OptionalFileEntryRef File;
    if (!Command.File.empty()) {
      File = Files.getOptionalFileRef(Command.File);
      if (!File)
        return false;
    }
    std::vector<clang::DirectoryEntryRef> Own;
    for (const std::string &Name : Command.Directories)
      if (auto Directory = Files.getOptionalDirectoryRef(Name))
        Own.push_back(*Directory);
    search(Own);

    ++Units;
    Revealed = 0;
    Replay->beginUnit(File ? 2 : 1, Own);
    clang::SourceLocation At = Reader->getCurToken().getLocation();
    if (File) {
      // A quoted #include looks up its includer.
      PP.markIncluded(*File);
      if (PP.EnterSourceFile(SM.createFileID(*File, At, clang::SrcMgr::C_User),
                             nullptr, At))
        return false;
    }
    return !PP.EnterSourceFile(
        SM.createFileID(llvm::MemoryBuffer::getMemBufferCopy(Command.Prologue,
                                                             "<command line>"),
                        clang::SrcMgr::C_User, 0, 0, At),
        nullptr, At);
  }

  void parseDeclaration() {
    // The parser is a token ahead, so that token is the declaration's first.
    HeaderReplay::Passage *In = Replay->passageOfLastToken();
    bool IsOwnText = Replay->isPastHeaders();
    Reader->ParseTopLevelDecl();

    for (clang::Decl *Declared = nextDeclaration(); Declared;
         Declared = nextDeclaration()) {
      if (IsOwnText && !Declared->isImplicit())
        Names->own(*Declared);
      const clang::DeclaratorDecl *Defined = asPossibleDefinition(*Declared);
      if (!In || !Defined)
        continue;
      // Shared functions are found through the SourceLog.
      if (bool IsOwn = !isShared(*Defined, *Log);
          IsOwn || !Defined->getAsFunction())
        HeaderReplay::declare(*In, *Defined, IsOwn);
    }
  }

  clang::Decl *nextDeclaration() {
    clang::Decl *Next = LastDeclared ? LastDeclared->getNextDeclInContext()
                                     : *Compiler->getASTContext()
                                            .getTranslationUnitDecl()
                                            ->decls_begin();
    if (Next)
      LastDeclared = Next;
    return Next;
  }

  std::vector<std::string> Common;
  std::vector<fs::path> Directories;
  CollectorSettings Settings;
  ErrorLog Errors;
  ItemKeys Made;
  std::optional<SourceLog> Log;
  std::optional<MacroTable> Macros;
  std::optional<MacroRecorder> Recorder;
  std::optional<Packing> Pack;
  std::optional<HeaderReplay> Replay;
  std::optional<UnitScope> Names;
  std::optional<clang::CompilerInstance> Compiler;
  std::optional<clang::Parser> Reader;

  unsigned Units = 0, CommonDirectories = 0;
  std::vector<clang::DirectoryEntryRef> Searched;
  clang::Decl *LastDeclared = nullptr;
  /// How much of the unit Names has been told of.
  size_t Revealed = 0;
};

ParseBatch::ParseBatch(const ParseRequest &First, const UnitCommand &Command,
                       CollectorSettings Settings)
    : Self(std::make_unique<Compilation>(First, Command, std::move(Settings))) {
}

ParseBatch::~ParseBatch() = default;

bool ParseBatch::accepts(const ParseRequest &Request,
                         const UnitCommand &Command, size_t MostMemory) const {
  return Self->accepts(Request, Command, MostMemory);
}

ParseBatch::Outcome ParseBatch::parse(const UnitCommand &Command,
                                      CollectedUnit &Out) {
  return Self->parse(Command, Out);
}

bool ParseBatch::preload(UnitCommand Command,
                         const std::vector<std::string> &Headers) {
  Command.File.clear();
  for (const std::string &Header : Headers)
    Command.Prologue += fmt::format("#include <{}>\n", Header);
  CollectedUnit Unused;
  return Self->parse(Command, Unused) == Outcome::Parsed;
}

std::vector<std::string> ParseBatch::publicHeaders() const {
  return Self->publicHeaders();
}

} // namespace kreach
