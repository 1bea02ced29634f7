#include "DraftChecks.h"
#include "kreach/Support/Regex.h"
#include "kreach/Support/Text.h"
#include <algorithm>

namespace kreach {
namespace {

// Each gives the first argument.
const Regex
    TakesLock(R"(^\s*(?:\w+_lock(?:_\w+)?|lock_sock\w*|down_(?:read|write))"
              R"()\(&?([^,()]*)[,)])");
const Regex
    DropsLock(R"(\b(?:\w+_unlock(?:_\w+)?|release_sock|up_(?:read|write)))"
              R"(\(&?([^,()]*)[,)])");
const Regex
    TakesReference(R"(^\s*(?:\w+_(?:get|hold)|get_\w+)\(&?([^,()]+)\);)");
const Regex DropsObject(R"(^\s*(?:\w*(?:free|destroy|_put|_release)\w*|put_\w+)"
                        R"(|[idf]put|brelse)\(&?([^,()]+)[,)])");
const Regex AssignsResult(R"(([A-Za-z_][\w.>-]*) = (?:\(.*\))?\w+\()");

size_t indentOf(std::string_view Line) {
  return std::min(Line.find_first_not_of('\t'), Line.size());
}

class HoldingReader {
public:
  explicit HoldingReader(const DraftedFunction &Function)
      : Function(Function), Lines(Function.Lines) {}

  std::vector<Holding> read() const {
    std::vector<Holding> Found;
    for (size_t At = 1; At < Lines.size(); ++At) {
      std::optional<Holding> Held = takenAt(At);
      if (!Held)
        continue;
      Held->IsDrafted = Function.Added.contains(At);
      for (size_t Later = At + 1; Later < Lines.size(); ++Later)
        if (releases(Later, *Held)) {
          Held->Released = Later;
          Held->IsDrafted |= Function.Added.contains(Later);
        }
      // What is never given back here is handed on, unless it is a new lock.
      if (!Held->Released && !(Held->IsLock && Held->IsDrafted))
        continue;
      findLeaks(*Held);
      Found.push_back(std::move(*Held));
    }
    return Found;
  }

private:
  std::optional<Holding> takenAt(size_t At) const {
    for (const Regex *Form : {&TakesLock, &TakesReference, &AssignsResult})
      if (auto Parts = Form->find(Lines[At]))
        return Holding{std::string((*Parts)[1]), Form == &TakesLock, At};
    return std::nullopt;
  }

  bool releases(size_t At, const Holding &Held) const {
    auto Parts = (Held.IsLock ? DropsLock : DropsObject).find(Lines[At]);
    return Parts && (*Parts)[1] == Held.Object;
  }

  /// Follows a goto to the function's next return.
  bool releasesFromLabel(std::string_view Label, const Holding &Held) const {
    static const Regex Leaves(R"(^\t(?:return|goto)\b)");
    auto Target = std::ranges::find_if(Lines, [&](const std::string &Line) {
      return trim(Line) == std::string(Label) + ':';
    });
    size_t At = Target - Lines.begin();
    // A jump back is a retry, and no exit.
    if (At == Lines.size() || At < Held.Taken)
      return true;
    for (; At < Lines.size() && !Leaves.matches(Lines[At]); ++At)
      if (releases(At, Held))
        return true;
    return At < Lines.size() && Lines[At].starts_with("\tgoto");
  }

  /// The line after the test of whether the taking itself failed.
  size_t afterFailureTest(const Holding &Held) const {
    static const Regex Fails(
        R"(^\s*if \((?:unlikely\()?(?:!|IS_ERR\w*\()?([\w.>-]+)(?:\)| == NULL))");
    size_t At = Held.Taken + 1, Depth = indentOf(Lines[Held.Taken]);
    auto SkipDeeper = [&] {
      while (At < Lines.size() &&
             (trim(Lines[At]).empty() || indentOf(Lines[At]) > Depth))
        ++At;
    };
    SkipDeeper();
    if (!Held.IsLock && At < Lines.size() &&
        Fails.group(Lines[At]) == Held.Object) {
      ++At;
      SkipDeeper();
    }
    return At;
  }

  void findLeaks(Holding &Held) const {
    static const Regex Goto(R"(^\s*goto (\w+);)");
    static const Regex Return(R"(^\s*return\b)");
    static const Regex Failing(
        R"(return (?:-E|ERR_|PTR_ERR|NULL|err|ret;|rc;))");
    size_t Depth = indentOf(Lines[Held.Taken]), ReleasedIn = SIZE_MAX;
    for (size_t At = afterFailureTest(Held); At < Lines.size(); ++At) {
      const std::string &Line = Lines[At];
      size_t Indent = indentOf(Line);
      if (Indent == 0)
        continue;
      if (Indent < ReleasedIn)
        ReleasedIn = SIZE_MAX;
      if (releases(At, Held))
        ReleasedIn = std::min(ReleasedIn, Indent);
      if (ReleasedIn <= Depth || Indent < Depth)
        return;
      if (ReleasedIn != SIZE_MAX)
        continue;
      std::string_view Label = Goto.group(Line);
      if (Label.empty() && !Return.matches(Line))
        continue;
      // Memory outlives a return that succeeds, and so does the last one.
      if (!Label.empty()
              ? !releasesFromLabel(Label, Held)
              : Held.IsLock || (Indent > Depth && Failing.matches(Line)))
        Held.Leaks.push_back(At);
      if (Indent == Depth)
        return;
    }
  }

  const DraftedFunction &Function;
  const std::vector<std::string> &Lines;
};

} // namespace

std::vector<Holding> holdingsIn(const DraftedFunction &Function) {
  return HoldingReader(Function).read();
}

} // namespace kreach
