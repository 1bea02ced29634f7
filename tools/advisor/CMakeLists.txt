# The script finds its modules beside its real path, so bin gets only a link.
install(PROGRAMS train-advisor tune.py DESTINATION share/kreach/advisor)
install(FILES job.py memory.py to_gguf.py versions.txt DESTINATION share/kreach/advisor)
file(CREATE_LINK ../share/kreach/advisor/train-advisor ${CMAKE_CURRENT_BINARY_DIR}/train-advisor SYMBOLIC)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/train-advisor DESTINATION ${CMAKE_INSTALL_BINDIR})
