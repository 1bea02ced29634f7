// A fuzz target reads untrusted bytes as the program would. It may refuse them
// with a Failure; any other exception, a crash or a hang is a bug.
#pragma once

#include "kreach/Support/Error.h"
#include "kreach/Support/Files.h"
#include <map>

namespace kreach::fuzz {

/// Returns false, or throws Failure, if it found nothing that it could read.
using Reader = bool (*)(std::string_view Bytes);

/// By name; seeds/NAME holds inputs that the target accepts.
std::map<std::string, Reader> &targets();

/// What make-seeds has filled. Set it before a target runs.
fs::path &seedDirectory();

struct Target {
  Target(const char *Name, Reader Read) { targets()[Name] = Read; }
};

bool accepts(Reader Read, std::string_view Bytes);

/// Writes a file into a directory that lasts as long as the process.
fs::path saveInput(const fs::path &Name, std::string_view Bytes);

/// Throws std::logic_error, naming the property, unless it holds.
void expect(bool Holds, const char *Property);

} // namespace kreach::fuzz
