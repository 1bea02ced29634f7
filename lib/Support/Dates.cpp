#include "kreach/Support/Dates.h"
#include "GMime.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Regex.h"
#include <ctime>

namespace kreach {

/// A day past the end of its month runs on into the next.
static int64_t startOfDay(std::string_view Day) {
  tm Parts{};
  return strptime(std::string(Day).c_str(), "%Y-%m-%d", &Parts) ? timegm(&Parts)
                                                                : 0;
}

std::string formatTime(int64_t UnixSeconds, const char *Format) {
  time_t Time = UnixSeconds;
  tm Parts{};
  char Text[32];
  return {Text, gmtime_r(&Time, &Parts)
                    ? strftime(Text, sizeof Text, Format, &Parts)
                    : 0};
}

std::string dayIn(std::string_view Text) {
  static const Regex Numeric(R"((\d{4})[-/](\d\d)[-/](\d\d))");
  auto Parts = Numeric.find(Text);
  if (!Parts)
    return parseTime(Text).substr(0, 10);
  std::string Day =
      fmt::format("{}-{}-{}", (*Parts)[1], (*Parts)[2], (*Parts)[3]);
  int64_t Start = startOfDay(Day);
  return Start >= 0 && formatTime(Start).starts_with(Day) ? Day : "";
}

std::string parseTime(std::string_view Text) {
  // GMime would make a date of any three numbers.
  static const Regex Year(R"(\b\d{4}\b)");
  if (!Year.matches(Text))
    return "";
  static GTimeZone *Utc = GMIME_CALL(g_time_zone_new_utc)();
  std::string Copy(Text);
  GDateTime *Time = GMIME_CALL(g_date_time_new_from_iso8601)(Copy.c_str(), Utc);
  if (!Time)
    Time = GMIME_CALL(g_mime_utils_header_decode_date)(Copy.c_str());
  if (!Time)
    return "";
  int64_t Seconds = GMIME_CALL(g_date_time_to_unix)(Time);
  GMIME_CALL(g_date_time_unref)(Time);
  return Seconds < 0 ? "" : formatTime(Seconds);
}

void checkDay(std::string_view Text, std::string_view Option) {
  if (dayIn(Text) != Text)
    throw InputError("{} takes a day such as 2024-01-31, not '{}'", Option,
                     Text);
}

} // namespace kreach
