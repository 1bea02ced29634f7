#pragma once

#include "Kconfig.h"

namespace kreach {

/// Closes \p Direct, which comes from #if lines and makefiles, over Kconfig.
ConfigCondition closeOverKconfig(const Condition &Direct,
                                 const Kconfig &Options,
                                 const DotConfig &Config);

} // namespace kreach
