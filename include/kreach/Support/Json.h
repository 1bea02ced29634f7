// JSON in and out. Headers that only name the type include JsonFwd.h instead.
#pragma once

#include "kreach/Support/Files.h"
#include "kreach/Support/JsonFwd.h"
#include <nlohmann/json.hpp>

namespace kreach {

constexpr size_t MaxJsonDepth = 64, MaxRecordSize = 64 * MiB;

using JsonVisitor = std::function<void(const Json &)>;

/// Throws InputError, naming \p Origin and the place, if the text is empty,
/// malformed or nested deeper than MaxJsonDepth.
///
/// Parsed JSON takes many times the room of its text. So \p Visit can be given
/// the items of one long list, which are then left out of the result. The list
/// is the whole value, or its member \p ListKey.
Json parseJson(std::string_view Text, std::string_view Origin,
               std::string_view ListKey = "", const JsonVisitor &Visit = {});

/// Reads a file as people save it (see readText) and parses it.
Json readJson(const fs::path &Path, size_t Limit, std::string_view ListKey = "",
              const JsonVisitor &Visit = {});

/// The member, or null if there is none or \p Object is no object. A \p Key
/// such as "/a/0/b" is a JSON pointer.
const Json &member(const Json &Object, std::string_view Key);

/// Never throws: invalid UTF-8 is replaced. An \p Indent of -1 gives one line.
std::string dumpJson(const Json &Value, int Indent = 2);

/// Writes a value and a newline to stdout.
void printJson(const Json &Value, int Indent = 2);

/// Writes \p Count values to stdout, one to a line. Several threads make them.
void printJsonLines(size_t Count, const std::function<Json(size_t)> &Make);

} // namespace kreach
