#include "kreach/Index/Index.h"
#include "kreach/Kbuild/SourceConditions.h"
#include "kreach/Policy/Policy.h"
#include "kreach/Support/Text.h"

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

VisibleTree visibleTreeOf(const KernelBuild &Build) {
  std::vector<fs::path> Others{Build.ObjectRoot};
  appendRows(Others, Build.ModuleRoots);
  return VisibleTree(Build.SourceRoot, Others);
}

} // namespace

struct Index::Lazy {
  std::mutex Guard;
  std::optional<SourceConditions> Conditions;
  std::map<std::string, std::vector<std::string>, std::less<>> Sources;
};

Index::Index(const IndexLayout &Layout)
    : Layout(Layout), OriginWhenOpened(FileStamp::of(Layout.origin())),
      File(openTables(Layout)),
      From(withAdvice([&] { return Origin::read(Layout); })),
      Tree(visibleTreeOf(From.Build)),
      Calls(withAdvice([&] { return Graph(File); })),
      Reach(withAdvice([&] { return Reachability(File); })),
      Loaded(std::make_unique<Lazy>()) {}

Index::~Index() = default;

SeccompHost Index::seccompHost() const {
  return {From.Build.Arch, From.Build.Version};
}

void Index::apply(const Policy &Rules) {
  Reach = Reach.under(Calls, Rules, seccompHost());
}

SourceConditions &Index::conditions() const {
  std::lock_guard Lock(Loaded->Guard);
  if (!Loaded->Conditions)
    Loaded->Conditions.emplace(From.Build, Layout.conditions());
  return *Loaded->Conditions;
}

Table<flow::ExhaustedBudget> Index::exhaustedBudgets() const {
  return File.get<flow::ExhaustedBudget>("budgets");
}
Table<Symbol> Index::units() const { return File.get<Symbol>("units"); }
Table<ParseProblem> Index::problems() const {
  return File.get<ParseProblem>("problems");
}
Table<Symbol> Index::unmatchedModelEntries() const {
  return File.get<Symbol>("model.unmatched");
}

Table<Symbol> Index::unmatchedUserEntries() const {
  return File.get<Symbol>("model.unmatched-user");
}

std::string Index::staleness() const {
  std::vector<std::string> Changed = Origin::changedInputs(Layout);
  if (Changed.empty())
    return FileStamp::of(Layout.origin()) == OriginWhenOpened &&
                   From.IndexChecksum == File.checksum()
               ? ""
               : "the index is stale: a later run has replaced part of it";
  return fmt::format(
      "the index is stale: {}{} changed", Tree.relative(Changed[0]),
      Changed.size() > 1 ? " and " + counted(Changed.size() - 1, "other file")
                         : "");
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
