#include "kreach/Report/Report.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Installation.h"
#include "kreach/Support/Json.h"
#include <llvm/Support/Base64.h>
#include <llvm/Support/SHA256.h>

namespace kreach {
namespace {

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

std::string htmlReport(const Json &Description) {
  std::string Page = pagePart("page.html"), Script = pagePart("page.js");
  llvm::SHA256 Hash;
  Hash.update(Script);
  fillSlot(Page, "{{script_hash}}", llvm::encodeBase64(Hash.final()));
  fillSlot(Page, "{{style}}", pagePart("page.css"));
  fillSlot(Page, "{{script}}", Script);
  // Last, so that no slot is looked for in it.
  fillSlot(Page, "{{data}}", embeddable(Description));
  return Page;
}

} // namespace kreach
