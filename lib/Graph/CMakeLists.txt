kreach_module(Graph kreachFacts)
