kreach_test(Extract kreachTinyKernel)
