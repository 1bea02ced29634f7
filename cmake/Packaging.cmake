# What is installed beside the programs, and the Debian package: cpack -G DEB in the build directory.
install(DIRECTORY profiles DESTINATION share/kreach)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR} OPTIONAL)
install(FILES README.md CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR} OPTIONAL)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "kreach maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "reachability, ranking and patch triage for Linux kernel review")
set(CPACK_PACKAGE_DESCRIPTION "kreach parses a kernel with Clang, links its call graph, and says who can reach
each function, what to review first and whether a patch is worth fuzzing.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# dpkg-shlibdeps cannot see the libraries that are loaded on first use, Clang's own headers, or the
# programs with which the kernel's build system generates headers.
set(llvm ${LLVM_VERSION_MAJOR})
set(CPACK_DEBIAN_PACKAGE_DEPENDS
  "libarchive13, libcurl4, libgmime-3.0-0, libmicrohttpd12, libclang-common-${llvm}-dev, bc, bison, flex, gcc, git, libc6-dev, make, perl")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, clang-${llvm}, lld-${llvm}, llvm-${llvm}, python3, python3-venv")
include(CPack)
