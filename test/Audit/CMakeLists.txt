kreach_test(Audit kreachRunner kreachTinyKernel)
target_sources(AuditTests PRIVATE ../Reach/Machine.cpp ../Reach/Sketch.cpp)
target_include_directories(AuditTests PRIVATE ../Reach)
