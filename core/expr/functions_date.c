/* Date functions. A date part is a constant, so each call picks its loop once. Parts of the calendar are worked out
 * from days and parts of the clock from ticks, and the argument is cast to whichever is needed. */
#include <strings.h>

#include "core/expr/cast.h"
#include "core/expr/function.h"
#include "core/value/calendar.h"

typedef enum { YEAR, QUARTER, MONTH, DAY_OF_YEAR, DAY, WEEK, WEEKDAY, HOUR, MINUTE, SECOND, MILLISECOND } part_id;

typedef struct {
  part_id id;
  const char *names[3];
  int64_t months, ticks; /* its length, in one or the other */
  int64_t in_next;       /* for a part of the clock: how many make the next larger one */
} date_part;

static const date_part parts[] = {
    {YEAR, {"year", "yy", "yyyy"}, 12, 0, 0},
    {QUARTER, {"quarter", "qq", "q"}, 3, 0, 0},
    {MONTH, {"month", "mm", "m"}, 1, 0, 0},
    {DAY_OF_YEAR, {"dayofyear", "dy", "y"}, 0, TW_TICKS_PER_DAY, 0},
    {DAY, {"day", "dd", "d"}, 0, TW_TICKS_PER_DAY, 0},
    {WEEK, {"week", "wk", "ww"}, 0, 7 * TW_TICKS_PER_DAY, 0},
    {WEEKDAY, {"weekday", "dw", "w"}, 0, TW_TICKS_PER_DAY, 0},
    {HOUR, {"hour", "hh", "hh"}, 0, TW_TICKS_PER_HOUR, 24},
    {MINUTE, {"minute", "mi", "n"}, 0, TW_TICKS_PER_MINUTE, 60},
    {SECOND, {"second", "ss", "s"}, 0, TW_TICKS_PER_SECOND, 60},
    {MILLISECOND, {"millisecond", "ms", "ms"}, 0, TW_TICKS_PER_SECOND / 1000, 1000},
};

#define EACH_PART(apply)                                                                                       \
  apply(YEAR) apply(QUARTER) apply(MONTH) apply(DAY_OF_YEAR) apply(DAY) apply(WEEK) apply(WEEKDAY) apply(HOUR) \
      apply(MINUTE) apply(SECOND) apply(MILLISECOND)

static bool is_on_clock(part_id id) { return id >= HOUR; }
static part_id part_of(const tw_kernel_call *call) { return ((const date_part *)call->node->prepared)->id; }

/* How many boundaries of the part lie between the start of the calendar and the value. Weeks start on Sunday. */
TW_INLINE int64_t boundaries_before(part_id id, int64_t value) {
  if (is_on_clock(id))
    return (int64_t)((uint64_t)(value - TW_FIRST_DAY * TW_TICKS_PER_DAY) / (uint64_t)parts[id].ticks);
  if (!parts[id].months) return id == WEEK ? (value - TW_FIRST_DAY + 1) / 7 : value;
  tw_civil date = tw_civil_from_days(value);
  return (date.year * 12 + date.month - 1) / (uint32_t)parts[id].months;
}

TW_INLINE int64_t part_in(part_id id, int64_t value) {
  if (is_on_clock(id)) return boundaries_before(id, value) % parts[id].in_next;
  tw_civil date = tw_civil_from_days(value);
  switch (id) {
    case YEAR: return date.year;
    case QUARTER: return (date.month + 2) / 3;
    case MONTH: return date.month;
    case DAY: return date.day;
    case WEEKDAY: return tw_weekday(value) + 1;
    default:
      return boundaries_before(id, value) - boundaries_before(id, tw_days_from_civil((tw_civil){date.year, 1, 1})) + 1;
  }
}

static bool take_part(const tw_kernel_call *call) {
  tw_operand values = call->arguments[call->node->count - 1];
  tw_rows rows = call->rows;
  int64_t *results = call->result->integers;
#define TAKE(id)                                                                    \
  case id:                                                                          \
    TW_EACH_ROW (row, rows) results[row] = part_in(id, tw_integer_at(values, row)); \
    break;
  switch (part_of(call)) { EACH_PART(TAKE) }
  return true;
}

