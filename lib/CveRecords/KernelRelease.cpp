#include "kreach/CveRecords/KernelRelease.h"
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

namespace kreach {

std::optional<KernelRelease> KernelRelease::parse(std::string_view Text) {
  KernelRelease Read;
  if (Text == "0")
    return Read;
  llvm::SmallVector<llvm::StringRef, 4> Parts;
  llvm::StringRef(Text.substr(0, Text.find_first_of("-+"))).split(Parts, '.');
  if (Parts.size() < 2 || Parts.size() > Read.Numbers.size())
    return std::nullopt;
  for (size_t I = 0; I < Parts.size(); ++I)
    if (Parts[I].getAsInteger(10, Read.Numbers[I]))
      return std::nullopt;
  return Read.Numbers[0] ? std::optional(Read) : std::nullopt;
}

KernelRelease KernelRelease::series() const {
  KernelRelease Start = *this;
  std::fill(Start.Numbers.begin() + seriesLength(), Start.Numbers.end(), 0);
  return Start;
}

std::string KernelRelease::text() const {
  size_t Length = Numbers.size();
  while (Length > (Numbers[0] ? seriesLength() : 1) && !Numbers[Length - 1])
    --Length;
  std::string Text = std::to_string(Numbers[0]);
  for (size_t I = 1; I < Length; ++I)
    Text += '.' + std::to_string(Numbers[I]);
  return Text;
}

} // namespace kreach
