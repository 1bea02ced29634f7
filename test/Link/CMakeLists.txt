kreach_test(Link kreachLink kreachTinyKernel)
