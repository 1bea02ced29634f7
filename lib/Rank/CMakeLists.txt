pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(PCRE2 REQUIRED IMPORTED_TARGET libpcre2-8)

kreach_module(Rank PUBLIC kreachCveRecords kreachIndex PRIVATE kreachDetectors kreachHistory PkgConfig::RE2 PkgConfig::PCRE2)
