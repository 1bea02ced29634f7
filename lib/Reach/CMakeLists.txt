kreach_module(Reach PUBLIC kreachGraph kreachModel PRIVATE kreachFlow)
