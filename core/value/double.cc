/* The one use of C++: <charconv> is exact, ignores the process's locale, and is several times as fast as libc. */
#include "core/value/double.h"

#include <charconv>
#include <cmath>

bool tw_double_from_digits(const char *start, const char *end, double *value) {
  return std::from_chars(start, end, *value).ec == std::errc();
}

char *tw_double_to_digits(char *out, double value) {
  double size = std::fabs(value);
  bool plain = size == 0 || (size >= 1e-7 && size < 1e16); /* beyond 1e16, plain notation shows needless digits */
  std::chars_format format = plain ? std::chars_format::fixed : std::chars_format::scientific;
  return std::to_chars(out, out + TW_DOUBLE_ROOM, size == 0 ? 0.0 : value, format).ptr;
}
