# Clang parses faster from its archives than from its shared library. lld takes what it needs, in any order.
file(GLOB clang ${LLVM_LIBRARY_DIR}/libclang[A-Z]*.a)
if(NOT clang)
  message(FATAL_ERROR "Clang's static libraries are missing; install libclang-${LLVM_VERSION_MAJOR}-dev")
endif()
llvm_map_components_to_libnames(llvm FrontendHLSL FrontendOpenMP Option ProfileData WindowsDriver)
kreach_module(Extract PUBLIC ${clang} ${llvm} PRIVATE kreachFacts)
target_link_options(kreachExtract INTERFACE LINKER:--as-needed LINKER:--gc-sections)
target_compile_definitions(kreachExtract PRIVATE
  KREACH_CLANG_RESOURCES="${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}")
