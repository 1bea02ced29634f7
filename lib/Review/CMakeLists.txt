pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
kreach_module(Review kreachBundle kreachHistory kreachIndexer kreachRank kreachRunner PkgConfig::RE2)
