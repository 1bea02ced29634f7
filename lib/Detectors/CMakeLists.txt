kreach_module(Detectors PUBLIC kreachGraph PRIVATE kreachFlow)

# The registry: each file in Checks/ defines a Detector of its own name.
file(GLOB checks RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/Checks CONFIGURE_DEPENDS Checks/*.cpp)
list(TRANSFORM checks REPLACE "(.*)\\.cpp" "DETECTOR(\\1)")
list(JOIN checks "\n" checks)
file(CONFIGURE OUTPUT Registry.inc CONTENT "${checks}\n")
target_include_directories(kreachDetectors PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
