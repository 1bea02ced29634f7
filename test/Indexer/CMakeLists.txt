kreach_test(Indexer kreachTinyKernel)
