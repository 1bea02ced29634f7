#include "Page.h"
#include "kreach/Report/CvePage.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Installation.h"
#include "kreach/Support/Json.h"
#include <llvm/Support/Base64.h>
#include <llvm/Support/SHA256.h>

namespace kreach {

std::pair<std::string, std::string> frameOfPage(const std::string &Name) {
  auto Part = [](const std::string &File) {
    return readText(profilesDirectory() / "report" / File, MiB);
  };
  std::string Page = Part("frame.html"),
              Script = Part("common.js") + Part(Name + ".js");
  auto Fill = [&](std::string_view Slot, const std::string &Text) {
    size_t At = Page.find(Slot);
    if (At == std::string::npos)
      throw Failure("profiles/report/frame.html has no {}; reinstall kreach",
                    Slot);
    Page.replace(At, Slot.size(), Text);
    return At;
  };
  llvm::SHA256 Hash;
  Hash.update(Script);
  Fill("{{script_hash}}", llvm::encodeBase64(Hash.final()));
  Fill("{{body}}", Part(Name + ".html"));
  Fill("{{style}}", Part("page.css"));
  Fill("{{script}}", Script);
  size_t Data = Fill("{{data}}", "");
  return {Page.substr(0, Data), Page.substr(Data)};
}

std::string embeddable(const Json &Value) {
  std::string Text;
  for (char C : dumpJson(Value, -1))
    if (C == '<')
      Text += "\\u003c";
    else
      Text += C;
  return Text;
}

std::string cvePage(const Json &Answer) {
  auto [Start, End] = frameOfPage("cves");
  return Start + embeddable(Answer) + End;
}

} // namespace kreach
