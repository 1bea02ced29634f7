kreach_module(Link kreachGraph kreachModel)
