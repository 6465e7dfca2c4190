/* The Gregorian calendar for the years 1 to 9999, by the Euclidean affine functions of Neri and Schneider: no tables,
 * no loops and no real divisions. */
#ifndef TW_CALENDAR_H
#define TW_CALENDAR_H

#include "core/base/base.h"

#define TW_TICKS_PER_SECOND INT64_C(10000000)
#define TW_TICKS_PER_MINUTE (60 * TW_TICKS_PER_SECOND)
#define TW_TICKS_PER_HOUR (60 * TW_TICKS_PER_MINUTE)
#define TW_TICKS_PER_DAY (24 * TW_TICKS_PER_HOUR)

enum {
  TW_FIRST_DAY = -719162,     /* 0001-01-01 */
  TW_LAST_DAY = 2932896,      /* 9999-12-31 */
  TW_MARCH_OF_YEAR_0 = 719468 /* days before 1970; years that start in March end in their leap day */
};

typedef struct {
  uint32_t year, month, day;
} tw_civil;

static inline bool tw_is_leap_year(uint32_t year) { return (year & (year % 100 ? 3 : 15)) == 0; }

static inline uint32_t tw_days_in_month(uint32_t year, uint32_t month) {
  return month == 2 ? 28u + tw_is_leap_year(year) : 30u | (month ^ (month >> 3));
}

static inline int64_t tw_days_from_civil(tw_civil date) {
  uint32_t early = date.month <= 2, year = date.year - early, month = date.month + 12 * early, century = year / 100;
  uint32_t days = 1461 * year / 4 - century + century / 4 + (979 * month - 2919) / 32 + date.day - 1;
  return (int64_t)days - TW_MARCH_OF_YEAR_0;
}

static inline tw_civil tw_civil_from_days(int64_t days) {
  uint32_t quarters = 4 * (uint32_t)(days + TW_MARCH_OF_YEAR_0) + 3;
  uint64_t in_century = UINT64_C(2939745) * (quarters % 146097 | 3);
  uint32_t year = 100 * (quarters / 146097) + (uint32_t)(in_century >> 32);
  uint32_t day_of_year = (uint32_t)in_century / 2939745 / 4;
  uint32_t month_and_day = 2141 * day_of_year + 197913, early = day_of_year >= 306;
  return (tw_civil){year + early, (month_and_day >> 16) - 12 * early, (month_and_day & 0xFFFF) / 2141 + 1};
}

/* Sunday is 0. */
static inline uint32_t tw_weekday(int64_t days) { return (uint32_t)(days - TW_FIRST_DAY + 1) % 7; }

static inline int64_t tw_day_of_ticks(int64_t ticks) {
  return (int64_t)((uint64_t)(ticks - TW_FIRST_DAY * TW_TICKS_PER_DAY) / TW_TICKS_PER_DAY) + TW_FIRST_DAY;
}

static inline int64_t tw_time_of_ticks(int64_t ticks) { return ticks - tw_day_of_ticks(ticks) * TW_TICKS_PER_DAY; }

#endif
