kreach_module(Signal kreachReach kreachGraph kreachModel)
