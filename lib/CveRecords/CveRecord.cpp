#include "Ranges.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/LooseJson.h"
#include "kreach/Support/OneLine.h"
#include "kreach/Support/Regex.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace kreach {
namespace {

/// Most of cvelistV5 is, so this spares parsing it. The kernel has one id there
/// and another in its own repository.
bool isOfAnotherCna(llvm::StringRef Text) {
  static const Regex Assigner(R"re(\A"assignerOrgId"\s*:\s*"([-\w]{36})")re"),
      Name(R"("assignerShortName"\s*:\s*"Linux")");
  llvm::StringRef Id =
      Assigner.group(Text.substr(Text.find("\"assignerOrgId\"")));
  return !Id.empty() &&
         !Id.equals_insensitive("416baaa9-dc9f-4396-8d5f-8c081fb06d67") &&
         !Id.equals_insensitive("f4215fc3-5b6b-47ff-a258-f7189bd81038") &&
         !Name.matches(Text);
}

std::vector<std::string> filesOfProducts(std::span<const Json> Products,
                                         const fs::path &Origin) {
  std::vector<std::string> Files;
  for (const Json &Product : Products)
    for (const Json &Given : loose::list(Product, "programFiles")) {
      std::string Text = Given.is_string() ? Given.get<std::string>() : "";
      fs::path File = fs::path(Text).lexically_normal();
      if (Text.empty() || Text != oneLine(Text, 4 * KiB) ||
          File.is_absolute() || *File.begin() == "..")
        throw InputError("{} names {}, which is no file of a kernel's tree",
                         Origin.string(), oneLine(dumpJson(Given, -1), 80));
      Files.push_back(File);
    }
  sortDistinct(Files);
  return Files;
}

void readScore(const Json &Cna, CveRecord &Into) {
  static const Regex Vector(R"(^CVSS:3\.1(?:/[A-Z]{1,3}:[A-Z]){1,30}$)");
  for (const Json &Metric : loose::list(Cna, "metrics"))
    if (const Json &Cvss = member(Metric, "cvssV3_1"),
        &Score = member(Cvss, "baseScore");
        Score.is_number() && Score > Into.Score && Score <= 10 &&
        Vector.matches(loose::text(Cvss, "vectorString"))) {
      Into.Score = Score;
      Into.Vector = loose::text(Cvss, "vectorString");
    }
}

/// False if it is not published.
bool readRecord(const Json &Record, std::optional<std::string_view> Dyad,
                const fs::path &Origin, CveRecord &Into) {
  const Json &Head = member(Record, "cveMetadata"),
             &Cna = member(member(Record, "containers"), "cna");
  if (member(Head, "state") == "REJECTED" ||
      member(Head, "state") == "RESERVED")
    return false;
  if (!Cna.is_object())
    throw InputError("{} is no CVE record: it has no containers.cna",
                     Origin.string());
  if (std::string Own = loose::text(Head, "cveId");
      !Own.empty() && CveId::parse(Own) != Into.Id)
    throw InputError("{} holds the record of {}", Origin.string(),
                     oneLine(Own, 40));
  Into.Title = oneLine(loose::text(Cna, "title"));
  if (auto Texts = loose::list(Cna, "descriptions"); !Texts.empty())
    Into.Description = loose::text(Texts[0], "value");
  readScore(Cna, Into);
  std::span<const Json> Products = loose::list(Cna, "affected");
  Into.Files = filesOfProducts(Products, Origin);
  std::vector<CveRange> Stated = rangesOfProducts(Products, Origin);
  if (Dyad) {
    fs::path Beside = fs::path(Origin).replace_extension(".dyad");
    Into.Ranges = rangesOfDyad(*Dyad, Beside);
    // A file that was cut at the end of a line still reads well.
    for (const CveRange &One : Stated)
      if (One.Fixed
              ? !std::ranges::count(Into.Ranges, One.Fixed, &CveRange::Fixed)
              : !std::ranges::count(Into.Ranges, One.Introduced,
                                    &CveRange::Introduced))
        throw InputError("{} has no line for {}, which the record names",
                         Beside.string(),
                         One.Fixed.value_or(One.Introduced).text());
  }
  if (Into.Ranges.empty())
    Into.Ranges = std::move(Stated);
  if (Into.Ranges.empty())
    throw InputError("{} names no affected version", Origin.string());
  return true;
}

} // namespace

std::optional<CveId> CveId::parse(std::string_view Text) {
  static const Regex Form(R"((?i)\ACVE-(\d{4})-(\d{4,9})\z)");
  std::optional<Regex::Groups> Parts = Form.find(Text);
  if (!Parts)
    return std::nullopt;
  return CveId{toUnsigned((*Parts)[1]), toUnsigned((*Parts)[2])};
}

std::string CveId::text() const {
  return fmt::format("CVE-{:04}-{:04}", Year, Number);
}

std::optional<CveRecord> parseCveRecord(CveId Id, std::string_view Text,
                                        std::optional<std::string_view> Dyad,
                                        const fs::path &Origin) {
  CveRecord Read{Id};
  try {
    if ((!Dyad && isOfAnotherCna(Text)) ||
        !readRecord(parseJson(Text, Origin.native()), Dyad, Origin, Read))
      return std::nullopt;
  } catch (const InputError &Error) {
    Read.Damage = oneLine(Error.what(), KiB);
    Read.Ranges.clear();
  }
  return Read;
}

std::vector<std::string_view> functionNamesIn(std::string_view Text) {
  auto IsInName = [](char C) { return llvm::isAlnum(C) || C == '_'; };
  std::vector<std::string_view> Names;
  for (llvm::StringRef Rest = Text; !Rest.empty();) {
    llvm::StringRef Word = Rest.take_while(IsInName);
    Rest = Rest.drop_front(Word.size());
    // A function called "help" or "read" would match plain English.
    if (Word.contains('_') || (!Word.empty() && Rest.starts_with("()")))
      Names.push_back(Word);
    Rest = Rest.drop_until(IsInName);
  }
  return Names;
}

} // namespace kreach
