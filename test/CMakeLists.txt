find_package(Catch2 REQUIRED)
kreach_add_subdirectories(.)
