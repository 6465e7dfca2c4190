#include "core/value/single.h"

#include "core/value/calendar.h"
#include "core/value/scalar.h"

static const char NO_MEMORY[] = "too much for the memory that is left";

static const char *convert(tw_single *single, const tw_conversion *conversion, tw_scalar *value) {
  static const uint32_t first = 0;
  tw_work work = {.arena = &single->arena, .capacity = 1};
  if (!tw_convert(conversion, &work, &(tw_vector){.values = value}, (tw_rows){&first, 1}, &single->result))
    return NO_MEMORY;
  return work.faults ? work.faults[0].reason : NULL;
}

const char *tw_single_parse(tw_single *single, const tw_conversion *conversion, const char *text, size_t size) {
  tw_arena_rewind(&single->arena, (tw_arena_mark){0});
  tw_scalar value = {.text = {tw_arena_copy(&single->arena, text, size), size}};
  return value.text.bytes ? convert(single, conversion, &value) : NO_MEMORY;
}

const char *tw_single_print(tw_single *single, const tw_conversion *conversion, const void *slot) {
  tw_scalar value;
  memcpy(&value, slot, sizeof value);
  tw_arena_rewind(&single->arena, (tw_arena_mark){0});
  return convert(single, conversion, &value);
}

int32_t tw_single_civil(int32_t days) {
  tw_civil date = tw_civil_from_days(days);
  return (int32_t)(date.year * 10000 + date.month * 100 + date.day);
}

int32_t tw_single_days(uint32_t year, uint32_t month, uint32_t day) {
  return (int32_t)tw_days_from_civil((tw_civil){year, month, TW_MIN(day, tw_days_in_month(year, month))});
}
