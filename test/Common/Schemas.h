// Checks JSON against profiles/schemas. Needs kreachRunner.
#pragma once

#include "Testing.h"
#include "kreach/Runner/Toolbox.h"
#include "kreach/Support/Json.h"

namespace kreach::test {

/// With each {"$ref": "FILE#POINTER"} replaced by what it names.
inline Json inlinedSchema(Json Schema) {
  if (Schema.contains("$ref")) {
    std::string Reference = Schema["$ref"];
    size_t Hash = Reference.find('#');
    Json File = readJson(
        projectRoot() / "profiles/schemas" / Reference.substr(0, Hash), MiB);
    return inlinedSchema(
        File.at(Json::json_pointer(Reference.substr(Hash + 1))));
  }
  if (Schema.is_structured())
    for (Json &Part : Schema)
      Part = inlinedSchema(Part);
  return Schema;
}

/// How \p Value breaks NAME.json; empty if it does not.
inline std::string violationOf(const std::string &Name, const Json &Value) {
  return schemaViolation(inlinedSchema({{"$ref", Name + ".json#"}}), Value);
}

/// Parses \p Text, and fails the test unless it follows NAME.json.
inline Json validated(const std::string &Name, const std::string &Text) {
  Json Value = parseJson(Text, Name);
  CHECK(violationOf(Name, Value) == "");
  return Value;
}

} // namespace kreach::test
