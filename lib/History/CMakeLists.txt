pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(GMIME REQUIRED gmime-3.0)
find_package(SQLite3 REQUIRED)
find_package(ZLIB REQUIRED)

kreach_module(History kreachPatch kreachSupport PkgConfig::RE2 SQLite::SQLite3 ZLIB::ZLIB)
# GMime is loaded on first use (SharedLibrary.h), so only its headers are needed here.
target_include_directories(kreachHistory SYSTEM PRIVATE ${GMIME_INCLUDE_DIRS})
