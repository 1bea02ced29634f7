#include "kreach/Review/Session.h"
#include "Fields.h"
#include "kreach/Bundle/Prompt.h"
#include "kreach/Index/Index.h"
#include "kreach/Review/GitState.h"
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

fs::path newestSession(const fs::path &Given) {
  std::vector<fs::path> Sessions = sessionsIn(Given);
  if (Sessions.size() > 1)
    note("using {}, the newest of {} reviews", Sessions.back().string(),
         Sessions.size());
  return Sessions.back();
}

std::string sessionOverview(const Manifest &Units) {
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
  return Text +
         "\nIn this directory:\n\n"
         "- `kreach next .` prints the next prompt. Save the answer as "
         "`codex_response.txt`, then run `kreach loop .`\n"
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
  for (Candidate &Reviewed : Units.Candidates) {
    auto [Known, IsNew] = Digests.try_emplace(Reviewed.Path);
    if (const SourceLines &Lines = Kernel.sourceLines(Reviewed.Path);
        IsNew && !Lines.empty())
      Known->second = keepSource(Draft, Lines, Durability::Cache);
    Reviewed.SourceDigest = Known->second;
  }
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

const Candidate &Session::candidate(unsigned Rank) const {
  if (Rank < 1 || Rank > Units.Candidates.size())
    throw InputError("there is no rank {}: this review has {} units; `kreach "
                     "inspect` lists them",
                     Rank, Units.Candidates.size());
  return Units.Candidates[Rank - 1];
}

fs::path Session::bundleFile(unsigned Rank) const {
  return Directory / bundleName(candidate(Rank), Rank);
}

Session createSession(const fs::path &Out, Manifest Units,
                      const std::vector<std::string> &Bundles,
                      const Index *Kernel) {
  ScratchDirectory Scratch(Out);
  makeIgnoredDirectory(Scratch.path());
  fs::path Draft = Scratch / "session";
  makeIgnoredDirectory(Draft);
  describeOrigin(Units);
  if (Kernel) {
    Units.Kernel = identityOf(*Kernel);
    keepSources(Draft, *Kernel, Units);
  }
  Units.TopN = std::min(Bundles.size(), Units.Candidates.size());
  for (unsigned Rank = 1; Rank <= Units.TopN; ++Rank)
    writeFile(Draft / bundleName(Units.Candidates[Rank - 1], Rank),
              Bundles[Rank - 1], Durability::Cache);
  writeFile(Draft / "SESSION.md", sessionOverview(Units));
  writeFile(Draft / "finding_template.json",
            dumpJson(findingTemplate()) + '\n');
  writeManifest(Draft / ManifestName, Units);
  Session Made(fs::canonical(publishSession(Draft, Out)), std::move(Units));
  FileLock Lock = FileLock::acquire(Made.lockFile());
  writeState(Made, readState(Made.directory()));
  return Made;
}

} // namespace kreach
