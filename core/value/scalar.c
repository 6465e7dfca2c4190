/* What each type can hold. Parsers and conversions between types both end here, so they agree on what is a loss. */
#include "core/value/scalar.h"

#include "core/value/calendar.h"

#define FIVE_TENS(from) UINT64_C(from), UINT64_C(from##0), UINT64_C(from##00), UINT64_C(from##000), UINT64_C(from##0000)
const uint64_t tw_tens[20] = {FIVE_TENS(1), FIVE_TENS(100000), FIVE_TENS(10000000000), FIVE_TENS(1000000000000000)};

tw_int128 tw_most_units(tw_type type) {
  if (type.kind == TW_DECIMAL) return tw_wide_ten(type.precision) - 1;
  return type.kind == TW_BOOL ? 1 : type.kind == TW_INT ? INT32_MAX : INT64_MAX;
}

tw_verdict tw_scalar_from_units(tw_type type, tw_int128 units, int64_t power, tw_scalar *value) {
  if (units && power < 0) {
    if (power < -TW_MOST_DIGITS || units % tw_wide_ten((uint32_t)-power)) return TW_LOSES_DECIMALS;
    units /= tw_wide_ten((uint32_t)-power);
  } else if (units && power > 0) {
    if (power > TW_MOST_DIGITS || __builtin_mul_overflow(units, tw_wide_ten((uint32_t)power), &units))
      return TW_OUT_OF_RANGE;
  }
  tw_int128 most = tw_most_units(type), least = type.kind == TW_BOOL ? 0 : -most - (type.kind != TW_DECIMAL);
  if (units < least || units > most) return TW_OUT_OF_RANGE;
  if (tw_is_wide_decimal(type))
    value->wide = units;
  else
    value->integer = (int64_t)units;
  return TW_FITS;
}

tw_moment tw_moment_of(tw_type type, const tw_scalar *value) {
  if (type.kind == TW_DATE) return (tw_moment){.days = value->integer, .has_date = true};
  if (type.kind == TW_TIME) return (tw_moment){.ticks = value->integer};
  bool zoned = type.kind == TW_TIMESTAMPTZ;
  int64_t offset = zoned ? value->zoned.offset_minutes : 0;
  int64_t local = zoned ? value->zoned.utc + offset * TW_TICKS_PER_MINUTE : value->integer;
  return (tw_moment){tw_day_of_ticks(local), tw_time_of_ticks(local), (int32_t)offset, true, zoned};
}

tw_verdict tw_scalar_from_moment(tw_type type, const tw_moment *moment, tw_scalar *value) {
  if (moment->has_date == (type.kind == TW_TIME)) return moment->has_date ? TW_LOSES_DATE : TW_UNREADABLE;
  int64_t local = moment->days * TW_TICKS_PER_DAY + moment->ticks;
  if (type.kind == TW_TIMESTAMPTZ) {
    int64_t utc = local - moment->offset_minutes * TW_TICKS_PER_MINUTE;
    if (utc < TW_FIRST_DAY * TW_TICKS_PER_DAY || utc >= (TW_LAST_DAY + 1) * TW_TICKS_PER_DAY) return TW_OUT_OF_RANGE;
    value->zoned = (tw_zoned){utc, moment->offset_minutes};
    return TW_FITS;
  }
  if (type.kind == TW_DATE && moment->ticks) return TW_LOSES_TIME;
  if (moment->offset_minutes) return TW_LOSES_OFFSET;
  value->integer = type.kind == TW_DATE ? moment->days : local;
  return TW_FITS;
}
