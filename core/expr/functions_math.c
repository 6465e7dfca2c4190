/* Mathematics. Exact numbers stay exact and keep their scale. A result that is not a finite number fails its row. */
#include <float.h>
#include <math.h>

#include "core/expr/cast.h"
#include "core/expr/function.h"
#include "core/value/scalar.h"

/* Signs */

static bool absolute(const tw_kernel_call *call) {
  tw_operand numbers = call->arguments[0];
  tw_rows rows = call->rows;
  void *results = call->result->values;
  if (tw_node_is(call->node, TW_FLOATS)) {
    TW_EACH_ROW (row, rows) ((double *)results)[row] = fabs(tw_double_at(numbers, row));
    return true;
  }
  bool is_wide = tw_node_is_wide(call->node);
  tw_int128 most = tw_dt_range(call->node->type).most;
  TW_EACH_ROW (row, rows) {
    tw_int128 units = tw_units_at(numbers, is_wide, row), sign = units >> 127, size = (units ^ sign) - sign;
    tw_set_units(results, is_wide, row, size);
    if (TW_UNLIKELY(size > most) && !tw_kernel_fail(call, row, 0, call->node->reason)) return false;
  }
  return true;
}

static bool word_overflow(tw_compiler *compiler, tw_node *call) {
  call->reason = tw_reason_with_type(compiler, "the result overflows", call->type);
  return call->reason != NULL;
}

static bool prepare_absolute(tw_compiler *compiler, tw_node *call) {
  call->can_fail = tw_node_is(call, TW_SIGNED) || call->type.id == DT_CY;
  return word_overflow(compiler, call);
}

static bool sign(const tw_kernel_call *call) {
  tw_operand numbers = call->arguments[0];
  tw_rows rows = call->rows;
  int64_t *results = call->result->integers;
  if (tw_node_is(call->node->arguments[0], TW_FLOATS)) {
    TW_EACH_ROW (row, rows) results[row] = (tw_double_at(numbers, row) > 0) - (tw_double_at(numbers, row) < 0);
    return true;
  }
  bool is_wide = tw_node_is_wide(call->node->arguments[0]);
  TW_EACH_ROW (row, rows) {
    tw_int128 units = tw_units_at(numbers, is_wide, row);
    results[row] = (int64_t)(units >> 127) | (units != 0);
  }
  return true;
}

/* Rounding */

typedef enum { UP, DOWN, NEAREST } direction;

enum { EXACT_TENS = 22 /* the greatest power of ten that a double holds exactly */ };

static const char negative_digits[] = "the digits of ROUND cannot be negative; divide, round and multiply instead";

/* Rounds the number as it is written, not as it is held: 1.005 goes up, though its double is a little less. So it is
 * compared with the double that stands for the halfway point. */
TW_INLINE double round_as_written(double value, int64_t digits) {
  if (TW_UNLIKELY(digits > EXACT_TENS)) {
    long double ten = powl(10, (long double)TW_MIN(digits, 2 * DBL_MAX_10_EXP));
    return (double)(roundl(value * ten) / ten);
  }
  double ten = digits < 20 ? (double)tw_tens[digits] : (double)tw_wide_ten((uint32_t)digits);
  double size = fabs(value), scaled = size * ten;
  if (scaled >= 1 / DBL_EPSILON) return value;
  double below = (double)(int64_t)scaled;
  if (TW_UNLIKELY(scaled > 1e14) && below / ten == size) return value; /* the halfway point may share its double */
  return copysign((double)((int64_t)scaled + (size >= (below + 0.5) / ten)) / ten, value);
}

#define DEFINE_TO_MULTIPLE(name, units)                                                 \
  TW_INLINE units name(direction way, units value, units step) {                        \
    units rest = value % step;                                                          \
    int steps = way == UP     ? rest > 0                                                \
                : way == DOWN ? -(rest < 0)                                             \
                              : (rest >= step - step / 2) - (-rest >= step - step / 2); \
    return value - rest + steps * step;                                                 \
  }
DEFINE_TO_MULTIPLE(to_narrow_multiple, int64_t)
DEFINE_TO_MULTIPLE(to_wide_multiple, tw_int128)

