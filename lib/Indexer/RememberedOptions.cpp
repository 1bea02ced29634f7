// The options of the last `kreach index`. They are written before the work
// starts, so that a run after Ctrl-C, or by a later kreach, goes on with them.
#include "RememberedOptions.h"
#include "kreach/Support/Json.h"

namespace kreach {
namespace {

template <typename Options, typename Visitor>
void forEachOption(Options &Of, Visitor Visit) {
  Visit("path", Of.Scope.Path);
  Visit("kconfig", Of.Scope.Kconfig);
  Visit("only", Of.Scope.Only);
  Visit("kernel_model", Of.Scope.Models);
  Visit("map_path", Of.Scope.PathMaps);
  Visit("jobs", Of.Jobs);
  Visit("timeout", Of.TimeoutSeconds);
  Visit("plain", Of.Plain);
  Visit("cache", Of.SharedCache);
  Visit("cache_limit", Of.SharedCacheMiB);
}

} // namespace

std::string encodeOptions(const IndexLayout &Layout,
                          const IndexOptions &Options) {
  Json Root{{"index", Layout.Directory}};
  forEachOption(Options,
                [&](const char *Key, const auto &Value) { Root[Key] = Value; });
  return dumpJson(Root) + '\n';
}

std::optional<IndexOptions> rememberedOptions(const IndexLayout &Layout) {
  std::optional<std::string> Text = tryReadFile(Layout.options(), 16 * MiB);
  if (!Text)
    return std::nullopt;
  try {
    Json Root = parseJson(*Text, "it");
    IndexOptions Options;
    forEachOption(Options, [&](const char *Key, auto &Value) {
      Value = Root.value(Key, Value);
    });
    Options.Scope.followCopy(Root.at("index"), Layout.Directory);
    return Options;
  } catch (const std::exception &) {
    throw Failure(
        "{} is damaged; run `kreach index --forget` with your options",
        Layout.options().string());
  }
}

} // namespace kreach
