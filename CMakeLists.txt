cmake_minimum_required(VERSION 3.21)
project(kreach VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

option(KREACH_WERROR "Treat compiler warnings as errors" ON)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${KREACH_WERROR}>:-Werror>)
# Clang 19 finds a deprecated call inside libstdc++ 12's own std::stable_sort.
add_compile_options(-Wno-deprecated-declarations)

find_program(CCACHE_PROGRAM ccache)
if(CCACHE_PROGRAM AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE_PROGRAM})
endif()

# For an LLVM outside the loader's search path.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/Modules.cmake)

# The commands take long to compile, and would leave the other cores idle if they came last.
kreach_add_subdirectories(tools)
kreach_add_subdirectories(lib)
# These take no part in indexing. Optimised for size, they compile a sixth sooner.
foreach(part "" Advise Audit Bundle Coverage Cve CveRecords History Mcp Patch Policy Report Review Runner Triage Warnings)
  target_compile_options(kreach${part} BEFORE PRIVATE $<$<CONFIG:Release>:-Os>)
endforeach()

# The programs look for their data at ../share/kreach, built or installed.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/kreach)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/profiles ${PROJECT_BINARY_DIR}/share/kreach/profiles SYMBOLIC)
include(cmake/Packaging.cmake)

option(BUILD_TESTING "Build the tests" ON)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(test)
endif()
