pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
kreach_module(Review PUBLIC kreachRunner PRIVATE kreachBundle kreachHistory kreachIndexer PkgConfig::RE2)
