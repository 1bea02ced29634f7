kreach_test(RealKernel kreachKbuild)
add_dependencies(RealKernelTests kreach)
