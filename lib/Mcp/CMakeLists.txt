pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
kreach_module(Mcp PUBLIC kreachIndex kreachRunner PRIVATE kreachAudit kreachBundle kreachCve kreachIndexer kreachWarnings PkgConfig::RE2)
