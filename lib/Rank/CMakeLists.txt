pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)

kreach_module(Rank kreachIndex kreachSignal kreachHistory PkgConfig::RE2)
