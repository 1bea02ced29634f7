// A system library loaded on first use. libcurl and GMime bring some fifty
// other libraries with them, and linking those would slow every query's start.
#pragma once

namespace kreach {

class SharedLibrary {
public:
  /// The library stays loaded for good. Throws Failure, naming the Debian
  /// \p Package to install, if it is missing.
  SharedLibrary(const char *FileName, const char *Package);

  /// A function of the library, or of one that it depends on.
  template <typename Function> Function *get(const char *Name) const {
    return reinterpret_cast<Function *>(address(Name));
  }

private:
  void *address(const char *Name) const;
  void *Handle;
};

/// The function \p Name of \p Library, with the type that its header declares.
#define KREACH_FUNCTION_OF(Library, Name)                                      \
  ([] {                                                                        \
    static auto *Found = (Library).get<decltype(Name)>(#Name);                 \
    return Found;                                                              \
  }())

} // namespace kreach