TW_INLINE bool each_rounded(const tw_kernel_call *call, direction way) {
  const tw_node *node = call->node;
  tw_operand numbers = call->arguments[0], places = call->arguments[way == NEAREST];
  tw_rows rows = call->rows;
  void *results = call->result->values;
  bool is_float = tw_node_is(node, TW_FLOATS), is_single = node->type.id == DT_R4;
  bool was_wide = tw_node_is_wide(node->arguments[0]), is_wide = tw_node_is_wide(node);
  int64_t scale = node->type.scale;
  tw_range range = tw_dt_range(node->type);
  TW_EACH_ROW (row, rows) {
    int64_t digits = way == NEAREST ? tw_integer_at(places, row) : 0;
    if (TW_UNLIKELY(digits < 0)) {
      if (!tw_kernel_fail(call, row, 1, negative_digits)) return false;
    } else if (is_float) {
      double value = tw_double_at(numbers, row);
      value = way == UP ? ceil(value) : way == DOWN ? floor(value) : round_as_written(value, digits);
      ((double *)results)[row] = (is_single ? (float)value : value) + 0.0; /* no negative zero */
    } else {
      uint32_t dropped = (uint32_t)TW_MAX(scale - digits, 0);
      tw_int128 units = was_wide ? to_wide_multiple(way, tw_wide_at(numbers, row), tw_wide_ten(dropped))
                                 : to_narrow_multiple(way, tw_integer_at(numbers, row), (int64_t)tw_tens[dropped]);
      tw_set_units(results, is_wide, row, units);
      if (was_wide && (units < range.least || units > range.most) && !tw_kernel_fail(call, row, 0, node->reason))
        return false;
    }
  }
  return true;
}

static bool round_up(const tw_kernel_call *call) { return each_rounded(call, UP); }
static bool round_down(const tw_kernel_call *call) { return each_rounded(call, DOWN); }
static bool round_to_nearest(const tw_kernel_call *call) { return each_rounded(call, NEAREST); }

/* A decimal gets one more digit, for the carry from 9.5 to 10.0. */
static bool prepare_rounding(tw_compiler *compiler, tw_node *call) {
  tw_dt type = call->type;
  if (!type.scale) return true;
  if (type.id == DT_NUMERIC) call->type = tw_dt_numeric(type.precision + 1, type.scale);
  call->can_fail = call->type.precision == type.precision;
  return word_overflow(compiler, call);
}

static bool prepare_round(tw_compiler *compiler, tw_node *call) {
  if (!prepare_rounding(compiler, call)) return false;
  const tw_node *digits = call->arguments[1];
  call->can_fail |= !digits->is_constant || digits->value.integer < 0;
  call->arguments[0] = tw_as_written(compiler, call->arguments[0]);
  return call->arguments[0] != NULL;
}

/* Powers and logarithms */

static const char too_large[] = "the result overflows double (DT_R8)";
static const char no_logarithm[] = "only a number above zero has a logarithm";

TW_INLINE bool each_double(const tw_kernel_call *call, double (*function)(double), const char *reason) {
  tw_operand numbers = call->arguments[0];
  tw_rows rows = call->rows;
  double *results = call->result->doubles;
  TW_EACH_ROW (row, rows) {
    double result = results[row] = function(tw_double_at(numbers, row));
    if (TW_UNLIKELY(!isfinite(result)) && !tw_kernel_fail(call, row, 0, reason)) return false;
  }
  return true;
}

static double times_itself(double value) { return value * value; }

static bool square(const tw_kernel_call *call) { return each_double(call, times_itself, too_large); }
static bool root(const tw_kernel_call *call) { return each_double(call, sqrt, "a negative number has no square root"); }
static bool exponential(const tw_kernel_call *call) { return each_double(call, exp, too_large); }
static bool natural_logarithm(const tw_kernel_call *call) { return each_double(call, log, no_logarithm); }
static bool common_logarithm(const tw_kernel_call *call) { return each_double(call, log10, no_logarithm); }

