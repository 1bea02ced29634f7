kreach_module(Flow PUBLIC kreachGraph kreachModel)
