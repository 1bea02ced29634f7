// What the tools that query the index share: parts of schemas, and of answers.
#pragma once

#include "Arguments.h"
#include "kreach/Support/Styled.h"

namespace kreach {

constexpr const char *FunctionParameter =
    R"("function": {"type": "string", "description": "NAME, FILE:NAME or FILE:LINE"})";
constexpr const char *OffsetParameter =
    R"("offset": {"type": "integer", "minimum": 0, "description": "Lines to skip"})";
constexpr const char *AttackerParameter =
    R"("as": {"type": "string", "enum": ["user", "userns", "root", "network", "peripheral", "image", "guest"]})";
constexpr const char *SteeringParameters =
    R"("via": {"type": "array", "items": {"type": "string"}, "description": "Functions to pass, in order"}, )"
    R"("avoid": {"type": "array", "items": {"type": "string"}, "description": "Functions to keep out of"})";
constexpr const char *ScopeParameter =
    R"("in": {"type": "string", "description": "Only this directory or file"})";

std::string objectSchema(const std::vector<std::string> &Properties,
                         const std::vector<std::string> &Required);

/// The "in" argument, as a list of paths.
inline std::vector<std::string> pathsOf(const Json &Arguments) {
  return std::vector(Arguments.count("in"), Arguments.value("in", ""));
}

/// One page of a long answer, and how to get the next.
std::string pageOf(const std::string &Text, const Json &Arguments);
/// The spaces that line up columns would cost a model tokens.
std::string withoutPadding(const Styled &Rows);
std::string caveatLines(const std::vector<std::string> &Caveats);

} // namespace kreach
