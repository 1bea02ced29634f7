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

Candidate candidateFrom(const Json &Item) {
  Candidate Unit{.Path = field(Item, "path"),
                 .Function = field(Item, "function"),
                 .Line = field<unsigned>(Item, "line"),
                 .EndLine = field<unsigned>(Item, "end_line"),
                 .Subsystem = field(Item, "subsystem"),
                 .Entrypoint = field(Item, "entrypoint"),
                 .Score = field<double>(Item, "score"),
                 .Status = field(Item, "status"),
                 .Privilege = field(Item, "privilege"),
                 .Setup = field(Item, "setup"),
                 .Actors = textsOf(Item, "actors"),
                 .Related = textsOf(Item, "related"),
                 .PathSignals = textsOf(Item, "path_signals"),
                 .Reasons = textsOf(Item, "reasons"),
                 .Instruction = field(Item, "instruction"),
                 .SourceDigest = field(Item, "source_digest")};
  if (Unit.Path.empty())
    throw InputError("a candidate has no \"path\"");
  for (const Json &Part : listField(Item, "score_parts"))
    Unit.ScoreParts.push_back(
        {field(Part, "name"), field<double>(Part, "value")});
  for (const Json &Hit : listField(Item, "signals"))
    Unit.Signals.push_back({field(Hit, "name"), field<double>(Hit, "weight"),
                            field<unsigned>(Hit, "line_no"), field(Hit, "line"),
                            field(Hit, "rationale"), field(Hit, "file")});
  for (const Json &Lead : listField(Item, "external_signals")) {
    const Json &Metadata = member(Lead, "metadata");
    Unit.Leads.push_back({field(Lead, "source"), field<double>(Lead, "weight"),
                          field(Lead, "summary"), field(Lead, "url"),
                          Metadata.is_object() ? dumpJson(Metadata, -1) : ""});
  }
  for (const Json &Text : listField(Item, "attachments"))
    Unit.Attachments.emplace_back(field(Text, "title"), field(Text, "text"));
  return Unit;
}

Manifest manifestFrom(const Json &Root) {
  const Json &Origin = member(Root, "origin");
  Manifest Units{
      .Version = schemaVersion(Root, "targets", Manifest::CurrentVersion),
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
  return Units;
}

} // namespace

std::string Candidate::target() const {
  return Function.empty() ? Path : Path + "::" + Function;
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

Json toJson(const Candidate &Unit) {
  Json Parts = Json::array(), Signals = Json::array(), Leads = Json::array();
  for (const CandidateScorePart &Part : Unit.ScoreParts)
    Parts.push_back({{"name", Part.Name}, {"value", scoreJson(Part.Value)}});
  for (const CandidateSignal &Hit : Unit.Signals)
    Signals.push_back({{"name", Hit.Name},
                       {"weight", scoreJson(Hit.Weight)},
                       {"file", Hit.File.empty() ? Unit.Path : Hit.File},
                       {"line_no", Hit.Line},
                       {"line", Hit.Text},
                       {"rationale", Hit.Rationale}});
  for (const CandidateLead &Lead : Unit.Leads)
    Leads.push_back(
        {{"source", Lead.Source},
         {"weight", scoreJson(Lead.Weight)},
         {"summary", Lead.Summary},
         {"url", Lead.Url},
         {"metadata", Lead.Metadata.empty()
                          ? Json::object()
                          : parseJson(Lead.Metadata, "a lead's metadata")}});
  Json Whole{{"path", Unit.Path},
             {"function", nullIfEmpty(Unit.Function)},
             {"line", Unit.Line},
             {"end_line", Unit.EndLine},
             {"subsystem", Unit.Subsystem},
             {"entrypoint", Unit.Entrypoint},
             {"score", scoreJson(Unit.Score)},
             {"score_parts", Parts},
             {"status", nullIfEmpty(Unit.Status)},
             {"privilege", nullIfEmpty(Unit.Privilege)},
             {"setup", nullIfEmpty(Unit.Setup)},
             {"actors", Unit.Actors},
             {"related", Unit.Related},
             {"path_signals", Unit.PathSignals},
             {"reasons", Unit.Reasons},
             {"signals", Signals},
             {"external_signals", Leads},
             {"source_digest", nullIfEmpty(Unit.SourceDigest)}};
  if (!Unit.Instruction.empty())
    Whole["instruction"] = Unit.Instruction;
  for (const auto &[Title, Text] : Unit.Attachments)
    Whole["attachments"].push_back({{"title", Title}, {"text", Text}});
  return Whole;
}

Json headOf(const Manifest &Units) {
  return {
      {"schema", fmt::format("kreach.targets/{}", Manifest::CurrentVersion)},
      {"repo_root", Units.RepoRoot.string()},
      {"candidate_count", Units.Candidates.size()},
      {"top_n", Units.TopN},
      {"origin",
       {{"created_at", Units.CreatedAt},
        {"created_by", Units.CreatedBy},
        {"git_head", nullIfEmpty(Units.GitHead)},
        {"git_dirty", Units.GitDirty},
        {"build_directory", nullIfEmpty(Units.BuildDirectory)},
        {"index_directory", nullIfEmpty(Units.IndexDirectory)},
        {"kernel_config", inputJson(Units.KernelConfig)},
        {"profile", Units.Profile},
        {"profile_file", inputJson(Units.ProfileFile)},
        {"syzbot_data", inputJson(Units.SyzbotData)},
        {"history", nullIfEmpty(Units.HistoryFile)},
        {"templates", nullIfEmpty(Units.Templates)},
        {"token_budget", Units.TokenBudget},
        {"kernel_version", Units.Kernel.Version},
        {"arch", Units.Kernel.Arch},
        {"files_digest", Units.Kernel.Files},
        {"index_digest", Units.Kernel.Index}}}};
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
  Json Root = readJsonWithList(
      File, Manifest::SizeLimit, "candidates", [&](const Json &Item) {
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
