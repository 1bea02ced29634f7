kreach_test(Runner kreachRunner)
