kreach_module(Report PUBLIC kreachReview PRIVATE kreachBundle kreachWarnings)
