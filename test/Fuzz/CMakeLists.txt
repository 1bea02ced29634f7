add_library(kreachFuzzTargets OBJECT Target.cpp SourceTargets.cpp HistoryTargets.cpp ReviewTargets.cpp
                                     RunnerTargets.cpp StoreTargets.cpp CveTargets.cpp CoverageTargets.cpp)
target_compile_options(kreachFuzzTargets PRIVATE -O0)
target_include_directories(kreachFuzzTargets PRIVATE ${PROJECT_SOURCE_DIR}/lib ../Common)
target_link_libraries(kreachFuzzTargets PUBLIC kreachAdvise kreachCoverage kreachCve kreachHistory kreachMcp kreachRank kreachReview
                                               kreachWarnings)

add_executable(FuzzTests SeedTest.cpp)
target_compile_options(FuzzTests PRIVATE -O0)
target_link_libraries(FuzzTests PRIVATE kreachFuzzTargets kreachTestCommon LLVMSupport)
add_dependencies(FuzzTests kreach)
add_test(NAME Fuzz COMMAND FuzzTests)

if(KREACH_FUZZ)
  add_executable(kreach-fuzz LibFuzzer.cpp ../Common/MockServer.cpp)
  target_link_libraries(kreach-fuzz PRIVATE kreachFuzzTargets LLVMSupport)
  target_link_options(kreach-fuzz PRIVATE -fsanitize=fuzzer)
endif()
