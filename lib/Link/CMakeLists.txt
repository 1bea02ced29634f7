kreach_module(Link PUBLIC kreachGraph PRIVATE kreachModel)
