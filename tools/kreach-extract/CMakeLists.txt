add_executable(kreach-extract Main.cpp)
target_link_libraries(kreach-extract PRIVATE kreachExtract)
install(TARGETS kreach-extract)
