#include "HeaderReplay.h"
#include "Packing.h"
#include <clang/Lex/HeaderSearch.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/ADT/Sequence.h>

namespace kreach {
namespace {

clang::Lexer &currentLexer(const clang::Preprocessor &PP) {
  return *static_cast<clang::Lexer *>(PP.getCurrentLexer());
}

/// Whether a pragma leaves nothing behind for later text, other than Packing.
bool isHarmlessPragma(llvm::StringRef Text) {
  Text = Text.ltrim();
  if (Text.consume_front("GCC") || Text.consume_front("clang"))
    Text = Text.ltrim();
  return llvm::any_of(
      std::initializer_list<llvm::StringRef>{
          "diagnostic", "pack", "unroll", "nounroll", "loop", "message",
          "visibility", "push_options", "pop_options", "target", "optimize"},
      [&](llvm::StringRef Word) { return Text.starts_with(Word); });
}

const clang::IdentifierInfo *guardOf(const clang::Preprocessor &PP,
                                     clang::FileEntryRef File) {
  return PP.getHeaderSearchInfo().getFileInfo(File).getControllingMacro(
      nullptr);
}

std::string describe(clang::FileEntryRef Header, llvm::StringRef Misfit) {
  return (Header.getName() + " depends on " + Misfit + ", which differs here")
      .str();
}

} // namespace

class HeaderReplay::Callbacks : public clang::PPCallbacks {
public:
  explicit Callbacks(HeaderReplay &Self) : Self(Self) {}

  void LexedFileChanged(clang::FileID File, LexedFileChangeReason Reason,
                        clang::SrcMgr::CharacteristicKind, clang::FileID,
                        clang::SourceLocation) override {
    if (!Self.isInUnit() && !Self.Forced)
      return;
    if (Reason == LexedFileChangeReason::EnterFile)
      Self.enter(File);
    else
      Self.leave();
  }

  void InclusionDirective(clang::SourceLocation At, const clang::Token &Word,
                          llvm::StringRef Name, bool IsAngled,
                          clang::CharSourceRange,
                          clang::OptionalFileEntryRef File,
                          llvm::StringRef SearchPath, llvm::StringRef,
                          const clang::Module *, bool,
                          clang::SrcMgr::CharacteristicKind) override {
    if (!Self.isInUnit())
      return;
    if (!File || Word.getIdentifierInfo()->getName() != "include")
      return refuse("an #include that is missing or out of the ordinary");
    const clang::SourceManager &SM = Self.PP.getSourceManager();
    clang::OptionalFileEntryRef From =
        SM.getFileEntryRefForID(SM.getFileID(At));
    bool IsBeside = !IsAngled && From && From->getDir().getName() == SearchPath;
    bool WasSearched =
        !IsBeside && llvm::any_of(Self.OwnDirectories, [&](auto Directory) {
          return Directory.getName() == SearchPath;
        });
    Self.include({File, WasSearched ? Name.str() : ""});
  }

  void FileSkipped(const clang::FileEntryRef &File, const clang::Token &,
                   clang::SrcMgr::CharacteristicKind) override {
    if (!Self.isInUnit())
      return;
    if (!Self.Open)
      Self.openPassage(Self.Log.sources().size());
    else if (const clang::IdentifierInfo *Guard = guardOf(Self.PP, File))
      Self.Recorder.tested(*Guard);
  }

  void MacroExpands(const clang::Token &Name,
                    const clang::MacroDefinition &Defined, clang::SourceRange,
                    const clang::MacroArgs *) override {
    if (!Defined.getMacroInfo()->isBuiltinMacro() || !Self.Open)
      return;
    llvm::StringRef Builtin = Name.getIdentifierInfo()->getName();
    if (Builtin == "__COUNTER__")
      Self.Open->CountsOutsideBodies |= !Self.InFunction;
    else if (Builtin == "__BASE_FILE__" || Builtin == "__INCLUDE_LEVEL__" ||
             Builtin.starts_with("__has_include"))
      refuse(Builtin.str());
  }

