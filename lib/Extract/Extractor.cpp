#include "Extractor.h"
#include "ParseAlone.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

/// Nothing of a unit is freed before its batch ends. The parent leaves room
/// for its forks.
constexpr size_t MostBatchMemory = 384 * MiB, MostParentMemory = 192 * MiB;

std::optional<UnitCommand> sharedCommand(const ParseRequest &Request) {
  if (Request.PackDirectory.empty() || Request.Plain ||
      !Request.Overlay.empty())
    return std::nullopt;
  return UnitCommand::split(Request);
}

} // namespace

void Extractor::learn(const ParseRequest &Request) {
  for (const std::string &Pack : Request.NewPacks) {
    Facts Outline = readFactsOutline(Request.PackDirectory / Pack);
    Stored.insert(Outline.Keys.begin(), Outline.Keys.end());
  }
}

CollectorSettings Extractor::settingsFor(const ParseRequest &Request) {
  return {
      {Request.SourceRoot, Request.ObjectRoot},
      Hashers.try_emplace(Request.ObjectRoot, Request.ObjectRoot).first->second,
      Request.PackDirectory.empty() ? NothingStored : Stored};
}

void Extractor::prepare(Handover &Next) {
  ParseRequest &Request = Next.Request;
  learn(Request);
  Request.NewPacks.clear();
  std::optional<UnitCommand> Command = sharedCommand(Request);
  if (Current && !Current->accepts(Request, *Command, MostParentMemory))
    Current.reset();
  if (Next.Headers.empty() ||
      (Current && Current->preload(*Command, Next.Headers)))
    return;
  Current.reset();
  Current =
      std::make_unique<ParseBatch>(Request, *Command, settingsFor(Request));
  if (!Current->preload(*Command, Next.Headers))
    Current.reset();
}

ParseBatch::Outcome Extractor::parseInBatch(const UnitCommand &Command,
                                            CollectedUnit &Out,
                                            ParseReply &Reply) {
  ParseBatch::Outcome Result = Current->parse(Command, Out);
  LastHeaders = Current->publicHeaders();
  if (Result != ParseBatch::Outcome::Parsed)
    Reply.Reason = splitLines(Out.Conflict)[0];
  return Result;
}

std::variant<ParseReply, Handover> Extractor::run(const ParseRequest &Request) {
  using enum ParseBatch::Outcome;
  learn(Request);
  llvm::append_range(LearntPacks, Request.NewPacks);
  ParseReply Reply;
  std::optional<CollectedUnit> Out;
  if (std::optional<UnitCommand> Command = sharedCommand(Request)) {
    ParseBatch::Outcome Result = Conflict;
    if (Current && Current->accepts(Request, *Command, MostBatchMemory))
      Result = parseInBatch(*Command, Out.emplace(), Reply);
    if (Result == Conflict && HasBegun) {
      Handover Left{Request, Reply.Reason, LastHeaders};
      Left.Request.NewPacks = LearntPacks;
      return Left;
    }
    if (Result == Conflict) {
      Current.reset();
      Current =
          std::make_unique<ParseBatch>(Request, *Command, settingsFor(Request));
      Result = parseInBatch(*Command, Out.emplace(), Reply);
    }
    if (Result == Parsed)
      Reply.Route = HasBegun ? ParseRoute::Shared : ParseRoute::NewBatch;
    else
      Current.reset();
    HasBegun = true;
  }
  if (Reply.Route == ParseRoute::Alone)
    Out.emplace(parseAlone(Request, settingsFor(Request)));
  store(Request, *Out, Reply);
  return Reply;
}

void Extractor::store(const ParseRequest &Request, CollectedUnit &Out,
                      ParseReply &Reply) {
  if (Request.PackDirectory.empty()) {
    appendRows(Out.Unit.Bodies, Out.Pack.Bodies);
    Out.Unit.Records = std::move(Out.Pack.Records);
    Out.Unit.Sources = std::move(Out.Pack.Sources);
    std::erase_if(Out.Unit.Sources, [](const SourceFile &Source) {
      return Source.Fingerprint == SourceFile::Absent;
    });
    TreeRoots Roots{Request.SourceRoot, Request.ObjectRoot};
    for (SourceFile &Source : Out.Unit.Sources)
      Source.Path = Roots.absolute(Source.Path);
    Out.Unit.Needs.clear();
  } else if (!Out.Pack.Keys.empty()) {
    Reply.Pack = fmt::format("{:016x}", hashBytes(bytesOf(Out.Pack.Keys)));
    writeFacts(Request.PackDirectory / Reply.Pack, Out.Pack, Out.Symbols);
    Stored.insert(Out.Pack.Keys.begin(), Out.Pack.Keys.end());
  }
  writeFacts(Request.Output, Out.Unit, Out.Symbols);
}

} // namespace kreach
