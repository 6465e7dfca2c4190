/* Chooses the route of a cast, and casts between numbers: halves go to the even integer, and surplus decimals are cut.
 */
#include "core/expr/cast.h"

#include <float.h>
#include <math.h>

#include "core/expr/operator.h"
#include "core/value/decimal.h"

static bool pass_on(const tw_kernel_call *call) {
  *call->result = call->arguments[0].vector;
  return true;
}

tw_node *tw_relabel(tw_compiler *compiler, tw_node *operand, tw_dt type) {
  tw_node *node = tw_node_new(compiler, type, pass_on, &operand, 1);
  if (node) node->calling = TW_EAGER;
  return tw_node_finish(compiler, node);
}

/* For a type that holds every value of the operand's. */
static bool widen_exact(const tw_kernel_call *call) {
  const tw_node *node = call->node, *from = node->arguments[0];
  tw_operand operand = call->arguments[0];
  tw_rows rows = call->rows;
  tw_int128 factor = tw_wide_ten(node->type.scale - from->type.scale);
  bool from_wide = tw_node_is_wide(from), to_wide = tw_node_is_wide(node);
  void *results = call->result->values;
  TW_EACH_ROW (row, rows) tw_set_units(results, to_wide, row, tw_units_at(operand, from_wide, row) * factor);
  return true;
}

static bool to_exact(const tw_kernel_call *call) {
  const tw_node *node = call->node, *from = node->arguments[0];
  tw_operand operand = call->arguments[0];
  tw_range range = tw_dt_range(node->type);
  bool from_wide = tw_node_is_wide(from), from_float = tw_node_is(from, TW_FLOATS), to_wide = tw_node_is_wide(node);
  tw_rounding rounding = tw_node_is(node, TW_INTEGERS) ? TW_HALF_EVEN : TW_CUT;
  int from_scale = from->type.scale, scale = node->type.scale;
  TW_EACH_ROW (row, call->rows) {
    tw_int128 units = 0;
    bool fits;
    if (from_float) {
      double value = tw_double_at(operand, row);
      fits = tw_decimal_from_double(rounding == TW_CUT ? value : rint(value), scale, &units);
    } else {
      units = tw_units_at(operand, from_wide, row);
      fits = from_scale == scale || tw_decimal_rescale(units, from_scale, scale, rounding, &units);
    }
    tw_set_units(call->result->values, to_wide, row, units);
    if ((!fits || units < range.least || units > range.most) && !tw_kernel_fail(call, row, 0, node->reason))
      return false;
  }
  return true;
}

static bool exact_to_double(const tw_kernel_call *call) {
  const tw_node *from = call->node->arguments[0];
  tw_operand operand = call->arguments[0];
  tw_rows rows = call->rows;
  bool is_wide = tw_node_is_wide(from);
  double *results = call->result->doubles;
  if (!is_wide && from->type.scale == 0)
    TW_EACH_ROW (row, rows) results[row] = (double)tw_integer_at(operand, row);
  else
    TW_EACH_ROW (row, rows) results[row] = tw_decimal_to_double(tw_units_at(operand, is_wide, row), from->type.scale);
  return true;
}

static bool double_to_single(const tw_kernel_call *call) {
  TW_EACH_ROW (row, call->rows) {
    float single = (float)tw_double_at(call->arguments[0], row);
    call->result->doubles[row] = single;
    if (!isfinite(single) && !tw_kernel_fail(call, row, 0, call->node->reason)) return false;
  }
  return true;
}

static double with_fewest_digits(double single) {
  if (single == 0) return 0;
  int first_place = (int)floor(log10(fabs(single)));
  for (int digits = FLT_DIG; digits <= FLT_DECIMAL_DIG; digits++) {
    long double unit = powl(10, first_place + 1 - digits);
    double rounded = (double)(rintl(single / unit) * unit);
    if ((float)rounded == single) return rounded;
  }
  return single;
}

static bool single_as_written(const tw_kernel_call *call) {
  TW_EACH_ROW (row, call->rows) call->result->doubles[row] = with_fewest_digits(tw_double_at(call->arguments[0], row));
  return true;
}

