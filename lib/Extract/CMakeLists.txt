find_library(CLANG_CPP NAMES clang-cpp libclang-cpp.so.${LLVM_VERSION_MAJOR}.${LLVM_VERSION_MINOR}
  HINTS ${LLVM_LIBRARY_DIRS} REQUIRED)

kreach_module(Extract kreachFacts ${CLANG_CPP} LLVM)
target_compile_definitions(kreachExtract PRIVATE
  KREACH_CLANG_RESOURCES="${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}")
