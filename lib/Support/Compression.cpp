#include "kreach/Support/Compression.h"
#include "kreach/Support/TableFile.h"
#include <zstd.h>

namespace kreach {

// zstd needs four bytes for a block.
static_assert(BestCompression == ZSTD_BLOCKSIZE_MAX / 4);

std::string compress(std::string_view Bytes) {
  thread_local std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> Context(
      ZSTD_createCCtx(), ZSTD_freeCCtx);
  size_t Size = ZSTD_compressBound(Bytes.size());
  auto Frame = std::make_unique_for_overwrite<char[]>(Size);
  Size = ZSTD_compressCCtx(Context.get(), Frame.get(), Size, Bytes.data(),
                           Bytes.size(), 1);
  if (ZSTD_isError(Size))
    throw Failure("cannot compress a table: {}", ZSTD_getErrorName(Size));
  return {Frame.get(), Size};
}

size_t expandedSize(std::string_view Frame) {
  uint64_t Size = ZSTD_getFrameContentSize(Frame.data(), Frame.size());
  if (Size > Frame.size() * BestCompression)
    reportBadRow();
  return Size;
}

void expand(std::string_view Frame, std::span<char> To) {
  thread_local std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> Context(
      ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (ZSTD_decompressDCtx(Context.get(), To.data(), To.size(), Frame.data(),
                          Frame.size()) != To.size())
    reportBadRow();
}

} // namespace kreach
