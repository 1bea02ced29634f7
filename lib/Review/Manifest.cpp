#include "kreach/Review/Manifest.h"
#include "Fields.h"
#include <cmath>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/SHA256.h>

namespace kreach {
namespace {

/// kernel-harness's scores and weights are integers; keep whole ones so.
Json scoreJson(double Value) {
  double Rounded = std::round(Value * 1000) / 1000;
  return Rounded == std::trunc(Rounded) ? Json(int64_t(Rounded))
                                        : Json(Rounded);
}

Json inputJson(const InputFile &Input) {
  if (Input.Path.empty())
    return {};
  return {{"path", Input.Path.string()}, {"sha256", Input.Sha256}};
}

InputFile inputFrom(const Json &Input) {
  return {field(Input, "path"), field(Input, "sha256")};
}

std::vector<std::string> textsOf(const Json &Object, const char *Key) {
  std::vector<std::string> Texts;
  for (const Json &Item : listField(Object, Key))
    Texts.push_back(Item.is_string() ? Item.get<std::string>()
                                     : dumpJson(Item, -1));
  return Texts;
}

Json sweptJson(const SweptFunction &Swept) {
  Json Object = toJson(Swept.Code);
  Object["attackers"] = Swept.Attackers;
  return Object;
}

SweptFunction sweptFrom(const Json &Object) {
  SweptFunction Swept{codeFrom(Object), textsOf(Object, "attackers")};
  if (!Swept.Code || Swept.Code.Function.empty())
    throw InputError("a swept function has no \"file\" or no \"function\"");
  return Swept;
}

Manifest manifestFrom(const Json &Root) {
  const Json &Origin = member(Root, "origin");
  Manifest Units{
      .Version = schemaVersion(Root, "targets", Manifest::NewestVersion),
      .RepoRoot = field(Root, "repo_root"),
      .BuildDirectory = field(Origin, "build_directory"),
      .IndexDirectory = field(Origin, "index_directory"),
      .Profile = field(Origin, "profile"),
      .KernelConfig = inputFrom(member(Origin, "kernel_config")),
      .ProfileFile = inputFrom(member(Origin, "profile_file")),
      .SyzbotData = inputFrom(member(Origin, "syzbot_data")),
      .HistoryFile = field(Origin, "history"),
      .Templates = field(Origin, "templates"),
      .TokenBudget = field(Origin, "token_budget", Manifest().TokenBudget),
      .TopN = field<unsigned>(Root, "top_n"),
      .CreatedAt = field(Origin, "created_at"),
      .CreatedBy = field(Origin, "created_by"),
      .GitHead = field(Origin, "git_head"),
      .GitDirty = field<bool>(Origin, "git_dirty"),
      .Kernel = {field(Origin, "kernel_version"), field(Origin, "arch"),
                 field(Origin, "files_digest"), field(Origin, "index_digest")}};
  if (Units.RepoRoot.empty() || !Root.contains("candidates"))
    throw InputError("\"repo_root\" or \"candidates\" is missing");
  listField(Root, "candidates");
  for (const Json &Item : listField(Root, "sweeps"))
    Units.Sweeps.push_back({field(Item, "title"),
                            field<unsigned>(Item, "tokens"),
                            mapped(listField(Item, "functions"), sweptFrom)});
  for (const SweepPrompt &Sweep : Units.Sweeps)
    if (Sweep.Functions.empty())
      throw InputError("a sweep has no \"functions\"");
  Units.SweptEarlier = mapped(listField(Root, "swept_earlier"), sweptFrom);
  for (const Json &Item : listField(Root, "surface"))
    Units.Surface[field(Item, "attacker")] = {
        field<uint64_t>(Item, "functions"), field<uint64_t>(Item, "lines")};
  return Units;
}

} // namespace

std::string Candidate::target() const {
  return Function.empty() ? Path : Path + "::" + Function;
}

std::vector<std::string> Candidate::attackers() const {
  std::vector<std::string> Names = Actors;
  std::ranges::replace(Names, std::string("local"),
                       Needs.empty() ? Privilege : Needs);
  return Names;
}

void addToSurface(SurfaceTotals &Totals, std::string_view File, unsigned Lines,
                  const std::vector<std::string> &Attackers) {
  if (Attackers.empty() || !File.ends_with(".c"))
    return;
  auto Add = [&](CodeAmount &To) {
    ++To.Functions;
    To.Lines += Lines;
  };
  Add(Totals["all"]);
  for (const std::string &Name : Attackers)
    Add(Totals[Name]);
}

Candidate candidateFrom(const Json &Item) {
  Candidate Reviewed{.Path = field(Item, "path"),
                     .Function = field(Item, "function"),
                     .Line = field<unsigned>(Item, "line"),
                     .EndLine = field<unsigned>(Item, "end_line"),
                     .Subsystem = field(Item, "subsystem"),
                     .Entrypoint = field(Item, "entrypoint"),
                     .Score = field<double>(Item, "score"),
                     .Status = field(Item, "status"),
                     .Privilege = field(Item, "privilege"),
                     .Setup = field(Item, "setup"),
                     .Needs = field(Item, "needs"),
                     .Actors = textsOf(Item, "actors"),
                     .Related = textsOf(Item, "related"),
                     .PathSignals = textsOf(Item, "path_signals"),
                     .Reasons = textsOf(Item, "reasons"),
                     .Instruction = field(Item, "instruction"),
                     .SourceDigest = field(Item, "source_digest"),
                     .AskedLine = field<unsigned>(Item, "asked_line"),
                     .Suspicion = field(Item, "suspicion"),
                     .Sweep = field<unsigned>(Item, "sweep")};
  if (Reviewed.Path.empty())
    throw InputError("a candidate has no \"path\"");
  for (const Json &Part : listField(Item, "score_parts"))
    Reviewed.ScoreParts.push_back(
        {field(Part, "name"), field<double>(Part, "value")});
  for (const Json &Hit : listField(Item, "signals"))
    Reviewed.Signals.push_back(
        {field(Hit, "name"), field<double>(Hit, "weight"),
         field<unsigned>(Hit, "line_no"), field(Hit, "line"),
         field(Hit, "rationale"), field(Hit, "file")});
  for (const Json &Lead : listField(Item, "external_signals")) {
    const Json &Metadata = member(Lead, "metadata");
    Reviewed.Leads.push_back(
        {field(Lead, "source"), field<double>(Lead, "weight"),
         field(Lead, "summary"), field(Lead, "url"),
         Metadata.is_object() ? dumpJson(Metadata, -1) : ""});
  }
  for (const Json &Text : listField(Item, "attachments"))
    Reviewed.Attachments.emplace_back(field(Text, "title"),
                                      field(Text, "text"));
  return Reviewed;
}

InputFile InputFile::of(const fs::path &Path) {
  if (Path.empty())
    return {};
  std::optional<std::string> Bytes = tryReadFile(Path, 1024 * MiB);
  return {fs::absolute(Path),
          Bytes ? llvm::toHex(
                      llvm::SHA256::hash(llvm::arrayRefFromStringRef(*Bytes)),
                      /*LowerCase=*/true)
                : ""};
}

Json toJson(const Candidate &Reviewed) {
  Json Parts = Json::array(), Signals = Json::array(), Leads = Json::array();
  for (const CandidateScorePart &Part : Reviewed.ScoreParts)
    Parts.push_back({{"name", Part.Name}, {"value", scoreJson(Part.Value)}});
  for (const CandidateSignal &Hit : Reviewed.Signals)
    Signals.push_back({{"name", Hit.Name},
                       {"weight", scoreJson(Hit.Weight)},
                       {"file", Hit.File.empty() ? Reviewed.Path : Hit.File},
                       {"line_no", Hit.Line},
                       {"line", Hit.Text},
                       {"rationale", Hit.Rationale}});
  for (const CandidateLead &Lead : Reviewed.Leads)
    Leads.push_back(
        {{"source", Lead.Source},
         {"weight", scoreJson(Lead.Weight)},
         {"summary", Lead.Summary},
         {"url", Lead.Url},
         {"metadata", Lead.Metadata.empty()
                          ? Json::object()
                          : parseJson(Lead.Metadata, "a lead's metadata")}});
  Json Whole{{"path", Reviewed.Path},
             {"function", loose::orNull(Reviewed.Function)},
             {"line", Reviewed.Line},
             {"end_line", Reviewed.EndLine},
             {"subsystem", Reviewed.Subsystem},
             {"entrypoint", Reviewed.Entrypoint},
             {"score", scoreJson(Reviewed.Score)},
             {"score_parts", Parts},
             {"status", loose::orNull(Reviewed.Status)},
             {"privilege", loose::orNull(Reviewed.Privilege)},
             {"setup", loose::orNull(Reviewed.Setup)},
             {"needs", loose::orNull(Reviewed.Needs)},
             {"actors", Reviewed.Actors},
             {"related", Reviewed.Related},
             {"path_signals", Reviewed.PathSignals},
             {"reasons", Reviewed.Reasons},
             {"signals", Signals},
             {"external_signals", Leads},
             {"source_digest", loose::orNull(Reviewed.SourceDigest)}};
  if (!Reviewed.Instruction.empty())
    Whole["instruction"] = Reviewed.Instruction;
  for (const auto &[Title, Text] : Reviewed.Attachments)
    Whole["attachments"].push_back({{"title", Title}, {"text", Text}});
  if (Reviewed.AskedLine)
    Whole["asked_line"] = Reviewed.AskedLine;
  if (!Reviewed.Suspicion.empty())
    Whole["suspicion"] = Reviewed.Suspicion;
  if (Reviewed.Sweep)
    Whole["sweep"] = Reviewed.Sweep;
  return Whole;
}

Json headOf(const Manifest &Units) {
  Json Head{{"schema", Units.Sweeps.empty() && Units.SweptEarlier.empty()
                           ? "kreach.targets/1"
                           : "kreach.targets/2"},
            {"repo_root", Units.RepoRoot.string()},
            {"candidate_count", Units.Candidates.size()},
            {"top_n", Units.TopN},
            {"origin",
             {{"created_at", Units.CreatedAt},
              {"created_by", Units.CreatedBy},
              {"git_head", loose::orNull(Units.GitHead)},
              {"git_dirty", Units.GitDirty},
              {"build_directory", loose::orNull(Units.BuildDirectory.native())},
              {"index_directory", loose::orNull(Units.IndexDirectory.native())},
              {"kernel_config", inputJson(Units.KernelConfig)},
              {"profile", Units.Profile},
              {"profile_file", inputJson(Units.ProfileFile)},
              {"syzbot_data", inputJson(Units.SyzbotData)},
              {"history", loose::orNull(Units.HistoryFile.native())},
              {"templates", loose::orNull(Units.Templates.native())},
              {"token_budget", Units.TokenBudget},
              {"kernel_version", Units.Kernel.Version},
              {"arch", Units.Kernel.Arch},
              {"files_digest", Units.Kernel.Files},
              {"index_digest", Units.Kernel.Index}}}};
  for (const auto &[Name, Amount] : Units.Surface)
    Head["surface"].push_back({{"attacker", Name},
                               {"functions", Amount.Functions},
                               {"lines", Amount.Lines}});
  for (unsigned Number = 0; const SweepPrompt &Sweep : Units.Sweeps)
    Head["sweeps"].push_back(
        {{"number", ++Number},
         {"title", Sweep.Title},
         {"tokens", Sweep.Tokens},
         {"functions", mapped(Sweep.Functions, sweptJson)}});
  if (!Units.SweptEarlier.empty())
    Head["swept_earlier"] = mapped(Units.SweptEarlier, sweptJson);
  return Head;
}

void writeCandidates(const Json &Head, const Manifest &Units, size_t Count,
                     const TextSink &Write) {
  writeJsonWithList(
      Head, "candidates", std::min(Count, Units.Candidates.size()),
      [&](size_t I) { return toJson(Units.Candidates[I]); }, Write);
}

Manifest readManifest(const fs::path &File) {
  std::vector<Candidate> Candidates;
  DeferredError Fault;
  Json Root =
      readJson(File, Manifest::SizeLimit, "candidates", [&](const Json &Item) {
        Fault.attempt([&] { Candidates.push_back(candidateFrom(Item)); });
      });
  try {
    Manifest Units = manifestFrom(Root);
    Fault.raise();
    Units.Candidates = std::move(Candidates);
    return Units;
  } catch (const InputError &Error) {
    throw InputError(
        "cannot use {}: {}; correct it, or run `kreach scan` again",
        File.string(), Error.what());
  }
}

} // namespace kreach
