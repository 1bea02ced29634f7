kreach_test(Facts kreachFacts)
