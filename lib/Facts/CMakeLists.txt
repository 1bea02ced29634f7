kreach_module(Facts PUBLIC kreachSupport)

# Cached facts hold only for the code that made them.
file(GLOB extractor CONFIGURE_DEPENDS *.cpp ${PROJECT_SOURCE_DIR}/lib/Extract/*.cpp ${PROJECT_SOURCE_DIR}/lib/Extract/*.h
  ${PROJECT_SOURCE_DIR}/include/kreach/Facts/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${extractor})
set(hash ${LLVM_PACKAGE_VERSION})
foreach(source IN LISTS extractor)
  file(SHA1 ${source} part)
  string(SHA1 hash ${hash}${part})
endforeach()
target_compile_definitions(kreachFacts PRIVATE KREACH_EXTRACTOR_HASH="${hash}")
