find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(kreach ${sources})

# Every module but Extract: only the worker links Clang.
file(GLOB modules RELATIVE ${PROJECT_SOURCE_DIR}/lib CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/lib/*/CMakeLists.txt)
list(TRANSFORM modules REPLACE "(.*)/CMakeLists.txt" "kreach\\1")
list(REMOVE_ITEM modules kreachExtract)
target_link_libraries(kreach PRIVATE ${modules} CLI11::CLI11 LLVMSupport)
target_link_options(kreach PRIVATE LINKER:--as-needed LINKER:--gc-sections)
add_dependencies(kreach kreach-extract)
# The sanitizers bring an allocator of their own.
pkg_check_modules(JEMALLOC IMPORTED_TARGET jemalloc)
if(JEMALLOC_FOUND AND NOT CMAKE_CXX_FLAGS_RELEASE MATCHES "-fsanitize")
  target_link_libraries(kreach PRIVATE PkgConfig::JEMALLOC)
endif()
install(TARGETS kreach)

add_custom_command(TARGET kreach POST_BUILD
  COMMAND kreach manual > kreach.1
  COMMAND gzip -9nf kreach.1
  COMMAND kreach completion bash > kreach.bash
  COMMAND kreach completion zsh > kreach.zsh)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/kreach.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/kreach.bash DESTINATION share/bash-completion/completions RENAME kreach)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/kreach.zsh DESTINATION share/zsh/vendor-completions RENAME _kreach)
