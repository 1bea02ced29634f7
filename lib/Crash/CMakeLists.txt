kreach_module(Crash PUBLIC kreachSupport)
