pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
kreach_module(Reach PUBLIC kreachGraph kreachModel kreachPolicy PRIVATE kreachFlow PkgConfig::RE2)
