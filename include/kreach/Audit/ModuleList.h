// The loadable modules: who can load each, and how much code that opens.
#pragma once

#include "kreach/Index/Queries.h"
#include "kreach/Support/Styled.h"

namespace kreach {

struct ModuleRow {
  ModuleAccess Own;
  std::vector<Symbol> NeededBy;
  /// The easiest request for it or for a module that needs it, and that module.
  std::optional<ModuleAccess::Request> Easiest;
  Symbol EasiestFor = 0;
  /// A bit for each Actor that can make such a request.
  uint8_t Actors = 0;
  /// What a process needs in order to get it loaded.
  Level Needs = Level::Root;
  /// These also count the modules that need it.
  bool ByHardware = false, ByPolicy = false;
  size_t Functions = 0, Lines = 0;
  /// The functions that a process without root, or outside input, credibly
  /// reaches.
  size_t Open = 0;
};

struct ModuleFilter {
  /// Names or globs. One that matches nothing is an InputError.
  std::vector<std::string> Names;
  std::optional<Attacker> As;
  PathScope In;
};

/// The easiest to load come first, and of those the ones that open most.
std::vector<ModuleRow> listModules(const Index &Kernel,
                                   const ModuleFilter &Wanted);

/// "kreach.modules/1".
Json modulesJson(const Index &Kernel, std::span<const ModuleRow> Rows);
/// A row each.
Styled modulesText(const Index &Kernel, std::span<const ModuleRow> Rows,
                   size_t Width);
/// Every way to load each.
Styled moduleDetailsText(const Index &Kernel, std::span<const ModuleRow> Rows);

} // namespace kreach
