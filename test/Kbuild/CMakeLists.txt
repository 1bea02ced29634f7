kreach_test(Kbuild kreachKbuild)
target_compile_definitions(KbuildTests PRIVATE KREACH_CLANG="${LLVM_TOOLS_BINARY_DIR}/clang")
