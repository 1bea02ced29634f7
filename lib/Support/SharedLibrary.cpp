#include "kreach/Support/SharedLibrary.h"
#include "kreach/Support/Error.h"
#include <dlfcn.h>

namespace kreach {

SharedLibrary::SharedLibrary(const char *FileName, const char *Package)
    : Handle(dlopen(FileName, RTLD_NOW | RTLD_LOCAL)) {
  if (!Handle)
    throw Failure("cannot load {}; install the package {}", dlerror(), Package);
}

void *SharedLibrary::address(const char *Name) const {
  void *Address = dlsym(Handle, Name);
  if (!Address)
    throw Failure("a system library is too old: {}", dlerror());
  return Address;
}

} // namespace kreach
