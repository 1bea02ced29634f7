#include "kreach/Runner/Toolbox.h"
#include "kreach/Support/Json.h"
#include <valijson/adapters/nlohmann_json_adapter.hpp>
#include <valijson/schema_parser.hpp>
#include <valijson/validator.hpp>

namespace kreach {

std::string schemaViolation(const Json &Schema, const Json &Value) {
  using Adapter = valijson::adapters::NlohmannJsonAdapter;
  const nlohmann::json Rules(Schema), Subject(Value);
  valijson::Schema Parsed;
  valijson::SchemaParser().populateSchema(Adapter(Rules), Parsed);
  valijson::ValidationResults Results;
  if (valijson::Validator().validate(Parsed, Adapter(Subject), &Results))
    return {};

  // The first error is the innermost.
  valijson::ValidationResults::Error First;
  Results.popError(First);
  std::string Place;
  for (size_t I = 1; I < First.context.size(); ++I)
    Place += First.context[I];
  return Place.empty() ? First.description : Place + ": " + First.description;
}

} // namespace kreach