static bool power(const tw_kernel_call *call) {
  tw_operand bases = call->arguments[0], exponents = call->arguments[1];
  tw_rows rows = call->rows;
  double *results = call->result->doubles;
  TW_EACH_ROW (row, rows) {
    double base = tw_double_at(bases, row), exponent = tw_double_at(exponents, row);
    double result = results[row] = (exponent == 2 ? base * base : pow(base, exponent)) + 0.0;
    if (TW_LIKELY(isfinite(result))) continue;
    const char *reason = isnan(result) ? "a negative number has no fractional power"
                         : base == 0   ? "zero has no negative power"
                                       : too_large;
    if (!tw_kernel_fail(call, row, call->node->arguments[0]->is_constant, reason)) return false;
  }
  return true;
}

const tw_function tw_math_functions[] = {
    {
        .name = "ABS",
        .parameters = {{"number", TW_NUMBERS, DT_NONE}},
        .kernel = absolute,
        .prepare = prepare_absolute,
        .summary = "The number without its sign.",
        .example = "ABS(-8.75)",
        .example_gives = "8.75",
    },
    {
        .name = "CEILING",
        .parameters = {{"number", TW_NUMBERS, DT_NONE}},
        .kernel = round_up,
        .prepare = prepare_rounding,
        .summary = "The least whole number that is not below the number. A decimal keeps its scale.",
        .example = "CEILING(41.02)",
        .example_gives = "42.00",
    },
    {
        .name = "FLOOR",
        .parameters = {{"number", TW_NUMBERS, DT_NONE}},
        .kernel = round_down,
        .prepare = prepare_rounding,
        .summary = "The greatest whole number that is not above the number. A decimal keeps its scale.",
        .example = "FLOOR(-41.02)",
        .example_gives = "-42.00",
    },
    {
        .name = "ROUND",
        .parameters = {{"number", TW_NUMBERS, DT_NONE}, {"digits", TW_INTEGERS, DT_I8}},
        .kernel = round_to_nearest,
        .prepare = prepare_round,
        .summary = "The number to so many decimals, with halves going away from zero. A decimal keeps its scale.",
        .example = "ROUND(8.25, 1)",
        .example_gives = "8.30",
    },
    {
        .name = "SIGN",
        .parameters = {{"number", TW_NUMBERS, DT_NONE}},
        .result = DT_I4,
        .kernel = sign,
        .summary = "-1 for a negative number, 0 for zero and 1 for a positive number.",
        .example = "SIGN(-0.5)",
        .example_gives = "-1",
    },
    {
        .name = "SQUARE",
        .parameters = {{"number", TW_NUMBERS, DT_R8}},
        .result = DT_R8,
        .kernel = square,
        .can_fail = true,
        .summary = "The number times itself, as a double.",
        .example = "SQUARE(1.5)",
        .example_gives = "2.25",
    },
    {
        .name = "SQRT",
        .parameters = {{"number", TW_NUMBERS, DT_R8}},
        .result = DT_R8,
        .kernel = root,
        .can_fail = true,
        .summary = "The square root. A negative number fails its row.",
        .example = "SQRT(361)",
        .example_gives = "19",
    },
    {
        .name = "POWER",
        .parameters = {{"number", TW_NUMBERS, DT_R8}, {"power", TW_NUMBERS, DT_R8}},
        .result = DT_R8,
        .kernel = power,
        .can_fail = true,
        .summary = "The number to a power, which may be negative or a fraction, as a double.",
        .example = "POWER(2, -2)",
        .example_gives = "0.25",
    },
    {
        .name = "EXP",
        .parameters = {{"number", TW_NUMBERS, DT_R8}},
        .result = DT_R8,
        .kernel = exponential,
        .can_fail = true,
        .summary = "The constant e to the power of the number.",
        .example = "EXP(0)",
        .example_gives = "1",
    },
    {
        .name = "LN",
        .parameters = {{"number", TW_NUMBERS, DT_R8}},
        .result = DT_R8,
        .kernel = natural_logarithm,
        .can_fail = true,
        .summary = "The logarithm to base e. Zero or less fails its row.",
        .example = "LN(1)",
        .example_gives = "0",
    },
    {
        .name = "LOG",
        .parameters = {{"number", TW_NUMBERS, DT_R8}},
        .result = DT_R8,
        .kernel = common_logarithm,
        .can_fail = true,
        .summary = "The logarithm to base 10. Zero or less fails its row.",
        .example = "LOG(1000)",
        .example_gives = "3",
    },
    {0},
};
