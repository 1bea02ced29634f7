// Boolean expressions over config options, from #if, make or Kconfig.
#pragma once

#include "kreach/Kbuild/DotConfig.h"
#include <vector>

namespace kreach {

struct Condition {
  enum class Kind : uint8_t {
    And, ///< Of no operands: always true.
    Or,  ///< Of no operands: never true.
    Not,
    Option,  ///< Name is built in or a module.
    Defined, ///< Name is built in or has a value, as #ifdef sees it.
    Compare, ///< Name, Operator, Value.
    Unknown, ///< Name is the text of a test that is not about options.
  };
  Kind What = Kind::And;
  std::string Name, Operator, Value;
  std::vector<Condition> Operands;

  static Condition never() { return {Kind::Or}; }
  static Condition option(std::string Name) {
    return {Kind::Option, std::move(Name)};
  }
  /// Text that cannot be read, or is nested too deeply, becomes Unknown.
  static Condition fromKconfig(std::string_view Text);
  static Condition fromPreprocessor(std::string_view Text);

  bool isAlways() const { return What == Kind::And && Operands.empty(); }
  bool isNever() const { return What == Kind::Or && Operands.empty(); }
  /// Its operands if it is an And, else itself.
  std::vector<Condition> conjuncts() const;
  bool mentionsOptions() const;
  /// Empty if it depends on something unknown.
  std::optional<bool> evaluate(const DotConfig &Config) const;
  /// In Kconfig's syntax.
  std::string text() const;

  bool operator==(const Condition &) const = default;
};

/// These flatten their operands and drop repeats.
Condition operator&&(Condition Left, Condition Right);
Condition operator||(Condition Left, Condition Right);
Condition operator!(Condition Operand);

/// A conditional of the preprocessor or of make whose end is still to come.
struct OpenConditional {
  Condition Branch, EarlierBranchesFailed;

  void enterBranch(const Condition &Test) {
    Branch = Test && EarlierBranchesFailed;
    EarlierBranchesFailed = std::move(EarlierBranchesFailed) && !Test;
  }
};

/// What the #if lines around \p Line of C text require, innermost first.
Condition preprocessorCondition(std::string_view Text, unsigned Line);

} // namespace kreach
