// Quick compression, for caches. Any thread may call these.
#pragma once

#include <span>
#include <string>

namespace kreach {

std::string compress(std::string_view Bytes);

/// No frame grows by more than this.
constexpr size_t BestCompression = 32768;

/// The size that \p Frame claims for its contents. Throws DamagedFile.
size_t expandedSize(std::string_view Frame);
/// Throws DamagedFile unless it fills \p To exactly.
void expand(std::string_view Frame, std::span<char> To);

} // namespace kreach
