kreach_module(Report kreachIndex kreachReview)
