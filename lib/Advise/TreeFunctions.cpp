#include "kreach/Advise/TreeFunctions.h"
#include "kreach/CText/Lexer.h"
#include "kreach/Kbuild/SourceConditions.h"
#include <algorithm>
#include <llvm/ADT/StringExtras.h>

namespace kreach {
namespace {

std::set<std::string_view> wordsOfName(std::string_view Name) {
  llvm::SmallVector<llvm::StringRef> Words;
  llvm::SplitString(Name, Words, "_");
  return {Words.begin(), Words.end()};
}

} // namespace

double nameLikeness(std::string_view One, std::string_view Other) {
  std::set<std::string_view> All = wordsOfName(One);
  size_t Shared = 0;
  for (std::string_view Word : wordsOfName(Other))
    Shared += !All.insert(Word).second;
  return All.empty() ? 0 : double(Shared) / All.size();
}

CodePlace TreeFunctions::placeOf(FunctionId Id) const {
  Id = graph().variantsOf(Id).First;
  return {std::string(graph().name(Id)), std::string(graph().file(Id)),
          graph()[Id].Line, graph()[Id].EndLine, Id};
}

CodePlace TreeFunctions::find(const Frame &At, std::string_view NearFile) {
  if (FunctionId Id = Kernel.idOf(At.File, At.Function); Id != None)
    return placeOf(Id);
  for (const CodePlace &Place : functionsIn(At.File))
    if (Place.Function == At.Function)
      return Place;
  Table<FunctionId> Named = graph().functionsNamed(At.Function);
  if (Named.empty())
    return {At.Function, At.File};
  std::string_view Near = At.File.empty() ? NearFile : At.File;
  return placeOf(*std::ranges::max_element(Named, {}, [&](FunctionId Id) {
    return std::ranges::mismatch(Near, graph().file(Id)).in1;
  }));
}

const std::vector<CodePlace> &
TreeFunctions::functionsIn(const std::string &File) {
  auto [Known, IsNew] = Files.try_emplace(File);
  std::vector<CodePlace> &Places = Known->second;
  if (!IsNew || !(File.ends_with(".c") || File.ends_with(".h")))
    return Places;
  for (FunctionId Id : graph().firstVariants(graph().functionsIn(File)))
    Places.push_back(placeOf(Id));
  std::set<std::string> Listed;
  for (const CodePlace &Place : Places)
    Listed.insert(Place.Function);
  for (LexicalDefinition &Read :
       findDefinitions(join(Kernel.sourceLines(File), "\n"), File))
    if (Listed.insert(Read.Name).second)
      Places.push_back({std::move(Read.Name), File, Read.Line, Read.EndLine});
  std::ranges::stable_sort(Places, {}, &CodePlace::Line);
  return Places;
}

std::span<const std::string>
TreeFunctions::linesOf(const CodePlace &Place) const {
  std::span<const std::string> Lines = Kernel.sourceLines(Place.File);
  size_t End = std::min<size_t>(Place.EndLine, Lines.size());
  if (!Place.isInTree() || Place.Line > End)
    return {};
  return Lines.subspan(Place.Line - 1, End - Place.Line + 1);
}

bool TreeFunctions::mentions(const CodePlace &Place, const std::string &Name) {
  auto [Known, IsNew] = Words.try_emplace(Place.key());
  if (IsNew) {
    std::string Text = join(linesOf(Place), "\n");
    Lexer Reader(Text);
    while (Token Next = Reader.next())
      if (Next.What == Token::Kind::Word)
        Known->second.push_back(hashBytes(Next.Text));
    std::ranges::sort(Known->second);
  }
  return Name != Place.Function &&
         std::ranges::binary_search(Known->second, hashBytes(Name));
}

std::vector<CodePlace> TreeFunctions::calleesOf(const CodePlace &Caller) {
  std::vector<CodePlace> Callees;
  if (Caller.Id == None) {
    for (const CodePlace &Other : functionsIn(Caller.File))
      if (mentions(Caller, Other.Function))
        Callees.push_back(Other);
    return Callees;
  }
  std::set<FunctionId> Seen = {Caller.Id};
  for (const CallSite &Site : graph().sitesIn(Caller.Id))
    if (Site.Kind != CallKind::Indirect)
      for (FunctionId Id : graph().calleesOf(Site))
        if (Seen.insert(graph().variantsOf(Id).First).second)
          Callees.push_back(placeOf(Id));
  return Callees;
}

std::vector<CodePlace> TreeFunctions::callersOf(const CodePlace &Callee,
                                                size_t Most) {
  std::vector<CodePlace> Callers;
  if (Callee.Id == None) {
    for (const CodePlace &Other : functionsIn(Callee.File))
      if (Callers.size() < Most && mentions(Other, Callee.Function))
        Callers.push_back(Other);
    return Callers;
  }
  std::set<FunctionId> Seen = {Callee.Id};
  for (SiteId Number : graph().callersOf(Callee.Id))
    if (const CallSite &Site = graph().Sites[Number];
        Callers.size() < Most && Site.Kind != CallKind::Indirect &&
        Seen.insert(graph().variantsOf(Site.Caller).First).second)
      Callers.push_back(placeOf(Site.Caller));
  return Callers;
}

size_t TreeFunctions::callerCount(const CodePlace &Callee) {
  if (Callee.Id == None)
    return callersOf(Callee, SIZE_MAX).size();
  return std::ranges::count_if(graph().callersOf(Callee.Id), [&](SiteId Site) {
    return graph().Sites[Site].Kind == CallKind::Direct;
  });
}

} // namespace kreach
