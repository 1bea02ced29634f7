kreach_test(Rank kreachBundle kreachTinyKernel)
