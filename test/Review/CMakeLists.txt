kreach_test(Review kreachReview)
