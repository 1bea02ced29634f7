#include "kreach/Review/KeptSource.h"
#include "Fields.h"
#include "Prose.h"
#include "kreach/Review/Session.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

constexpr size_t KeptFileLimit = 128 * MiB, MaxCachedLines = 500'000;

/// Stands for a line that a prompt left out. No real line has a "\r".
constexpr std::string_view NotKept = "\r";

std::string digestOfText(std::string_view Text) {
  return fmt::format("{:016x}", hashBytes(Text));
}

fs::path keptFile(const fs::path &Review, const std::string &Digest) {
  return Review / "sources" / (flatName(Digest) + ".txt");
}

/// The numbered lines under the prompt's "// FILE".
SourceLines linesInPrompt(const CodeVersion &Code) {
  static const RE2 Numbered(R"(([1-9]\d{0,5})(?:\t(.*))?)");
  std::string Prompt = readIfThere(Code.Prompt, KeptFileLimit),
              Heading = fmt::format("```c\n// {}\n", Code.File), Text;
  size_t Start = Prompt.find(Heading), Number = 0;
  SourceLines Lines;
  if (Start == std::string::npos)
    return Lines;
  for (std::string_view Line :
       splitLines(std::string_view(Prompt).substr(Start + Heading.size()))) {
    if (Line == "[...]" || Line.ends_with(" [line cut]"))
      continue;
    if (!RE2::FullMatch(pieceOf(Line), Numbered, &Number, &Text))
      break;
    Lines.resize(Number - 1, std::string(NotKept));
    Lines.push_back(Text);
  }
  return Lines;
}

std::span<const std::string> bodyOf(const CodeVersion &Code,
                                    const SourceLines &Lines) {
  if (Code.Function.empty())
    return Lines;
  if (!Code.Line || Code.Line > Code.EndLine || Code.EndLine > Lines.size())
    return {};
  return std::span(Lines).subspan(Code.Line - 1, Code.EndLine - Code.Line + 1);
}

bool isKeptAs(const std::string &Line, const std::string &Kept) {
  return Line == Kept || Kept == NotKept;
}

} // namespace

Json toJson(const CodeVersion &Code) {
  if (!Code)
    return {};
  return {{"file", Code.File},
          {"function", loose::orNull(Code.Function)},
          {"line", Code.Line},
          {"end_line", Code.EndLine},
          {"digest", Code.Digest}};
}

CodeVersion codeFrom(const Json &Object) {
  return {field(Object, "file"), field(Object, "function"),
          field<unsigned>(Object, "line"), field<unsigned>(Object, "end_line"),
          field(Object, "digest")};
}

std::string keepSource(const fs::path &Review, const SourceLines &Lines,
                       Durability How) {
  std::string Text = join(Lines, "\n") + '\n', Digest = digestOfText(Text);
  if (fs::path File = keptFile(Review, Digest);
      tryReadFile(File, KeptFileLimit) != Text)
    writeFile(File, Text, How);
  return Digest;
}

const std::string *lineOf(const SourceLines &Lines, int64_t Number) {
  return Number < 1 || size_t(Number) > Lines.size() ||
                 Lines[Number - 1] == NotKept
             ? nullptr
             : &Lines[Number - 1];
}

std::string_view nameOf(Drift::Kind How) {
  constexpr std::string_view Names[] = {"unknown", "same", "moved", "changed"};
  return Names[size_t(How)];
}

template <typename Reader>
std::shared_ptr<const SourceLines> KeptSource::cached(const std::string &Key,
                                                      const Reader &Read) {
  if (auto Known = Cache.find(Key); Known != Cache.end())
    return Known->second;
  if (CachedLines > MaxCachedLines) {
    Cache.clear();
    CachedLines = 0;
  }
  auto Lines = std::make_shared<const SourceLines>(Read());
  CachedLines += Lines->size();
  return Cache[Key] = Lines;
}

std::shared_ptr<const SourceLines>
KeptSource::keptLines(const CodeVersion &Code) {
  if (Code.Digest.empty())
    return cached("prompt " + Code.Prompt.string(),
                  [&] { return linesInPrompt(Code); });
  return cached("kept " + Code.Digest, [&] {
    std::string Text =
        readIfThere(keptFile(Home.directory(), Code.Digest), KeptFileLimit);
    std::vector<std::string_view> Lines;
    if (digestOfText(Text) == Code.Digest)
      Lines = splitLines(Text);
    return SourceLines(Lines.begin(), Lines.end());
  });
}

std::shared_ptr<const SourceLines>
KeptSource::treeLines(const std::string &File) {
  return cached("tree " + File, [&] {
    return Tree.find(File) ? Tree.lines(File) : SourceLines();
  });
}

CodeVersion KeptSource::scanned(unsigned Rank) {
  const Candidate &Reviewed = Home.candidate(Rank);
  CodeVersion Code{Reviewed.Path, Reviewed.Function, Reviewed.Line,
                   Reviewed.EndLine, Reviewed.SourceDigest};
  if (Code.Digest.empty()) {
    if (Code.Function.empty())
      return {};
    Code.Prompt = Home.bundleFile(Rank);
    // The prompt may have been written after an edit.
    std::shared_ptr<const SourceLines> Lines = keptLines(Code);
    if (!lineOf(*Lines, Code.Line) || Lines->size() > Code.EndLine)
      for (Code.Line = 1;
           Code.Line < Lines->size() && !lineOf(*Lines, Code.Line);)
        ++Code.Line;
    Code.EndLine = Lines->size();
  }
  return bodyOf(Code, *keptLines(Code)).empty() ? CodeVersion() : Code;
}

bool KeptSource::isSameText(const CodeVersion &Earlier,
                            const CodeVersion &Later) {
  std::shared_ptr<const SourceLines> Then = keptLines(Earlier),
                                     Now = keptLines(Later);
  // A prompt may hold only a part of the function.
  if (Earlier.Digest.empty())
    return Later && driftOf(Earlier).How != Drift::Kind::Changed;
  return Later &&
         std::ranges::equal(bodyOf(Later, *Now), bodyOf(Earlier, *Then));
}

Drift KeptSource::driftOf(const CodeVersion &Code) {
  using enum Drift::Kind;
  std::shared_ptr<const SourceLines> Then = keptLines(Code);
  std::span<const std::string> Body = bodyOf(Code, *Then);
  if (Body.empty() || !fs::is_directory(Tree.root()))
    return {};
  std::shared_ptr<const SourceLines> Now = treeLines(Code.File);
  if (std::ranges::equal(bodyOf(Code, *Now), Body, isKeptAs))
    return {Same, Code.Line};
  auto Found = std::ranges::search(*Now, Body, isKeptAs);
  if (Found.empty() || Code.Function.empty())
    return {Changed};
  return {Moved, unsigned(Found.begin() - Now->begin() + 1)};
}

} // namespace kreach
