#include "kreach/Graph/ShelvedCode.h"
#include "kreach/Support/Compression.h"
#include "kreach/Support/Parallel.h"
#include <cstring>
#include <utility>

namespace kreach {
namespace {

constexpr uint32_t BatchSize = 256;

template <typename Visitor>
void forEachList(Program &Linked, uint32_t Batch, Visitor Visit) {
  CodeId End = std::min(Linked.codeCount(), (Batch + 1) * BatchSize);
  for (CodeId Id = Batch * BatchSize; Id < End; ++Id) {
    Body &Code = Linked.slotOf(Id);
    [&](auto &...Lists) {
      (Visit(Lists), ...);
    }(Code.Locals, Code.Nodes, Code.Blocks, Code.Successors, Code.Arguments,
      Code.Macros, Code.Options);
  }
}

} // namespace

ShelvedCode::ShelvedCode(Program &Linked)
    : Linked(Linked), Batches(Linked.codeCount() / BatchSize + 1) {
  inParallel(Batches.size(), [&](uint32_t Batch) {
    std::string All;
    forEachList(Linked, Batch, [&]<typename Row>(std::vector<Row> &Rows) {
      auto Count = uint32_t(Rows.size());
      All.append(reinterpret_cast<const char *>(&Count), sizeof Count);
      All += bytesOf(std::exchange(Rows, {}));
    });
    Batches[Batch] = compress(All);
  });
}

void ShelvedCode::restore() && {
  inParallel(Batches.size(), [&](uint32_t Batch) {
    std::string Frame = std::move(Batches[Batch]), All(expandedSize(Frame), 0);
    expand(Frame, All);
    const char *Next = All.data();
    forEachList(Linked, Batch, [&]<typename Row>(std::vector<Row> &Rows) {
      uint32_t Count = 0;
      std::memcpy(&Count, std::exchange(Next, Next + sizeof Count),
                  sizeof Count);
      Rows.resize(Count);
      size_t Size = Count * sizeof(Row);
      std::copy_n(std::exchange(Next, Next + Size), Size,
                  reinterpret_cast<char *>(Rows.data()));
    });
  });
}

} // namespace kreach
