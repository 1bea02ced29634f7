// The files that a report names, and the one that it blames.
#pragma once

#include <span>
#include <string>

namespace kreach {

/// Matches a path up to its extension. Build systems put versions and job
/// numbers in directory names.
constexpr std::string_view PathPattern = R"([\w./][\w./+@~-]*)";

/// "fs/a.c" of "/usr/src/kernel/fs/a.c". A file outside the tree keeps its
/// path.
std::string treePath(std::string_view Path);

/// Removes the directory in which the report's absolute paths part ways, if
/// they part as the top of a kernel tree does.
std::string withoutBuildDirectory(std::string Report);

/// The first file that is not machinery or, as syzbot prefers, a later one in a
/// directory below it: fs/ext4/inode.c rather than fs/buffer.c.
std::string guiltyFileOf(std::span<const std::string_view> Lines);

} // namespace kreach
