// The pieces of any prompt: sizes, numbered source and templates.
#pragma once

#include "kreach/Support/Files.h"
#include "kreach/Support/JsonFwd.h"
#include "kreach/Support/OneLine.h"

namespace kreach {

class Index;

/// An estimate for the usual tokenizers, on the high side for C.
size_t estimateTokens(std::string_view Text);
/// Whole lines from the top, within \p Tokens.
std::string_view headWithin(std::string_view Text, size_t Tokens);

/// A file's name or a target for a prompt, a table or a line of output. Control
/// characters, backticks and pipes become \xNN.
std::string escapedName(std::string_view Name);

/// Lines \p First to \p Last of a file in the tree, each after its number.
std::string numberedSource(const Index &Kernel, std::string_view File,
                           unsigned First, unsigned Last);
/// One such line. A very long one is cut, and says so.
std::string numberedLine(size_t Number, std::string_view Text);

/// The file \p Name of profiles/schemas, on one line and fenced.
std::string schemaForPrompt(std::string_view Name);

/// Renders the Mustache template \p Name ("review.md"). It and its partials are
/// taken from \p Overrides if they are there, else from profiles/prompts.
/// Nothing is escaped, and values are never read as templates. Throws
/// InputError, also for a partial or a value that does not exist.
std::string renderTemplate(std::string_view Name, const Json &Values,
                           const fs::path &Overrides = {});

} // namespace kreach
