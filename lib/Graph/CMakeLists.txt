kreach_module(Graph PUBLIC kreachFacts)
