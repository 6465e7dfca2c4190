/* Casts among dates and times, all by way of ticks in UTC. As a number, a date counts days from 1899-12-30. */
#include <math.h>
#include <time.h>

#include "core/expr/cast.h"
#include "core/value/calendar.h"
#include "core/value/scalar.h"

enum { SERIAL_OF_1970 = 25569, MILLISECONDS_PER_DAY = 86400000 };

typedef struct {
  int64_t today;    /* in ticks; the date that a time is given */
  int64_t earliest; /* in ticks */
  int64_t step;     /* the ticks in the last digit that the type keeps; 1 if none can be lost */
  const char *too_fine;
} limits;

/* Before day 0 the fraction still counts forward from midnight. INT64_MIN if there is no such date. */
static int64_t ticks_of_serial(double serial) {
  double day = trunc(serial) - SERIAL_OF_1970;
  if (day < TW_FIRST_DAY || day > TW_LAST_DAY) return INT64_MIN;
  int64_t milliseconds = llrint(fabs(serial - trunc(serial)) * MILLISECONDS_PER_DAY);
  return (int64_t)day * TW_TICKS_PER_DAY +
         TW_MIN(milliseconds, MILLISECONDS_PER_DAY - 1) * (TW_TICKS_PER_SECOND / 1000);
}

static double serial_of_ticks(int64_t ticks) {
  double day = (double)(tw_day_of_ticks(ticks) + SERIAL_OF_1970);
  return day + copysign((double)tw_time_of_ticks(ticks) / (double)TW_TICKS_PER_DAY, day);
}

TW_INLINE tw_zoned moment_at(tw_operand operand, tw_kind kind, int64_t today, uint32_t row) {
  switch (kind) {
    case TW_DATE: return (tw_zoned){tw_integer_at(operand, row) * TW_TICKS_PER_DAY, 0};
    case TW_TIME: return (tw_zoned){today + tw_integer_at(operand, row), 0};
    case TW_TIMESTAMP: return (tw_zoned){tw_integer_at(operand, row), 0};
    case TW_DOUBLE: return (tw_zoned){ticks_of_serial(tw_double_at(operand, row)), 0};
    default: return operand.vector.zoned[row & operand.mask];
  }
}

static bool convert_moments(const tw_kernel_call *call) {
  const limits limit = *(const limits *)call->node->prepared;
  tw_kind from = tw_dts[call->node->arguments[0]->type.id].kind, to = tw_dts[call->node->type.id].kind;
  tw_operand operand = call->arguments[0];
  tw_vector result = *call->result;
  tw_rows rows = call->rows;
  TW_EACH_ROW (row, rows) {
    tw_zoned moment = moment_at(operand, from, limit.today, row);
    bool outside = moment.utc < limit.earliest || moment.utc >= (TW_LAST_DAY + 1) * TW_TICKS_PER_DAY;
    if (TW_UNLIKELY(outside || (limit.step > 1 && moment.utc % limit.step))) {
      if (!tw_kernel_fail(call, row, 0, outside ? call->node->reason : limit.too_fine)) return false;
      continue;
    }
    switch (to) {
      case TW_DATE: result.integers[row] = tw_day_of_ticks(moment.utc); break;
      case TW_TIME: result.integers[row] = tw_time_of_ticks(moment.utc); break;
      case TW_TIMESTAMP: result.integers[row] = moment.utc; break;
      case TW_DOUBLE: result.doubles[row] = serial_of_ticks(moment.utc); break;
      default: result.zoned[row] = moment;
    }
  }
  return true;
}

int64_t tw_local_ticks(int64_t utc) {
  time_t seconds = utc / TW_TICKS_PER_SECOND;
  struct tm local = {0};
  localtime_r(&seconds, &local);
  return utc + local.tm_gmtoff * TW_TICKS_PER_SECOND;
}

/* A DT_DBTIMESTAMP of full scale is a column's type, which has the whole calendar. */
static uint32_t first_year(tw_dt type) {
  if (type.id == DT_DBTIMESTAMP && type.scale < TW_TICK_DIGITS) return 1753;
  return type.id == DT_FILETIME ? 1601 : 1;
}

tw_node *tw_cast_moment(tw_compiler *compiler, tw_node *operand, tw_dt type) {
  if (!operand) return NULL;
  tw_dt from = operand->type;
  limits limit = {.earliest = tw_days_from_civil((tw_civil){first_year(type), 1, 1}) * TW_TICKS_PER_DAY, .step = 1};
  if (tw_dt_is(from, TW_TIMES))
    limit.today = tw_day_of_ticks(tw_local_ticks(compiler->scope->started)) * TW_TICKS_PER_DAY;
  if (type.id != DT_DBDATE && type.id != DT_R8 && (from.id == DT_R8 ? 3 : from.scale) > type.scale) {
    limit.step = TW_TICKS_PER_SECOND / (int64_t)tw_tens[type.scale];
    if (operand->is_clock) operand->value.integer -= operand->value.integer % limit.step;
    limit.too_fine = tw_reason_with_type(compiler, "has more fraction digits than this cast keeps in", type);
  }
  bool can_fail =
      limit.step > 1 || first_year(type) > first_year(from) || from.id == DT_R8 || from.id == DT_DBTIMESTAMPOFFSET;
  if (!can_fail && tw_dts[from.id].kind == tw_dts[type.id].kind) return tw_relabel(compiler, operand, type);
  const char *reason = can_fail ? tw_reason_with_type(compiler, "out of range for", type) : NULL;
  return tw_node_apply(compiler, type, convert_moments, operand, reason, &limit, sizeof limit);
}
