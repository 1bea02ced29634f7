// The gates within a part of the kernel, such as patched files. The part has no
// way in, so these say what each step asks, and not who gets there.
#pragma once

#include "kreach/Reach/Access.h"

namespace kreach {

class KernelModel;
struct Program;

/// What it takes to do one thing.
struct Guard {
  enum class Kind : uint8_t {
    Call,    ///< Of What.
    Store,   ///< To the field What.
    Result,  ///< Returning What: "zero" or "a positive value".
    Handler, ///< Getting to the function by the entry What, as its table says.
    Check,   ///< Passing the capability check What, whatever that guards.
  };
  Kind Is = Kind::Call;
  /// The function; for a Handler, the file is that of its table.
  std::string File, Function;
  std::string What;
  /// What narrows a Handler's entry, such as "write".
  std::string Detail;
  uint32_t Line = 0;
  Level Asks = Level::User;
  /// The gate that asks most; empty if there is none.
  std::string Gate;
};

/// A line runs only if the field holds one of these constants.
struct Selector {
  /// "record.field".
  std::string Field;
  std::vector<std::string> Constants;
};

class PartGuards {
public:
  /// Both must outlive it.
  PartGuards(Program &Part, KernelModel &Model);
  ~PartGuards();

  /// Those of a function are in the order of its code.
  std::vector<Guard> all();
  /// The tests may be made by helpers of the function.
  std::vector<Selector> selectorsAt(FunctionId In, uint32_t Line);

private:
  class Reader;
  std::unique_ptr<Reader> Self;
};

} // namespace kreach