static bool count_boundaries(const tw_kernel_call *call) {
  tw_operand from = call->arguments[1], to = call->arguments[2];
  tw_rows rows = call->rows;
  int64_t *results = call->result->integers;
#define COUNT(id)                                                                                                     \
  case id:                                                                                                            \
    TW_EACH_ROW (row, rows)                                                                                           \
      results[row] = boundaries_before(id, tw_integer_at(to, row)) - boundaries_before(id, tw_integer_at(from, row)); \
    break;
  switch (part_of(call)) { EACH_PART(COUNT) }
  if (!call->node->can_fail) return true;
  TW_EACH_ROW (row, rows) {
    if (TW_UNLIKELY(results[row] != (int32_t)results[row]) &&
        !tw_kernel_fail(call, row, 2, "the difference is too large for int (DT_I4); count in a larger part"))
      return false;
  }
  return true;
}

/* The day stops at the end of a shorter month. */
TW_INLINE bool add_months(int64_t months, int64_t *ticks) {
  int64_t days = tw_day_of_ticks(*ticks);
  tw_civil date = tw_civil_from_days(days);
  if (__builtin_add_overflow(months, date.year * 12 + date.month - 1, &months) || months < 12 ||
      months >= INT64_C(10000) * 12)
    return false;
  date.year = (uint32_t)months / 12;
  date.month = (uint32_t)months % 12 + 1;
  date.day = TW_MIN(date.day, tw_days_in_month(date.year, date.month));
  *ticks += (tw_days_from_civil(date) - days) * TW_TICKS_PER_DAY;
  return true;
}

TW_INLINE bool add_ticks(int64_t added, int64_t *ticks) {
  return !__builtin_add_overflow(*ticks, added, ticks) && *ticks >= TW_FIRST_DAY * TW_TICKS_PER_DAY &&
         *ticks < (TW_LAST_DAY + 1) * TW_TICKS_PER_DAY;
}

static bool add_parts(const tw_kernel_call *call) {
  const date_part part = parts[part_of(call)];
  tw_operand counts = call->arguments[1], moments = call->arguments[2];
  tw_rows rows = call->rows;
  int64_t *results = call->result->integers;
  TW_EACH_ROW (row, rows) {
    int64_t added, ticks = tw_integer_at(moments, row);
    bool fits = !__builtin_mul_overflow(tw_integer_at(counts, row), part.months + part.ticks, &added) &&
                (part.months ? add_months(added, &ticks) : add_ticks(added, &ticks));
    results[row] = ticks;
    if (TW_UNLIKELY(!fits) && !tw_kernel_fail(call, row, 2, "DATEADD would take it outside the years 1 to 9999"))
      return false;
  }
  return true;
}

static bool find_part(tw_compiler *compiler, tw_node *call) {
  const tw_node *name = call->arguments[0];
  for (const date_part *part = parts; name->is_constant && !name->is_null && part < parts + TW_COUNT(parts); part++)
    for (size_t i = 0; i < TW_COUNT(part->names); i++)
      if (strlen(part->names[i]) == name->value.text.size &&
          strncasecmp(part->names[i], name->value.text.bytes, name->value.text.size) == 0)
        call->prepared = part;
  compiler->at = name->at;
  return call->prepared ||
         tw_mistake(
             compiler,
             "the date part must be one of these, in quotes: year (yy), quarter (qq), month (mm), dayofyear (dy), "
             "day (dd), week (wk), weekday (dw), hour (hh), minute (mi), second (ss), millisecond (ms)");
}

static bool prepare_part(tw_compiler *compiler, tw_node *call) {
  if (!find_part(compiler, call)) return false;
  part_id id = ((const date_part *)call->prepared)->id;
  call->can_fail = call->kernel == count_boundaries && id > HOUR;
  for (uint32_t i = 1; i < call->count; i++)
    if (!(call->arguments[i] =
              tw_cast(compiler, call->arguments[i], tw_dt_plain(is_on_clock(id) ? DT_DBTIMESTAMP2 : DT_DBDATE))))
      return false;
  return true;
}

static bool prepare_addition(tw_compiler *compiler, tw_node *call) {
  call->type = tw_dt_of_column((tw_type){.kind = TW_TIMESTAMP});
  return find_part(compiler, call);
}

static bool become_clock(tw_node *call, int64_t ticks) {
  *call = (tw_node){.value.integer = ticks, .is_constant = true, .is_clock = true, .type = call->type, .at = call->at};
  return true;
}

