add_custom_command(
  OUTPUT TableFile_generated.h
  COMMAND ${FLATC} --cpp -o ${CMAKE_CURRENT_BINARY_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/TableFile.fbs
  DEPENDS TableFile.fbs)
add_custom_target(kreachGenerated DEPENDS TableFile_generated.h)

kreach_module(Support fmt::fmt nlohmann_json::nlohmann_json LLVMHeaders Threads::Threads)
add_dependencies(kreachSupport kreachGenerated)
target_include_directories(kreachSupport SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(kreachSupport PRIVATE KREACH_VERSION="${PROJECT_VERSION}")

pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
# These are loaded on first use (SharedLibrary.h), so only their headers are needed here.
pkg_check_modules(LOADED REQUIRED gmime-3.0 libarchive libcurl)
target_include_directories(kreachSupport SYSTEM PRIVATE ${LOADED_INCLUDE_DIRS})
target_link_libraries(kreachSupport PRIVATE PkgConfig::RE2 ${CMAKE_DL_LIBS})
