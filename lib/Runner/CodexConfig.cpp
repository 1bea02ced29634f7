// The part of the user's Codex settings that a run keeps. It is a list of what
// to keep, because each release of Codex adds ways to run programs and to add
// instructions.
#include "Backends.h"
#include <sstream>
#include <toml++/toml.h>

namespace kreach {
namespace {

constexpr const char *KeptCodexKeys[] = {
    // The model and who serves it.
    "model", "model_auto_compact_token_limit", "model_catalog_json",
    "model_context_window", "model_provider", "model_providers",
    "model_reasoning_effort", "model_reasoning_summary",
    "model_supports_reasoning_summaries", "model_verbosity", "openai_base_url",
    "oss_provider", "service_tier",
    // The login.
    "chatgpt_base_url", "cli_auth_credentials_store",
    "forced_chatgpt_workspace_id", "forced_login_method",
    // What the user has restricted.
    "analytics", "feedback", "sandbox_workspace_write",
    "shell_environment_policy"};

std::string tomlLine(const char *Key, toml::node &Value) {
  if (toml::table *Table = Value.as_table())
    Table->is_inline(true);
  std::ostringstream Line;
  Line << Key << '=' << toml::toml_formatter(Value, toml::format_flags::none);
  return Line.str();
}

} // namespace

CodexConfig CodexConfig::read(const fs::path &Home) {
  fs::path File = Home / "config.toml";
  toml::table All;
  try {
    All = toml::parse(cleanText(readIfThere(File, 16 * MiB)));
  } catch (const toml::parse_error &Error) {
    throw InputError("{}:{}: {}; correct Codex's settings", File.string(),
                     Error.source().begin.line, Error.description());
  }
  auto Profile = All["profiles"][All["profile"].value_or("")];
  auto Setting = [&](const char *Key) {
    return Profile[Key] ? Profile[Key] : All[Key];
  };
  if (auto *Catalog = Setting("model_catalog_json").as_string();
      Catalog && !Catalog->get().starts_with('~'))
    Catalog->get() = Home / Catalog->get();

  CodexConfig Kept;
  for (const char *Key : KeptCodexKeys)
    if (toml::node *Value = Setting(Key).node())
      Kept.Settings.push_back(tomlLine(Key, *Value));
  std::string_view Store =
      Setting("cli_auth_credentials_store").value_or("file");
  auto Provider =
      All["model_providers"][Setting("model_provider").value_or("")];
  Kept.LoginIsInKeyring =
      (Store == "keyring" ||
       (Store == "auto" && !fs::exists(Home / "auth.json"))) &&
      (!Provider || Provider["requires_openai_auth"].value_or(false));
  return Kept;
}

} // namespace kreach
