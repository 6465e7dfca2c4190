/* Fixed layouts: the fast path for patterns such as dd-MM-yyyy and yyyy-MM-dd HH:mm:ss, in which every field has its
 * own place. A text is checked against the layout a word at a time, and printed by filling in a copy of it. */
#ifndef TW_LAYOUT_H
#define TW_LAYOUT_H

#include "core/value/calendar.h"
#include "core/value/digits.h"
#include "core/value/pattern.h"

enum { TW_LAYOUT_SIZE = 24 };

typedef struct {
  char blank[TW_LAYOUT_SIZE];   /* the text with every digit 0 */
  char margins[TW_LAYOUT_SIZE]; /* what, added to a byte's difference from `blank`, must stay below 128 */
  char checked[TW_LAYOUT_SIZE]; /* 128 for each byte within `size` */
  size_t size;                  /* 0 if the pattern has no fixed layout */
  size_t year, month, day, hour, minute, second; /* places */
} tw_layout;

/* A layout has exactly the fields of its type, which is date, time or timestamp. */
tw_layout tw_layout_of(const tw_pattern *pattern, tw_type type);

/* False leaves the text to the general parser, which also has the last word on 29 February. */
TW_INLINE bool tw_layout_parse(const tw_layout *layout, tw_kind kind, tw_text text, int64_t *value) {
  static const uint8_t month_lengths[12] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
  const char *in = text.bytes;
  if (text.size != layout->size) return false;
  const size_t end = kind == TW_TIMESTAMP ? TW_LAYOUT_SIZE : 16;
  uint64_t wrong = 0;
#pragma GCC unroll 3
  for (size_t at = 0; at < end; at += 8) {
    uint64_t difference = tw_load64(in + at) ^ tw_load64(layout->blank + at);
    wrong |= ((difference + tw_load64(layout->margins + at)) | difference) & tw_load64(layout->checked + at);
  }
  if (wrong) return false;
  *value = 0;
  if (kind != TW_TIME) {
    uint32_t pairs = ((tw_load32(in + layout->year) & 0x0F0F0F0F) * (1 + (10 << 8))) >> 8 & 0x00FF00FF;
    tw_civil date = {(pairs * (1 + (100 << 16))) >> 16, tw_read_pair(in + layout->month),
                     tw_read_pair(in + layout->day)};
    if (!date.year || date.month - 1 >= 12 || date.day - 1 >= month_lengths[date.month - 1]) return false;
    *value = tw_days_from_civil(date);
  }
  if (kind == TW_DATE) return true;
  uint32_t hour = tw_read_pair(in + layout->hour), minute = tw_read_pair(in + layout->minute);
  uint32_t second = tw_read_pair(in + layout->second);
  *value = (((*value * 24 + hour) * 60 + minute) * 60 + second) * TW_TICKS_PER_SECOND;
  return hour < 24 && minute < 60 && second < 60;
}

/* Needs TW_LAYOUT_SIZE bytes of room. */
TW_INLINE char *tw_layout_print_date(const tw_layout *layout, char *out, int64_t days) {
  tw_civil date = tw_civil_from_days(days);
  memcpy(out, layout->blank, 16);
  tw_write_pair(tw_write_pair(out + layout->year, date.year / 100), date.year % 100);
  tw_write_pair(out + layout->month, date.month);
  tw_write_pair(out + layout->day, date.day);
  return out + layout->size;
}

#endif
