# Adds each directory under PARENT that has a CMakeLists.txt.
function(kreach_add_subdirectories parent)
  file(GLOB lists CONFIGURE_DEPENDS ${parent}/*/CMakeLists.txt)
  foreach(list IN LISTS lists)
    get_filename_component(directory ${list} DIRECTORY)
    add_subdirectory(${directory})
  endforeach()
endfunction()

# kreach_module(X [PUBLIC libraries...] [PRIVATE libraries...]): the library kreachX, from the .cpp files at and
# below this directory.
function(kreach_module name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(kreach${name} STATIC ${sources})
  target_include_directories(kreach${name} PUBLIC ${PROJECT_SOURCE_DIR}/include PRIVATE .)
  target_link_libraries(kreach${name} ${ARGN})
endfunction()

# kreach_test(X [libraries...]): the Catch2 program XTests, from the .cpp files at and below this directory.
function(kreach_test name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}Tests ${sources})
  target_compile_options(${name}Tests PRIVATE -O0)
  target_include_directories(${name}Tests PRIVATE . ${PROJECT_SOURCE_DIR}/lib/${name})
  target_link_libraries(${name}Tests PRIVATE ${ARGN} kreachTestCommon LLVMSupport)
  add_test(NAME ${name} COMMAND ${name}Tests)
endfunction()
