kreach_module(Reach kreachGraph kreachModel)
