pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
kreach_module(Mcp kreachBundle kreachIndexer kreachRank kreachReview kreachRunner kreachSignal PkgConfig::RE2)
