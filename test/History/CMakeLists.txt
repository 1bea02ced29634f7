kreach_test(History kreachHistory)
add_dependencies(HistoryTests kreach)