tw_node *tw_as_written(tw_compiler *compiler, tw_node *operand) {
  if (!operand || operand->type.id != DT_R4) return operand;
  return tw_node_apply(compiler, tw_dt_plain(DT_R8), single_as_written, operand, NULL, NULL, 0);
}

static bool holds_all_of(tw_dt type, tw_dt other) {
  tw_range range = tw_dt_range(type), needed = tw_dt_range(other);
  if (type.scale < other.scale) return false;
  tw_int128 factor = tw_wide_ten(type.scale - other.scale);
  return needed.least >= range.least / factor && needed.most <= range.most / factor;
}

static tw_node *cast_number(tw_compiler *compiler, tw_node *operand, tw_dt type) {
  if (!operand) return NULL;
  tw_dt from = operand->type;
  if (tw_dt_is(type, TW_FLOATS)) {
    if (tw_dt_is(from, TW_EXACTS))
      operand = tw_node_apply(compiler, tw_dt_plain(DT_R8), exact_to_double, operand, NULL, NULL, 0);
    if (type.id == DT_R8) return tw_relabel(compiler, operand, type);
    return tw_node_apply(compiler, type, double_to_single, operand, "out of range for DT_R4", NULL, 0);
  }
  if (tw_dt_is(from, TW_FLOATS) || !holds_all_of(type, from)) {
    if (tw_dt_is(type, TW_DECIMALS)) operand = tw_as_written(compiler, operand);
    return tw_node_apply(compiler, type, to_exact, operand, tw_reason_with_type(compiler, "out of range for", type),
                         NULL, 0);
  }
  if (from.scale == type.scale && tw_node_is_wide(operand) == tw_is_wide_decimal(tw_dt_held_as(type)))
    return tw_relabel(compiler, operand, type);
  return tw_node_apply(compiler, type, widen_exact, operand, NULL, NULL, 0);
}

static bool same_type(tw_dt a, tw_dt b) {
  return a.id == b.id && a.precision == b.precision && a.scale == b.scale && a.length == b.length &&
         a.code_page == b.code_page;
}

tw_node *tw_cast(tw_compiler *compiler, tw_node *operand, tw_dt type) {
  if (!operand) return NULL;
  tw_dt from = operand->type, real = tw_dt_plain(DT_R8);
  if (same_type(from, type)) return operand;
  if (tw_dt_is(type, TW_TEXTS)) return tw_fit_text(compiler, tw_write_text(compiler, operand), type);
  if (tw_dt_is(from, TW_TEXTS)) return tw_cast(compiler, tw_read_text(compiler, operand, type), type);
  if (tw_dt_is(from, TW_BINARIES) && tw_dt_is(type, TW_BINARIES)) return tw_fit_text(compiler, operand, type);

  if (tw_dt_is(type, TW_NUMBERS)) {
    if (tw_dt_is(from, TW_NUMBERS)) return cast_number(compiler, operand, type);
    if (from.id == DT_DATE) return cast_number(compiler, tw_cast_moment(compiler, operand, real), type);
    if (from.id == DT_BOOL) /* TRUE is -1 */
      return cast_number(compiler, tw_negation(compiler, tw_relabel(compiler, operand, tw_dt_numeric(1, 0))), type);
  }
  if (tw_dt_is(from, TW_NUMBERS) && type.id == DT_BOOL) {
    tw_node *zero = tw_node_constant(compiler, from, &(tw_scalar){.wide = 0});
    return zero ? tw_comparison(compiler, TW_UNEQUAL, operand, zero) : NULL;
  }
  if (tw_dt_is(from, TW_NUMBERS) && tw_dt_is(type, TW_DATES))
    return tw_cast_moment(compiler, cast_number(compiler, operand, real), type);
  if (tw_dt_is(from, TW_DATES | TW_TIMES) && tw_dt_is(type, TW_DATES | TW_TIMES))
    return tw_cast_moment(compiler, operand, type);
  return tw_mistake(compiler, "%s cannot be cast to %s%s", tw_dt_name_of(from).text, tw_dt_name_of(type).text,
                    tw_dt_is(from, TW_DATES) && tw_dt_is(type, TW_NUMBERS)
                        ? ": take a part with YEAR, or cast to (DT_DATE) first for the days since 1899-12-30"
                        : "");
}
