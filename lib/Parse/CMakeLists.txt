kreach_module(Parse PUBLIC kreachFacts)
