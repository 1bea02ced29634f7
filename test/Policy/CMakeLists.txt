kreach_test(Policy kreachPolicy)
