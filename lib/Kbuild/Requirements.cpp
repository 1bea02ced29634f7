#include "Requirements.h"
#include <algorithm>

namespace kreach {
namespace {

/// Gathers one set of options that makes a condition true. Of alternatives it
/// takes the one closest to the config at hand.
class Requirements {
public:
  Requirements(const Kconfig &Declared, const DotConfig &Config,
               unsigned &Budget)
      : Declared(&Declared), Config(&Config), Budget(&Budget) {}

  void require(const Condition &Test, unsigned Depth) {
    using Kind = Condition::Kind;
    if (Test.What == Kind::And)
      requireAll(Test.Operands, Depth);
    else if (Test.What == Kind::Or)
      requireOneOf(Test, Depth);
    else if (isPositive(Test))
      requireAll({Test}, Depth);
    else if (fails(Test))
      Obstacles.push_back(Test);
  }

  std::vector<std::string> Options, Missing;
  /// What turning options on cannot make true.
  std::vector<Condition> Obstacles;

private:
  static bool isPositive(const Condition &Test) {
    using Kind = Condition::Kind;
    return Test.What == Kind::Option || Test.What == Kind::Defined ||
           (Test.What == Kind::Compare && Test.Operator == "=" &&
            (Test.Value == "y" || Test.Value == "m"));
  }
  bool fails(const Condition &Test) const {
    return Test.evaluate(*Config) == false;
  }
  size_t cost() const { return Missing.size() + 100 * Obstacles.size(); }

  /// Names the options before following them, so the most specific lead.
  void requireAll(const std::vector<Condition> &Tests, unsigned Depth) {
    std::vector<Condition> Next;
    Next.reserve(Tests.size());
    for (const Condition &Test : Tests)
      Next.push_back(isPositive(Test) ? name(Test.Name, Depth) : Condition());
    for (size_t I = 0; I < Tests.size(); ++I)
      if (!isPositive(Tests[I]))
        require(Tests[I], Depth);
      else if (!Next[I].isAlways())
        require(Next[I], Depth + 1);
  }

  /// Returns what the option needs in its turn.
  Condition name(const std::string &Name, unsigned Depth) {
    if (std::ranges::count(Seen, Name) || !*Budget)
      return {};
    --*Budget;
    Seen.push_back(Name);
    std::optional<KconfigOption> Option = Declared->find(Name);
    bool Off = fails(Condition::option(Name));
    // Hidden options that are on, such as HAS_IOMEM, are nobody's choice.
    if (Depth == 0 || (Option && (Off || Option->HasPrompt))) {
      Options.push_back(Name);
      if (Off)
        Missing.push_back(Name);
    }
    // COMPILE_TEST builds code for hardware that cannot be there.
    if (Off && (!Option || Name == "COMPILE_TEST"))
      Obstacles.push_back(Condition::option(Name));
    if (!Option)
      return {};
    return Off && !Option->HasPrompt ? Option->DependsOn && Option->TurnedOnBy
                                     : Option->DependsOn;
  }

  void requireOneOf(const Condition &Test, unsigned Depth) {
    constexpr size_t MaxTried = 12;
    if (!fails(Test)) {
      auto Holding = std::ranges::find_if(Test.Operands, [&](const auto &Part) {
        return Part.evaluate(*Config) == true;
      });
      if (Depth == 0 && Holding != Test.Operands.end())
        require(*Holding, Depth);
      return;
    }
    std::optional<Requirements> Best;
    for (size_t I = 0; I < std::min(Test.Operands.size(), MaxTried); ++I) {
      if (Best && (Best->cost() <= cost() + 1 || *Budget < MaxTried * 8))
        break;
      Requirements Trial = *this;
      Trial.require(Test.Operands[I], Depth);
      if (!Best || Trial.cost() < Best->cost())
        Best = std::move(Trial);
    }
    if (Best)
      *this = std::move(*Best);
    else
      Obstacles.push_back(Test);
  }

  const Kconfig *Declared;
  const DotConfig *Config;
  /// Look-ups left, shared by all trials.
  unsigned *Budget;
  std::vector<std::string> Seen;
};

/// `ifdef X` around `obj-$(CONFIG_X)` would otherwise print as "X && X".
void addDistinct(Condition &Whole, const Condition &Part) {
  if (std::ranges::none_of(Whole.conjuncts(), [&](const Condition &Known) {
        return Known.text() == Part.text();
      }))
    Whole = std::move(Whole) && Part;
}

/// An option that cannot be had here, or the lack of one that is the machine.
bool asksForAnotherMachine(const Condition &Obstacle) {
  constexpr std::string_view Machine[] = {"64BIT",  "MMU",   "X86",
                                          "X86_64", "ARM64", "RISCV"};
  return Obstacle.What == Condition::Kind::Option ||
         (Obstacle.What == Condition::Kind::Not &&
          std::ranges::count(Machine, Obstacle.Operands[0].Name));
}

} // namespace

ConfigCondition closeOverKconfig(const Condition &Direct,
                                 const Kconfig &Options,
                                 const DotConfig &Config) {
  ConfigCondition Result;
  Result.Holds = Direct.evaluate(Config) != false;
  Condition Whole;
  for (const Condition &Part : Direct.conjuncts())
    if (Part.mentionsOptions() || Part.isNever())
      addDistinct(Whole, Part);
    else if (Part.What == Condition::Kind::Unknown &&
             Part.Name.find("__KERNEL__") == std::string::npos)
      Result.OtherGuards.push_back(Part.text());

  unsigned Budget = 600;
  Requirements Needed(Options, Config, Budget);
  Needed.require(Whole, 0);
  // What was chosen among alternatives is no part of the condition itself.
  std::vector<Condition> Pending = Whole.conjuncts();
  for (size_t I = 0; I < Pending.size(); ++I) {
    Condition Part = Pending[I];
    bool Named = std::ranges::count(Needed.Options, Part.Name);
    if (Named || Part.evaluate(Config) == false)
      addDistinct(Whole, Part);
    if (auto Option = Named ? Options.find(Part.Name) : std::nullopt)
      for (Condition &Next : Option->DependsOn.conjuncts())
        if (!Next.isNever() && !std::ranges::count(Pending, Next))
          Pending.push_back(std::move(Next));
  }
  Result.Options = std::move(Needed.Options);
  Result.Missing = std::move(Needed.Missing);
  Result.Expression = Whole.text();
  Result.Attainable = Needed.Obstacles.empty();
  Result.ForOtherMachines =
      std::ranges::any_of(Needed.Obstacles, asksForAnotherMachine);
  return Result;
}

} // namespace kreach
