kreach_module(Extract kreachFacts ${CLANG_CPP} LLVM)
target_compile_definitions(kreachExtract PRIVATE
  KREACH_CLANG_RESOURCES="${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}")
