kreach_test(History kreachHistory kreachRunner)
add_dependencies(HistoryTests kreach)