  void PragmaDirective(clang::SourceLocation,
                       clang::PragmaIntroducerKind) override {
    clang::Lexer &Text = currentLexer(Self.PP);
    llvm::StringRef Rest =
        Text.getBuffer().substr(Text.getCurrentBufferOffset());
    if (Self.isInUnit() && !isHarmlessPragma(Rest))
      refuse("#pragma " + Rest.split('\n').first.trim().str() +
             " has a lasting effect");
  }

private:
  void refuse(std::string Reason) {
    Self.Conflict = std::move(Reason);
    Self.Unsupported = true;
  }

  HeaderReplay &Self;
};

HeaderReplay::HeaderReplay(clang::Preprocessor &PP, MacroTable &Macros,
                           MacroRecorder &Recorder, const SourceLog &Log)
    : PP(PP), Macros(Macros), Recorder(Recorder), Log(Log) {
  PP.addPPCallbacks(std::make_unique<Callbacks>(*this));
  for (const clang::DirectoryLookup &Directory :
       PP.getHeaderSearchInfo().search_dir_range())
    CommonDirectories.push_back(Directory.getName().str() + '/');
}

void HeaderReplay::beginUnit(unsigned Roots,
                             std::vector<clang::DirectoryEntryRef> Own) {
  ++UnitNumber;
  Unit = {};
  OwnDirectories = std::move(Own);
  Order.clear();
  Includes.clear();
  Reread.clear();
  Differing.clear();
  LastSpoken = nullptr;
  Forced = Roots;
  PastHeaders = false;
  Macros.reset();
  Pack->set(Packing::AtStart);
  PP.setCounterValue(0);
}

void HeaderReplay::endUnit() {
  for (const Passage *Text : Order) {
    llvm::append_range(Unit.Declarations, Text->Declarations);
    llvm::append_range(Unit.Bodies,
                       llvm::seq(Text->Bodies.First, Text->Bodies.end()));
  }
  Unit.DifferingBodies.insert(Differing.begin(), Differing.end());
}

std::vector<std::string> HeaderReplay::publicHeaders() const {
  auto PublicName = [&](clang::FileEntryRef File) {
    llvm::StringRef Name = File.getName();
    for (const std::string &Directory : CommonDirectories)
      if (Name.consume_front(Directory))
        return Name;
    return llvm::StringRef();
  };
  std::vector<std::string> Names;
  for (auto [From, File] : Includes)
    if (llvm::StringRef Name = PublicName(File);
        !Name.empty() && PublicName(From).empty() && guardOf(PP, File) &&
        !llvm::is_contained(Names, Name))
      Names.push_back(Name.str());
  return Names;
}

void HeaderReplay::noteInclude(clang::FileEntryRef File) {
  if (clang::OptionalFileEntryRef From = Frames.back().File;
      From && !PastHeaders)
    Includes.emplace_back(*From, File);
}

void HeaderReplay::declare(Passage &In, const clang::DeclaratorDecl &Declared,
                           bool IsOwn) {
  In.Declarations.push_back(&Declared);
  In.HasOwnDefinitions |= IsOwn;
}

void HeaderReplay::see(const clang::Token &Tok) {
  using namespace clang::tok;
  if (!Open)
    return;
  LastSpoken = Open;
  Open->ReachesParser = true;
  if (Tok.isAnnotation())
    return;
  Brackets += Tok.isOneOf(l_brace, l_paren, l_square) -
              Tok.isOneOf(r_brace, r_paren, r_square);
  InFunction &= Brackets > 0;
  AfterDeclaration = Tok.isOneOf(semi, r_brace);

  Frame &Lexed = *llvm::find_if(llvm::reverse(Frames), [](const Frame &One) {
    return One.How == Frame::Kind::Lexed;
  });
  Lexed.Text->HasTokens = true;
  PastHeaders |= !Lexed.IsShareable;
  if (PastHeaders && Lexed.IsShareable) {
    Lexed.IsShareable = false;
    Recorder.recordInto(nullptr);
  }
  Recorder.see(Tok);
}

bool HeaderReplay::isBetweenDeclarations() const {
  return Brackets == 0 && AfterDeclaration &&
         Frames.back().How != Frame::Kind::Inner;
}

void HeaderReplay::addSources(Range Sources) {
  Unit.Sources.resize(Log.sources().size());
  Unit.Sources.set(Sources.First, Sources.end());
}

void HeaderReplay::openPassage(uint32_t FirstSource) {
  Open = &Frames.back().Text->Passages.emplace_back();
  Open->Sources = {FirstSource, uint32_t(Log.sources().size()) - FirstSource};
  Open->Bodies.First = Log.bodies().size();
  Open->Counter.First = PP.getCounterValue();
  Open->PackBefore = Pack->current();
  addSources(Open->Sources);
  Order.push_back(Open);
  Recorder.recordInto(Frames.back().IsShareable ? &Open->Macros : nullptr);
}

void HeaderReplay::closePassage() {
  if (!Open)
    return;
  Open->Bodies.Count = Log.bodies().size() - Open->Bodies.First;
  Open->Counter.Count = PP.getCounterValue() - Open->Counter.First;
  Open->PackAfter = Pack->current();
  Open = nullptr;
  Recorder.recordInto(nullptr);
}

void HeaderReplay::include(Inclusion Found) {
  if (!Open)
    return;
  if (!isBetweenDeclarations()) {
    Open->Inner.push_back(std::move(Found));
    return;
  }
  noteInclude(*Found.File);
  Open->Next = std::move(Found);
  closePassage();
}

void HeaderReplay::enter(clang::FileID Id) {
  clang::OptionalFileEntryRef File =
      PP.getSourceManager().getFileEntryRefForID(Id);
  if (Forced) {
    --Forced;
    closePassage();
  } else if (Open) {
    ++Open->Sources.Count;
    addSources(Open->Sources);
    return Frames.push_back({Frame::Kind::Inner});
  } else if (Recording *Earlier = choose(*File)) {
    currentLexer(PP).seek(currentLexer(PP).getBuffer().size(), true);
    Frames.push_back({Frame::Kind::PassedOver});
    Frames.push_back({Frame::Kind::Replayed, Earlier, File});
    return replay();
  }
  Frames.push_back({Frame::Kind::Lexed, &Recordings.emplace_back(), File,
                    isInUnit() && File && File->getName().ends_with(".h"),
                    Order.size()});
  openPassage(Log.sources().size() - bool(File));
}

void HeaderReplay::leave() {
  Frame Done = Frames.back();
  if (Done.How == Frame::Kind::Inner)
    return Frames.pop_back();
  if (!isBetweenDeclarations()) {
    Conflict = "a file ends within a declaration";
    Unsupported = true;
  }
  closePassage();
  Frames.pop_back();
  if (Done.How == Frame::Kind::Lexed && Done.File)
    publish(Done);
  if (Frames.empty())
    return;
  if (Frames.back().How == Frame::Kind::Replayed)
    replay();
  else if (Frames.back().How == Frame::Kind::Lexed)
    openPassage(Log.sources().size());
}

void HeaderReplay::publish(const Frame &Done) {
  constexpr size_t MostRecordings = 8;
  Header &Known = Headers[&Done.File->getFileEntry()];
  if (const clang::IdentifierInfo *Guard = guardOf(PP, *Done.File))
    Known.Guard = Macros.idOf(*Guard);
  Recording &Text = *Done.Text;
  if (!Done.IsShareable || Known.Recordings.size() == MostRecordings) {
    for (Passage &Part : Text.Passages)
      Part.Macros = {};
    return;
  }
  Text.LastUnit = UnitNumber;
  Known.Recordings.push_back(&Text);
  if (Known.Guard != None || Text.Passages.size() == 1)
    return;
  llvm::DenseSet<const clang::MacroInfo *> MadeSince;
  for (const Passage *Part : llvm::drop_begin(Order, Done.Position))
    for (const MacroWrite &Write : Part->Macros.Writes)
      if (Write.Value)
        MadeSince.insert(Write.Value);
  for (const Passage &Part : llvm::drop_begin(Text.Passages))
    for (const MacroRead &Read : Part.Macros.Reads)
      if (Read.Role == MacroRole::Called && Read.Found && Read.Body == None &&
          !MadeSince.contains(Read.Found))
        Text.Premises.push_back(Read);
  // A guard that comes after an #include, which Clang does not take for one.
  if (const std::vector<MacroRead> &Second = Text.Passages[1].Macros.Reads;
      !Second.empty() && Second[0].Role == MacroRole::Tested &&
      !MadeSince.contains(Second[0].Found))
    Text.Premises.push_back(Second[0]);
}

clang::OptionalFileEntryRef
HeaderReplay::resolve(const Inclusion &Earlier) const {
  if (Earlier.Searched.empty())
    return Earlier.File;
  for (clang::DirectoryEntryRef Directory : OwnDirectories)
    if (clang::OptionalFileEntryRef File =
            PP.getFileManager().getOptionalFileRef(
                (Directory.getName() + "/" + Earlier.Searched).str()))
      return File;
  return std::nullopt;
}

llvm::StringRef HeaderReplay::misfitOf(const Passage &Text) {
  if (Text.HasOwnDefinitions && Text.CountsOutsideBodies &&
      Text.Counter.First != PP.getCounterValue())
    return "__COUNTER__";
  if (Text.ReachesParser && Text.PackBefore != Pack->current())
    return "#pragma pack";
  for (const Inclusion &Inner : Text.Inner)
    if (resolve(Inner) != Inner.File)
      return "the include path";
  size_t Before = Differing.size();
  if (Macros.holds(Text.Macros, Differing))
    return "";
  Differing.resize(Before);
  return Macros.lastMismatch();
}

HeaderReplay::Recording *HeaderReplay::choose(clang::FileEntryRef File) {
  auto Known = Headers.find(&File.getFileEntry());
  if (Known == Headers.end())
    return nullptr;
  auto IsPlausible = [&](const MacroRead &Read) {
    return (Read.Role == MacroRole::Called && !Macros[Read.Name]) ||
           Macros.holds(Read);
  };
  for (Recording *Text : Known->second.Recordings)
    // One set of declarations cannot stand for two.
    if (!(Text->HasTokens && Text->LastUnit == UnitNumber) &&
        llvm::all_of(Text->Premises, IsPlausible)) {
      llvm::StringRef Misfit = misfitOf(Text->Passages.front());
      if (Misfit.empty()) {
        Text->LastUnit = UnitNumber;
        return Text;
      }
      if (Text->HasTokens)
        Reread = describe(File, Misfit);
    }
  return nullptr;
}

void HeaderReplay::replay() {
  constexpr size_t DeepestInclude = 200;
  while (Frames.back().How == Frame::Kind::Replayed) {
    Frame &Top = Frames.back();
    if (Top.Position == Top.Text->Passages.size() || !Conflict.empty()) {
      Frames.pop_back();
      continue;
    }
    const Passage &Text = Top.Text->Passages[Top.Position++];
    clang::OptionalFileEntryRef Next = resolve(Text.Next);
    // choose() has checked the first passage.
    llvm::StringRef Misfit =
        (Text.Next.File && !Next) || Frames.size() > DeepestInclude
            ? "the include path"
        : Top.Position > 1 ? misfitOf(Text)
                           : "";
    if (!Misfit.empty()) {
      Conflict = describe(*Top.File, Misfit);
      continue;
    }
    Macros.apply(Text.Macros);
    PP.setCounterValue(PP.getCounterValue() + Text.Counter.Count);
    if (Text.PackAfter != Text.PackBefore)
      Pack->set(Text.PackAfter);
    addSources(Text.Sources);
    Order.push_back(&Text);
    if (!Next)
      continue;
    noteInclude(*Next);

    auto Known = Headers.find(&Next->getFileEntry());
    if (Known != Headers.end() && Known->second.Guard != None &&
        Macros[Known->second.Guard])
      continue;
    if (Recording *Earlier = choose(*Next)) {
      Frames.push_back({Frame::Kind::Replayed, Earlier, Next});
      continue;
    }
    // leave() goes on from here, at the end of that file.
    clang::SourceLocation At = currentLexer(PP).getFileLoc();
    Forced = 1;
    if (!PP.EnterSourceFile(PP.getSourceManager().createFileID(
                                *Next, At, clang::SrcMgr::C_User),
                            nullptr, At))
      return;
    Forced = 0;
    Conflict = Next->getName().str() + " cannot be read";
  }
}

} // namespace kreach
