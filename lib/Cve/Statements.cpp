#include "kreach/Cve/Statements.h"
#include "VexTerms.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Dates.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/LooseJson.h"
#include "kreach/Support/OneLine.h"
#include "kreach/Support/Regex.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>
#include <map>

namespace kreach {
namespace {

std::string wordAt(const Json &Object, std::string_view Key) {
  return llvm::StringRef(loose::text(Object, Key)).trim().lower();
}

/// The texts that are there, one after the other.
std::string textsAt(const Json &Object,
                    std::initializer_list<std::string_view> Keys) {
  std::vector<std::string> Texts;
  for (std::string_view Key : Keys)
    if (std::string Text = loose::text(Object, Key); !Text.empty())
      Texts.push_back(std::move(Text));
  return join(Texts, " ");
}

std::string firstTime(std::initializer_list<std::string> Texts) {
  for (const std::string &Text : Texts)
    if (std::string Time = parseTime(Text); !Time.empty())
      return Time;
  return "";
}

void addProductNames(const Json &Product, std::vector<std::string> &Names) {
  if (Product.is_string())
    Names.push_back(Product);
  for (const char *Key : {"@id", "/identifiers/purl", "/identifiers/cpe23",
                          "/identifiers/cpe22", "purl", "cpe"})
    if (const Json &Name = member(Product, Key); Name.is_string())
      Names.push_back(Name);
  for (const Json &Part : loose::list(Product, "subcomponents"))
    addProductNames(Part, Names);
}

std::optional<CveId> firstCve(std::span<const std::string> Names) {
  for (const std::string &Name : Names)
    if (std::optional<CveId> Id = CveId::parse(trim(Name)))
      return Id;
  return std::nullopt;
}

std::optional<VexStatement> fromOpenVex(const Json &Given, const Json &Document,
                                        std::string_view Origin) {
  // Before 0.2.0, a vulnerability was a name alone.
  std::vector Names = {loose::text(Given, "vulnerability"),
                       loose::text(Given, "/vulnerability/name")};
  llvm::append_range(Names, loose::texts(Given, "/vulnerability/aliases"));
  if (Names[0].empty() && Names[1].empty())
    throw InputError("a statement in {} names no vulnerability", Origin);
  std::optional<CveId> Id = firstCve(Names);
  if (!Id)
    return std::nullopt;
  VexStatement Read{*Id,
                    wordAt(Given, "status"),
                    wordAt(Given, "justification"),
                    textsAt(Given, {"impact_statement", "status_notes"}),
                    loose::text(Given, "action_statement"),
                    firstTime({loose::text(Given, "timestamp"),
                               loose::text(Document, "timestamp")})};
  for (const auto &[Terms, Word] :
       {std::pair(std::span<const VexTerm>(VexStatuses), Read.Status),
        {VexJustifications, Read.Justification}})
    if (inCycloneDx(Terms, Word).empty() &&
        (!Word.empty() || Terms.data() == VexStatuses))
      throw InputError("the statement on {} in {} says \"{}\", which is not a "
                       "word of OpenVEX such as {}",
                       Id->text(), Origin, oneLine(Word, 60), Terms[0].OpenVex);
  for (const Json &Product : loose::list(Given, "products"))
    addProductNames(Product, Read.Products);
  if (Names[0].empty())
    Read.Original = std::make_shared<Json>(Given);
  return Read;
}

/// The names of each component, by its bom-ref.
using ComponentNames = std::map<std::string, std::vector<std::string>>;

void addComponent(const Json &Component, ComponentNames &Known) {
  addProductNames(Component, Known[loose::text(Component, "bom-ref")]);
  for (const Json &Part : loose::list(Component, "components"))
    addComponent(Part, Known);
}

std::optional<VexStatement> fromCycloneDx(const Json &Given,
                                          const Json &Document,
                                          ComponentNames &Components,
                                          std::string_view Origin) {
  std::vector Names = {loose::text(Given, "id")};
  for (const Json &Other : loose::list(Given, "references"))
    Names.push_back(loose::text(Other, "id"));
  const Json &Analysis = member(Given, "analysis");
  std::optional<CveId> Id = firstCve(Names);
  std::string State = wordAt(Analysis, "state"),
              Why = wordAt(Analysis, "justification");
  // Without a state it is a scanner's finding, and no one's judgement.
  if (!Id || State.empty())
    return std::nullopt;
  VexStatement Read{*Id,
                    inOpenVex(VexStatuses, State),
                    inOpenVex(VexJustifications, Why),
                    loose::text(Analysis, "detail"),
                    textsAt(Given, {"recommendation", "workaround"}),
                    firstTime({loose::text(Analysis, "lastUpdated"),
                               loose::text(Analysis, "firstIssued"),
                               loose::text(Document, "/metadata/timestamp")}),
                    {},
                    std::make_shared<Json>(Given),
                    VexFormat::CycloneDx};
  if (Read.Status.empty())
    throw InputError("the analysis of {} in {} has the state \"{}\", which is "
                     "not a word of CycloneDX such as not_affected",
                     Id->text(), Origin, oneLine(State, 60));
  if (Read.Justification.empty() && !Why.empty())
    Read.Notes = trim(Why + ". " + Read.Notes);
  for (const Json &Affected : loose::list(Given, "affects")) {
    std::string Ref = loose::text(Affected, "ref");
    std::vector<std::string> Own = Components[Ref];
    Own.push_back(Ref);
    std::span<const Json> Versions = loose::list(Affected, "versions");
    if (Versions.empty())
      llvm::append_range(Read.Products, Own);
    // A range is not read, so it gives a name that no product has.
    for (const Json &One : Versions)
      for (const std::string &Name : Own)
        Read.Products.push_back(Name.substr(0, Name.find('@')) + '@' +
                                textsAt(One, {"version", "range"}));
  }
  return Read;
}

/// A purl with no version is about every version, and one with no qualifiers
/// about every variant.
bool coversProduct(const std::string &Stated, llvm::StringRef Product) {
  return Product.consume_front(Stated) &&
         (Product.empty() || (Stated.starts_with("pkg:") &&
                              (Product[0] == '@' || Product[0] == '?')));
}

void refuseSeveralProducts(std::span<const VexStatement> All) {
  std::optional<std::vector<std::string>> Shared;
  for (const VexStatement &One : All) {
    if (One.Products.empty())
      continue;
    if (!Shared)
      Shared = One.Products;
    std::erase_if(*Shared, [&](const std::string &Name) {
      return !llvm::is_contained(One.Products, Name);
    });
    if (Shared->empty())
      throw InputError("the statements are about several products, such as {}; "
                       "say with --product which one this kernel is",
                       oneLine(One.Products[0]));
  }
}

} // namespace

std::vector<VexStatement> parseStatements(std::string_view Text,
                                          std::string_view Origin) {
  Json Document = parseJson(Text, Origin);
  bool IsCycloneDx = member(Document, "bomFormat") == "CycloneDX";
  if (!IsCycloneDx && !member(Document, "statements").is_array())
    throw InputError(
        "{} is neither OpenVEX, which has a list of statements, nor "
        "CycloneDX",
        Origin);
  ComponentNames Components;
  addComponent(member(Document, "/metadata/component"), Components);
  addComponent(Document, Components);
  std::vector<VexStatement> All;
  for (const Json &Given :
       loose::list(Document, IsCycloneDx ? "vulnerabilities" : "statements")) {
    if (member(Given, IsCycloneDx ? "bom-ref" : "@id") == sealOf(Given))
      continue;
    if (auto Read = IsCycloneDx
                        ? fromCycloneDx(Given, Document, Components, Origin)
                        : fromOpenVex(Given, Document, Origin)) {
      if (Read->Status != "not_affected")
        Read->Justification.clear();
      All.push_back(std::move(*Read));
    }
  }
  return All;
}

std::vector<VexStatement>
readStatements(std::span<const std::string> Files,
               std::span<const std::string> Products) {
  std::vector<VexStatement> All;
  for (const std::string &File : Files)
    llvm::append_range(All, parseStatements(readText(File, MaxVexSize), File));
  if (Products.empty())
    refuseSeveralProducts(All);
  else if (size_t Others = std::erase_if(All, [&](const VexStatement &One) {
             for (const std::string &Stated : One.Products)
               for (const std::string &Product : Products)
                 if (coversProduct(Stated, Product))
                   return false;
             return !One.Products.empty();
           }))
    warn("left out {} about other products than {}",
         counted(Others, "statement"), Products[0]);
  std::map<CveId, VexStatement> Latest;
  for (VexStatement &One : All)
    // One with no time is taken to be the newest.
    if (VexStatement &Kept = Latest[One.Id];
        Kept.Status.empty() || One.Time.empty() ||
        (!Kept.Time.empty() && One.Time >= Kept.Time))
      Kept = std::move(One);
  All.clear();
  for (auto &[Id, One] : Latest)
    All.push_back(std::move(One));
  return All;
}

void refuseToLoseStatements(const fs::path &File,
                            std::span<const VexStatement> Kept) {
  static const Regex IsVex(R"re("(?:statements|bomFormat)"\s*:)re");
  std::string Text = isFile(File) ? readText(File, MaxVexSize) : "";
  std::vector<VexStatement> Held;
  try {
    if (IsVex.matches(Text))
      Held = parseStatements(Text, File.native());
  } catch (const InputError &Error) {
    throw InputError("will not overwrite what may hold your statements: {}",
                     Error.what());
  }
  for (const VexStatement &One : Held)
    if (!std::ranges::binary_search(Kept, One.Id, {}, &VexStatement::Id))
      throw InputError("will not overwrite {}: it has a statement on {} that "
                       "kreach did not make; name another file, and pass that "
                       "one with --statuses",
                       File.string(), One.Id.text());
}

} // namespace kreach
