#include "kreach/Support/Dates.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Regex.h"
#include <chrono>

namespace kreach {
namespace {

const Regex NumericDay(R"((\d{4})[-/](\d\d)[-/](\d\d))");

std::optional<int64_t> secondsAt(unsigned Year, unsigned Month, unsigned Day) {
  std::chrono::year_month_day Date{std::chrono::year(int(Year)),
                                   std::chrono::month(Month),
                                   std::chrono::day(Day)};
  if (!Date.ok() || Year < 1970)
    return std::nullopt;
  return std::chrono::sys_seconds(std::chrono::sys_days(Date))
      .time_since_epoch()
      .count();
}

std::optional<int64_t> startOfDay(std::string_view Text) {
  static const Regex Spelled(R"((\d\d?) ([A-Z][a-z][a-z]) (\d{4}))");
  if (auto Parts = NumericDay.find(Text))
    return secondsAt(toUnsigned((*Parts)[1]), toUnsigned((*Parts)[2]),
                     toUnsigned((*Parts)[3]));
  auto Parts = Spelled.find(Text);
  size_t Month = Parts
                     ? std::string_view("JanFebMarAprMayJunJulAugSepOctNovDec")
                           .find((*Parts)[2])
                     : std::string_view::npos;
  if (Month == std::string_view::npos)
    return std::nullopt;
  return secondsAt(toUnsigned((*Parts)[3]), Month / 3 + 1,
                   toUnsigned((*Parts)[1]));
}

} // namespace

std::string formatTime(int64_t UnixSeconds) {
  time_t Time = UnixSeconds;
  tm Parts{};
  char Text[32];
  return {Text, gmtime_r(&Time, &Parts)
                    ? strftime(Text, sizeof Text, "%Y-%m-%dT%H:%M:%SZ", &Parts)
                    : 0};
}

std::string dayIn(std::string_view Text) {
  std::optional<int64_t> Start = startOfDay(Text);
  return Start ? formatTime(*Start).substr(0, 10) : "";
}

std::string parseTime(std::string_view Text) {
  static const Regex Clock(
      R"([ T](\d\d?):(\d\d)(?::(\d\d))?(?:\.\d+)? ?(?:([-+])(\d\d):?(\d\d))?)");
  std::optional<int64_t> Seconds = startOfDay(Text);
  if (!Seconds)
    return "";
  if (auto Parts = Clock.find(Text)) {
    auto Part = [&](size_t N) { return int64_t(toUnsigned((*Parts)[N])); };
    int64_t Zone = (Part(5) * 60 + Part(6)) * ((*Parts)[4] == "-" ? -60 : 60);
    *Seconds += (Part(1) * 60 + Part(2)) * 60 + Part(3) - Zone;
  }
  return formatTime(*Seconds);
}

void checkDay(std::string_view Text, std::string_view Option) {
  if (dayIn(Text) != Text)
    throw InputError("{} takes a day such as 2024-01-31, not '{}'", Option,
                     Text);
}

int daysBetween(std::string_view From, std::string_view To) {
  return int((startOfDay(To).value_or(0) - startOfDay(From).value_or(0)) /
             86400);
}

} // namespace kreach
