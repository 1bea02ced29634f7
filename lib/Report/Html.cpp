#include "Description.h"
#include "kreach/Report/Report.h"
#include "kreach/Support/Installation.h"
#include "kreach/Support/Json.h"
#include <llvm/Support/Base64.h>
#include <llvm/Support/SHA256.h>

namespace kreach {
namespace {

/// A browser opens this much. Past the first size the units that follow have no
/// trajectories, and past the second no source or path.
constexpr size_t TrajectoriesWithin = 64 * MiB, SourceWithin = 128 * MiB,
                 PageLimit = 256 * MiB, MaxUnansweredUnits = 10'000;

std::string pagePart(const char *Name) {
  return readText(profilesDirectory() / "report" / Name, MiB);
}

/// With no "<" in it, nothing in the data can end its script element.
std::string embeddable(const Json &Value) {
  std::string Text;
  for (char C : dumpJson(Value, -1))
    if (C == '<')
      Text += "\\u003c";
    else
      Text += C;
  return Text;
}

void fillSlot(std::string &Page, std::string_view Slot,
              const std::string &Text) {
  size_t At = Page.find(Slot);
  if (At == std::string::npos)
    throw Failure("profiles/report/page.html has no {}; reinstall kreach",
                  Slot);
  Page.replace(At, Slot.size(), Text);
}

} // namespace

std::string htmlReport(Review &Work) {
  std::string Page = pagePart("page.html"), Script = pagePart("page.js");
  llvm::SHA256 Hash;
  Hash.update(Script);
  fillSlot(Page, "{{script_hash}}", llvm::encodeBase64(Hash.final()));
  fillSlot(Page, "{{style}}", pagePart("page.css"));
  fillSlot(Page, "{{script}}", Script);
  fillSlot(Page, "{{data}}", std::string(1, '\0'));
  std::string End = Page.substr(Page.find('\0') + 1);
  Page.resize(Page.find('\0'));

  using enum Description::Detail;
  Description Described(Work);
  Json Head = Described.head();
  std::vector<unsigned> Ranks = Described.ranks(MaxUnansweredUnits);
  // Growing would hold two copies at once.
  Page.reserve(std::min(PageLimit + MiB, Ranks.size() * 64 * KiB));
  Page += R"({"units":[)";
  for (unsigned Rank : Ranks) {
    Page += Rank == Ranks[0] ? "" : ",";
    Page += embeddable(
        Described.unit(Rank, Page.size() < TrajectoriesWithin ? Trajectories
                             : Page.size() < SourceWithin     ? Source
                                                              : Verdicts));
    if (Page.size() > PageLimit)
      throw InputError("the page would pass the limit of {} MiB; use --format "
                       "sarif, or `kreach status --json`",
                       PageLimit / MiB);
  }
  if (size_t Left = Work.session().unitCount() - Ranks.size())
    Head["caveats"].push_back(
        fmt::format("{} units past rank {} have no verdict and are left out",
                    Left, MaxUnansweredUnits));
  if (Page.size() >= TrajectoriesWithin)
    Head["caveats"].push_back("to keep the page small, later units have no "
                              "trajectories, and the last may have no source");
  Page += "]," + embeddable(Head).substr(1) + End;
  return Page;
}

} // namespace kreach
