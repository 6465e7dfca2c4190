/* Tells dates from numbers. A workbook stores both alike, and only a cell's format says which was meant. */
#include <ctype.h>
#include <strings.h>

#include "adapters/excel/workbook.h"

static bool is_within(uint32_t id, uint32_t first, uint32_t last) { return id >= first && id <= last; }

/* Those from 27 to 36 and from 50 to 58 are East Asian, and those from 71 to 81 are Thai. */
static tw_excel_kind kind_of_built_in(uint32_t id) {
  if (id == 46 || id == 79) return TW_EXCEL_DURATION;
  if (is_within(id, 18, 21) || is_within(id, 32, 33) || is_within(id, 45, 47) || is_within(id, 75, 76) || id == 78 ||
      id == 80)
    return TW_EXCEL_TIME;
  bool is_date = is_within(id, 14, 22) || is_within(id, 27, 36) || is_within(id, 50, 58) || is_within(id, 71, 81);
  return is_date ? TW_EXCEL_DATE : TW_EXCEL_NUMBER;
}

/* Whether what stands in brackets is like [h] or [mm], and not a colour, a condition or a currency. */
static bool is_elapsed(const char *start, const char *end) {
  for (const char *at = start; at < end; at++)
    if (tolower((unsigned char)*at) != tolower((unsigned char)*start)) return false;
  return start < end && *start && strchr("hHmMsS", *start);
}

static bool starts_with(const char *at, const char *end, const char *word) {
  return (size_t)(end - at) >= strlen(word) && strncasecmp(at, word, strlen(word)) == 0;
}

tw_excel_kind tw_excel_kind_of_format(uint32_t id, tw_text code) {
  if (!code.bytes) return kind_of_built_in(id);
  bool has_day = false, has_month = false, has_clock = false;
  for (const char *at = code.bytes, *end = at + code.size; at < end && *at != ';'; at++) {
    int letter = tolower((unsigned char)*at);
    if (letter == '"' || letter == '[') {
      const char *close = memchr(at + 1, letter == '"' ? '"' : ']', (size_t)(end - at - 1));
      if (!close) break;
      if (letter == '[' && is_elapsed(at + 1, close)) return TW_EXCEL_DURATION;
      at = close;
    } else if (letter == '\\' || letter == '_' || letter == '*') {
      at += at + 1 < end;
    } else if (letter == '#' || letter == '?' || letter == '@' || starts_with(at, end, "general") ||
               starts_with(at, end, "standard") || (letter == '0' && !has_clock && !has_day)) {
      return TW_EXCEL_NUMBER; /* any letters about it are a unit */
    } else if (starts_with(at, end, "am/pm")) {
      has_clock = true;
      at += strlen("m/pm");
    } else {
      has_day |= letter == 'd' || letter == 'y';
      has_month |= letter == 'm';
      has_clock |= letter == 'h' || letter == 's';
    }
  }
  if (has_day || (has_month && !has_clock)) return TW_EXCEL_DATE;
  return has_clock ? TW_EXCEL_TIME : TW_EXCEL_NUMBER;
}
