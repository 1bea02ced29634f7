kreach_module(Support PUBLIC fmt::fmt nlohmann_json::nlohmann_json LLVMHeaders Threads::Threads)
target_compile_definitions(kreachSupport PRIVATE KREACH_VERSION="${PROJECT_VERSION}")

pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
# These are loaded on first use (SharedLibrary.h), so only their headers are needed here.
pkg_check_modules(LOADED REQUIRED gmime-3.0 libarchive libcurl libmicrohttpd)
target_include_directories(kreachSupport SYSTEM PRIVATE ${LOADED_INCLUDE_DIRS})
target_link_libraries(kreachSupport PRIVATE PkgConfig::RE2 PkgConfig::ZSTD ${CMAKE_DL_LIBS})
