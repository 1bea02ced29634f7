find_path(VALIJSON_INCLUDE_DIR valijson/validator.hpp REQUIRED)
find_path(TOMLPLUSPLUS_INCLUDE_DIR toml++/toml.h REQUIRED)
kreach_module(Runner PUBLIC kreachSupport PRIVATE Threads::Threads)
target_include_directories(kreachRunner SYSTEM PRIVATE ${VALIJSON_INCLUDE_DIR} ${TOMLPLUSPLUS_INCLUDE_DIR})
# The second lets toml++ read TOML 1.1, as Codex does.
target_compile_definitions(kreachRunner PRIVATE VALIJSON_USE_EXCEPTIONS=1 TOML_ENABLE_UNRELEASED_FEATURES=1)
# These run a few times a minute, and optimising their libraries takes longer than all those runs.
set_source_files_properties(CodexConfig.cpp Schema.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_UNITY_BUILD_INCLUSION ON)
