kreach_module(Review kreachSupport)
