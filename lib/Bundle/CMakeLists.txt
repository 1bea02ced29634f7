find_path(MUSTACHE_INCLUDE_DIR kainjow/mustache.hpp REQUIRED)

kreach_module(Bundle PUBLIC kreachRank PRIVATE kreachDetectors)
target_include_directories(kreachBundle SYSTEM PRIVATE ${MUSTACHE_INCLUDE_DIR})
