kreach_test(Flow kreachFlow kreachTinyKernel)