static bool prepare_local_time(tw_compiler *compiler, tw_node *call) {
  return become_clock(call, tw_local_ticks(compiler->scope->started));
}
static bool prepare_utc_time(tw_compiler *compiler, tw_node *call) {
  return become_clock(call, compiler->scope->started);
}

#define PREPARE_FIXED(name, id)                            \
  static bool name(tw_compiler *compiler, tw_node *call) { \
    (void)compiler;                                        \
    call->prepared = &parts[id];                           \
    return true;                                           \
  }
PREPARE_FIXED(prepare_year, YEAR)
PREPARE_FIXED(prepare_month, MONTH)
PREPARE_FIXED(prepare_day, DAY)

const tw_function tw_date_functions[] = {
    {
        .name = "YEAR",
        .parameters = {{"date", TW_DATES, DT_DBDATE}},
        .result = DT_I4,
        .kernel = take_part,
        .prepare = prepare_year,
        .summary = "The year of a date. Here and below, one with an offset is taken in UTC.",
        .example = "YEAR((DT_DBDATE)\"2024-03-13\")",
        .example_gives = "2024",
    },
    {
        .name = "MONTH",
        .parameters = {{"date", TW_DATES, DT_DBDATE}},
        .result = DT_I4,
        .kernel = take_part,
        .prepare = prepare_month,
        .summary = "The month, from 1 to 12.",
        .example = "MONTH((DT_DBDATE)\"2024-03-13\")",
        .example_gives = "3",
    },
    {
        .name = "DAY",
        .parameters = {{"date", TW_DATES, DT_DBDATE}},
        .result = DT_I4,
        .kernel = take_part,
        .prepare = prepare_day,
        .summary = "The day of the month.",
        .example = "DAY((DT_DBDATE)\"2024-03-13\")",
        .example_gives = "13",
    },
    {
        .name = "DATEPART",
        .parameters = {{"part", TW_TEXTS, DT_NONE}, {"date", TW_DATES | TW_TIMES, DT_NONE}},
        .result = DT_I4,
        .kernel = take_part,
        .prepare = prepare_part,
        .summary = "One part of a date or time: year (yy, yyyy), quarter (qq, q), month (mm, m), dayofyear (dy, y), "
                   "day (dd, d), "
                   "week (wk, ww), weekday (dw, w), hour (hh), minute (mi, n), second (ss, s) or millisecond (ms). "
                   "Sunday is weekday 1 and starts a week, and 1 January is in week 1.",
        .example = "DATEPART(\"wk\", (DT_DBDATE)\"2024-03-13\")",
        .example_gives = "11",
    },
    {
        .name = "DATEADD",
        .parameters = {{"part", TW_TEXTS, DT_NONE},
                       {"count", TW_INTEGERS, DT_I8},
                       {"date", TW_DATES | TW_TIMES, DT_DBTIMESTAMP2}},
        .result = DT_DBTIMESTAMP,
        .kernel = add_parts,
        .can_fail = true,
        .prepare = prepare_addition,
        .summary = "The timestamp so many parts later. Adding months stops at the end of a shorter month.",
        .example = "DATEADD(\"month\", 1, (DT_DBDATE)\"2023-01-31\")",
        .example_gives = "2023-02-28 00:00:00",
    },
    {
        .name = "DATEDIFF",
        .parameters = {{"part", TW_TEXTS, DT_NONE},
                       {"from", TW_DATES | TW_TIMES, DT_NONE},
                       {"to", TW_DATES | TW_TIMES, DT_NONE}},
        .result = DT_I4,
        .kernel = count_boundaries,
        .prepare = prepare_part,
        .summary = "How many boundaries of the part are crossed between two dates, not how many whole parts pass.",
        .example = "DATEDIFF(\"yy\", (DT_DBDATE)\"2023-12-31\", (DT_DBDATE)\"2024-01-01\")",
        .example_gives = "1",
    },
    {
        .name = "GETDATE",
        .result = DT_DBTIMESTAMP,
        .prepare = prepare_local_time,
        .summary = "The local time at which the run started, to the millisecond. A cast may drop its fraction.",
        .example = "YEAR(GETDATE()) > 2000",
        .example_gives = "True",
    },
    {
        .name = "GETUTCDATE",
        .result = DT_DBTIMESTAMP,
        .prepare = prepare_utc_time,
        .summary = "The same moment in UTC.",
        .example = "DATEDIFF(\"hh\", GETUTCDATE(), GETDATE()) <= 14",
        .example_gives = "True",
    },
    {0},
};
