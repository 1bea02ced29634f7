# What every module may use. A library that one module needs is found in that module.
set(KREACH_LLVM_VERSION 19 CACHE STRING "Major version of LLVM and Clang to build against")
find_package(LLVM REQUIRED CONFIG HINTS /usr/lib/llvm-${KREACH_LLVM_VERSION}/lib/cmake/llvm)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

# Modules see LLVM's headers only. Each program links the static libraries that it needs, so that
# it starts in milliseconds.
add_library(LLVMHeaders INTERFACE)
target_include_directories(LLVMHeaders SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
