kreach_test(Support kreachSupport)
