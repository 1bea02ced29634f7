#include "Page.h"
#include "kreach/Report/Pages.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Installation.h"
#include "kreach/Support/Json.h"
#include <llvm/Support/Base64.h>
#include <llvm/Support/SHA256.h>
#include <set>

namespace kreach {

namespace {

std::string scriptsIn(const fs::path &Directory) {
  std::set<fs::path> Files;
  std::error_code Missing;
  for (const fs::path &File : fs::directory_iterator(Directory, Missing))
    if (File.extension() == ".js")
      Files.insert(File);
  if (Files.empty())
    throw Failure("{} has no scripts; reinstall kreach", Directory.string());
  std::string Text;
  for (const fs::path &File : Files)
    Text += readText(File, MiB);
  return Text;
}

std::string pageWithData(const std::string &Name, const Json &Data) {
  PageFrame Frame = frameOfPage(Name);
  return Frame.Start + embeddable(Data) + Frame.Script + Frame.End;
}

} // namespace

PageFrame frameOfPage(const std::string &Name) {
  fs::path Parts = profilesDirectory() / "report";
  std::string Page = readText(Parts / "frame.html", MiB),
              Script = "\"use strict\";\n" + scriptsIn(Parts / "shared") +
                       scriptsIn(Parts / Name) + "main();\n";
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
  Fill("{{style}}", readText(Parts / "page.css", MiB));
  Fill("{{script}}", Script);
  size_t Data = Fill("{{data}}", ""), More = Fill("{{more_data}}", "");
  return {Page.substr(0, Data), Page.substr(Data, More - Data),
          Page.substr(More)};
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

std::string cvePage(const Json &Answer) { return pageWithData("cves", Answer); }

std::string diffPage(const Json &Answer, const Json &Question) {
  return pageWithData("diff", {{"question", Question}, {"answer", Answer}});
}

std::string historyPage(const Json &Stats) {
  return pageWithData("history", Stats);
}

} // namespace kreach
