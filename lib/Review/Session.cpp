#include "kreach/Review/Session.h"
#include "Fields.h"
#include "kreach/Bundle/Prompt.h"
#include "kreach/Index/Index.h"
#include "kreach/Review/GitState.h"
#include "kreach/Review/NewUnits.h"
#include "kreach/Review/State.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Dates.h"
#include "kreach/Support/Installation.h"
#include "kreach/Support/Text.h"
#include <thread>

namespace kreach {
namespace {

constexpr const char *ManifestName = "targets.json";

fs::path bundleName(const Candidate &Reviewed, unsigned Rank) {
  return fmt::format("bundles/{:02}-{}.md", Rank, flatName(Reviewed.Path));
}

fs::path sweepName(const Manifest &Units, unsigned Number) {
  return fmt::format(
      "bundles/{:04}-{}.md", Number,
      flatName(Units.Sweeps.at(Number - 1).Functions.at(0).Code.File));
}

fs::path newestSession(const fs::path &Given) {
  std::vector<fs::path> Sessions = sessionsIn(Given);
  if (Sessions.size() > 1)
    note("using {}, the newest of {} reviews", Sessions.back().string(),
         Sessions.size());
  return Sessions.back();
}

std::string sweepOverview(const Manifest &Units) {
  std::string Text = fmt::format(
      "# Review of {}\n\nProfile {}, {}, made {}.\n\n"
      "| Sweep | Of | Functions | Tokens | Prompt |\n|---|---|---|---|---|\n",
      escapedName(Units.RepoRoot.string()), escapedName(Units.Profile),
      counted(Units.Sweeps.size(), "sweep"), Units.CreatedAt);
  for (unsigned Number = 0; const SweepPrompt &Sweep : Units.Sweeps) {
    ++Number;
    Text += fmt::format("| {} | `{}` | {} | {} | {} |\n", Number,
                        escapedName(Sweep.Title), Sweep.Functions.size(),
                        Sweep.Tokens, sweepName(Units, Number).string());
  }
  return Text;
}

std::string unitOverview(const Manifest &Units) {
  std::string Text = fmt::format(
      "# Review of {}\n\nProfile {}, {} units, made {}. A rank orders the work "
      "and is not a finding.\n\n"
      "| Rank | Score | Unit | Entry | Privilege | Setup | Prompt |\n"
      "|---|---|---|---|---|---|---|\n",
      escapedName(Units.RepoRoot.string()), escapedName(Units.Profile),
      Units.Candidates.size(), Units.CreatedAt);
  for (unsigned Rank = 0; const Candidate &Reviewed : Units.Candidates) {
    ++Rank;
    Text += fmt::format(
        "| {} | {:.4g} | `{}` | {} | {} | {} | {} |\n", Rank, Reviewed.Score,
        escapedName(Reviewed.target()), escapedName(Reviewed.Entrypoint),
        Reviewed.Privilege, Reviewed.Setup,
        Rank <= Units.TopN ? bundleName(Reviewed, Rank).string() : "on demand");
  }
  return Text;
}

std::string sessionOverview(const Manifest &Units) {
  return (Units.Sweeps.empty() ? unitOverview(Units) : sweepOverview(Units)) +
         "\nIn this directory:\n\n"
         "- `kreach next .` prints the next prompt. Save the answer as "
         "`codex_response.txt`, then run `kreach loop .`\n"
         "- `kreach batch .` writes several prompts at once, and records their "
         "answers.\n"
         "- `kreach autopilot .` does the same with a model, unattended.\n"
         "- `kreach status .` shows the verdicts so far.\n";
}

/// For a person to fill in, one copy for each bug that they have validated.
Json findingTemplate() {
  Json Blank;
  for (const char *Key :
       {"title", "bug_class", "impact", "entrypoint", "privilege",
        "attacker_control", "broken_invariant", "why_checks_fail"})
    Blank[Key] = "";
  for (const char *Key : {"affected_files", "evidence", "next_steps"})
    Blank[Key] = Json::array();
  Blank["confidence"] = 0;
  return Blank;
}

void describeOrigin(Manifest &Units) {
  for (fs::path *Path :
       {&Units.RepoRoot, &Units.BuildDirectory, &Units.IndexDirectory,
        &Units.HistoryFile, &Units.Templates})
    if (!Path->empty())
      *Path = fs::weakly_canonical(fs::absolute(*Path));
  for (InputFile *Input :
       {&Units.KernelConfig, &Units.ProfileFile, &Units.SyzbotData})
    *Input = InputFile::of(Input->Path);
  GitState Git = readGitState(Units.RepoRoot);
  Units.GitHead = Git.Head;
  Units.GitDirty = Git.dirty();
  Units.CreatedAt = utcNow();
  Units.CreatedBy = fmt::format("kreach {}", version());
}

void keepSources(const fs::path &Draft, const Index &Kernel, Manifest &Units) {
  std::map<std::string, std::string> Digests;
  auto DigestOf = [&](const std::string &File) {
    auto [Known, IsNew] = Digests.try_emplace(File);
    if (const SourceLines &Lines = Kernel.sourceLines(File);
        IsNew && !Lines.empty())
      Known->second = keepSource(Draft, Lines, Durability::Cache);
    return Known->second;
  };
  for (Candidate &Reviewed : Units.Candidates)
    Reviewed.SourceDigest = DigestOf(Reviewed.Path);
  for (SweepPrompt &Sweep : Units.Sweeps)
    for (SweptFunction &Swept : Sweep.Functions)
      Swept.Code.Digest = DigestOf(Swept.Code.File);
  for (SweptFunction &Swept : Units.SweptEarlier)
    Swept.Code.Digest = DigestOf(Swept.Code.File);
}

void writeManifest(const fs::path &File, const Manifest &Units) {
  size_t Size = 0;
  writeCandidates(headOf(Units), Units, SIZE_MAX, [&](std::string_view Text) {
    Size += Text.size();
    if (Size > Manifest::SizeLimit)
      throw InputError("a review of {} units would pass the limit of {} MiB; "
                       "lower --limit",
                       Units.Candidates.size(), Manifest::SizeLimit / MiB);
    appendToFile(File, Text, Durability::Synced);
  });
}

/// Names have one second's resolution, so a second scan may have to wait.
fs::path publishSession(const fs::path &Draft, const fs::path &Out) {
  for (;;) {
    fs::path Final = Out / formatTime(time(nullptr), "session-%Y%m%dT%H%M%SZ");
    std::error_code Error;
    fs::rename(Draft, Final, Error);
    if (!Error)
      return Final;
    if (Error != std::errc::directory_not_empty &&
        Error != std::errc::file_exists)
      throw Failure("cannot make {}: {}; choose another --out", Final.string(),
                    Error.message());
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
}

} // namespace

std::vector<fs::path> sessionsIn(const fs::path &Given) {
  if (isThere(Given / ManifestName))
    return {fs::canonical(Given)};
  std::vector<fs::path> Sessions;
  for (const fs::path &Entry : entriesOf(Given))
    if (Entry.filename().string().starts_with("session-") &&
        isThere(Entry / ManifestName))
      Sessions.push_back(fs::canonical(Entry));
  if (Sessions.empty())
    throw InputError("{} is not a review directory: it has no {}; give the "
                     "session= path that `kreach scan` printed",
                     Given.string(), ManifestName);
  std::ranges::sort(Sessions, {}, &fs::path::filename);
  return Sessions;
}

KernelIdentity identityOf(const Index &Kernel) {
  uint64_t Files = 0;
  for (Symbol File : Kernel.units())
    Files = mixHash(Files, hashBytes(Kernel.graph().text(File)));
  const Origin &From = Kernel.origin();
  return {From.Build.Version, From.Build.Arch, fmt::format("{:016x}", Files),
          fmt::format("{:016x}", From.Fingerprint)};
}

Session::Session(const fs::path &Given)
    : Directory(newestSession(Given)),
      Units(readManifest(Directory / ManifestName)) {}

void Session::follow(const std::vector<Candidate> &AddedUnits) {
  Added.resize(std::min(Added.size(), AddedUnits.size()));
  Added.insert(Added.end(), AddedUnits.begin() + std::ssize(Added),
               AddedUnits.end());
}

const Candidate &Session::candidate(unsigned Rank) const {
  if (Rank < 1 || Rank > unitCount())
    throw InputError("there is no rank {}: this review has {} units; `kreach "
                     "inspect` lists them",
                     Rank, unitCount());
  size_t Own = Units.Candidates.size();
  return Rank <= Own ? Units.Candidates[Rank - 1] : Added[Rank - Own - 1];
}

fs::path Session::bundleFile(unsigned Rank) const {
  fs::path Name = bundleName(candidate(Rank), Rank);
  return Directory / (Rank <= Units.Candidates.size()
                          ? Name
                          : "investigations" / Name.filename());
}

fs::path Session::sweepFile(unsigned Number) const {
  return Directory / sweepName(Units, Number);
}

Session createSession(const fs::path &Out, Manifest Units,
                      const std::vector<std::string> &Bundles,
                      const Index *Kernel,
                      const std::function<void(const Session &)> &Complete) {
  ScratchDirectory Scratch(Out);
  makeIgnoredDirectory(Scratch.path());
  fs::path Draft = Scratch / "session";
  makeIgnoredDirectory(Draft);
  describeOrigin(Units);
  if (Kernel) {
    Units.Kernel = identityOf(*Kernel);
    Units.Surface = surfaceTotalsOf(*Kernel);
    keepSources(Draft, *Kernel, Units);
  }
  Units.TopN = std::min(Bundles.size(), Units.Candidates.size());
  for (unsigned Rank = 1; Rank <= Units.TopN; ++Rank)
    writeFile(Draft / bundleName(Units.Candidates[Rank - 1], Rank),
              Bundles[Rank - 1], Durability::Cache);
  for (unsigned Number = 1; Number <= Units.Sweeps.size(); ++Number)
    writeFile(Draft / sweepName(Units, Number), Bundles.at(Number - 1),
              Durability::Cache);
  writeFile(Draft / "SESSION.md", sessionOverview(Units));
  writeFile(Draft / "finding_template.json",
            dumpJson(findingTemplate()) + '\n');
  writeManifest(Draft / ManifestName, Units);
  if (Complete)
    Complete(Session(Draft, Units));
  Session Made(fs::canonical(publishSession(Draft, Out)), std::move(Units));
  FileLock Lock = FileLock::acquire(Made.lockFile());
  writeState(Made, readState(Made.directory()));
  return Made;
}

} // namespace kreach
