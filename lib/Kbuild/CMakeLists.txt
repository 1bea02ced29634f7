kreach_module(Kbuild PUBLIC kreachCText)
