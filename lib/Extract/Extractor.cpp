#include "kreach/Extract/Extractor.h"
#include "ParseAlone.h"
#include "Session.h"
#include "kreach/Support/Text.h"

namespace kreach {

struct Extractor::State {
  llvm::DenseSet<uint64_t> Stored;
  std::map<fs::path, SourceHasher> Hashers;
  std::unique_ptr<Session> Current;

  /// Call only for a pack that is on disk.
  void learn(const Facts &Pack) {
    Stored.insert(Pack.Keys.begin(), Pack.Keys.end());
  }

  /// Tries the session that earlier units began, and then a new one.
  std::optional<CollectedUnit> parseInSession(const ParseRequest &Request,
                                              const CollectorSettings &Settings,
                                              ParseReply &Reply) {
    std::optional<UnitCommand> Command = UnitCommand::split(Request);
    if (!Command || !Request.Overlay.empty())
      return std::nullopt;
    if (Current && !Current->accepts(Request, *Command))
      Current.reset();
    for (bool IsNew = false; !IsNew;) {
      IsNew = !Current;
      if (IsNew)
        Current = std::make_unique<Session>(Request, *Command, Settings);
      CollectedUnit Out;
      Session::Outcome Result = Current->parse(*Command, Out);
      if (Result == Session::Outcome::Parsed) {
        Reply.Route = IsNew ? ParseRoute::NewSession : ParseRoute::Shared;
        return Out;
      }
      Current.reset();
      Reply.Reason = splitLines(Out.Conflict)[0];
      if (Result == Session::Outcome::Unsupported)
        break;
    }
    return std::nullopt;
  }

  CollectedUnit parse(const ParseRequest &Request, ParseReply &Reply) {
    llvm::DenseSet<uint64_t> Nothing;
    bool HasPacks = !Request.PackDirectory.empty();
    CollectorSettings Settings{
        {Request.SourceRoot, Request.ObjectRoot},
        Hashers.try_emplace(Request.ObjectRoot, Request.ObjectRoot)
            .first->second,
        HasPacks ? Stored : Nothing};
    if (HasPacks && !Request.Plain)
      if (std::optional<CollectedUnit> Out =
              parseInSession(Request, Settings, Reply))
        return std::move(*Out);
    return parseAlone(Request, Settings);
  }
};

Extractor::Extractor() : Self(std::make_unique<State>()) {}
Extractor::~Extractor() = default;

ParseReply Extractor::run(const ParseRequest &Request) {
  for (const std::string &Pack : Request.NewPacks)
    Self->learn(readFactsOutline(Request.PackDirectory / Pack));
  ParseReply Reply;
  CollectedUnit Out = Self->parse(Request, Reply);
  if (Request.PackDirectory.empty()) {
    appendRows(Out.Unit.Bodies, Out.Pack.Bodies);
    Out.Unit.Records = std::move(Out.Pack.Records);
    Out.Unit.Sources = std::move(Out.Pack.Sources);
    TreeRoots Roots{Request.SourceRoot, Request.ObjectRoot};
    for (SourceFile &Source : Out.Unit.Sources)
      Source.Path = Roots.absolute(Source.Path);
    Out.Unit.Needs.clear();
  } else if (!Out.Pack.Keys.empty()) {
    Reply.Pack = fmt::format("{:016x}", hashBytes(bytesOf(Out.Pack.Keys)));
    writeFacts(Request.PackDirectory / Reply.Pack, Out.Pack, Out.Symbols);
    Self->learn(Out.Pack);
  }
  writeFacts(Request.Output, Out.Unit, Out.Symbols);
  return Reply;
}

} // namespace kreach
