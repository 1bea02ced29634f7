find_path(VALIJSON_INCLUDE_DIR valijson/validator.hpp REQUIRED)
kreach_module(Runner kreachSupport Threads::Threads)
target_include_directories(kreachRunner SYSTEM PRIVATE ${VALIJSON_INCLUDE_DIR})
target_compile_definitions(kreachRunner PRIVATE VALIJSON_USE_EXCEPTIONS=1)
# Schemas are checked a few times a minute, and optimising the validator takes longer than all of them.
set_source_files_properties(Schema.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_UNITY_BUILD_INCLUSION ON)
