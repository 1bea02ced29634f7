kreach_module(Extract PUBLIC ${CLANG_CPP} LLVM PRIVATE kreachFacts)
target_compile_definitions(kreachExtract PRIVATE
  KREACH_CLANG_RESOURCES="${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}")
