kreach_test(Cve kreachRunner kreachTinyKernel)
target_sources(CveTests PRIVATE ../Reach/Machine.cpp ../Reach/Sketch.cpp)
target_include_directories(CveTests PRIVATE ../Reach)
