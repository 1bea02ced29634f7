#include "kreach/Index/Index.h"
#include "kreach/Kbuild/SourceConditions.h"
#include "kreach/Support/Text.h"
#include <map>
#include <mutex>

namespace kreach {
namespace {

template <typename Reader> auto withAdvice(const Reader &Read) {
  try {
    return Read();
  } catch (const DamagedFile &Error) {
    throw DamagedFile("{}; run `kreach index` to make the index again",
                      Error.what());
  }
}

TableFile openTables(const IndexLayout &Layout) {
  if (!fs::exists(Layout.index()))
    throw InputError("there is no index in {}; run `kreach index BUILD_DIR`, "
                     "and name that directory "
                     "with -C",
                     Layout.Directory.string());
  return withAdvice([&] { return TableFile(Layout.index(), IndexFormat); });
}

} // namespace

struct Index::Lazy {
  std::mutex Guard;
  std::optional<SourceConditions> Conditions;
  std::map<std::string, std::vector<std::string>, std::less<>> Sources;
};

Index::Index(const IndexLayout &Layout)
    : Layout(Layout), File(openTables(Layout)),
      From(withAdvice([&] { return Origin::read(Layout); })),
      Tree(From.Build.SourceRoot, {From.Build.ObjectRoot}),
      Calls(withAdvice([&] { return Graph(File); })),
      Reach(withAdvice([&] { return Reachability(File); })),
      Loaded(std::make_unique<Lazy>()) {}

Index::~Index() = default;

SourceConditions &Index::conditions() const {
  std::lock_guard Lock(Loaded->Guard);
  if (!Loaded->Conditions)
    Loaded->Conditions.emplace(From.Build, Layout.conditions());
  return *Loaded->Conditions;
}

Table<Symbol> Index::units() const { return File.get<Symbol>("units"); }
Table<ParseProblem> Index::problems() const {
  return File.get<ParseProblem>("problems");
}
Table<Symbol> Index::unmatchedModelEntries() const {
  return File.get<Symbol>("model.unmatched");
}

bool Index::isCurrent() const {
  return Origin::read(Layout).Fingerprint == From.Fingerprint &&
         Origin::changedInputs(Layout).empty();
}

std::vector<std::string> Index::caveats() const {
  std::vector<std::string> Caveats;
  if (!fs::exists(From.Build.SourceRoot))
    Caveats.push_back(fmt::format("the source tree is no longer at {}; run "
                                  "`kreach index` where it is now",
                                  From.Build.SourceRoot.string()));
  else if (std::vector<std::string> Changed = Origin::changedInputs(Layout);
           !Changed.empty())
    Caveats.push_back(
        fmt::format("the index is stale: {} changed ({}{}); run `kreach index`",
                    counted(Changed.size(), "file"), Changed[0],
                    Changed.size() > 1 ? ", ..." : ""));
  if (units().size() < From.FilesInBuild)
    Caveats.push_back(fmt::format(
        "the index is incomplete: it covers {} of {} files (--only)",
        units().size(), From.FilesInBuild));
  if (!problems().empty())
    Caveats.push_back(fmt::format("the index is incomplete: {} did not parse "
                                  "cleanly; `kreach index` lists them",
                                  counted(problems().size(), "file")));
  return Caveats;
}

const std::vector<std::string> &
Index::sourceLines(std::string_view Path) const {
  std::lock_guard Lock(Loaded->Guard);
  auto [Known, IsNew] = Loaded->Sources.try_emplace(std::string(Path));
  if (IsNew && Tree.find(Path))
    Known->second = Tree.lines(Path);
  return Known->second;
}

} // namespace kreach
