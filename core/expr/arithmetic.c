/* Arithmetic and the bitwise operators. Overflow is a fault, and never wraps.
 *
 * Decimals take T-SQL's result types, which leave room for any result, so they need no check until those run into the
 * limit of 38 digits. There a product or a quotient gives up scale, as in T-SQL; a sum stays exact, or fails. */
#include <math.h>

#include "core/expr/cast.h"
#include "core/expr/operator.h"
#include "core/value/decimal.h"

enum { LEAST_QUOTIENT_SCALE = 6 };

static bool fail_arithmetic(const tw_kernel_call *call, uint32_t row, bool by_zero) {
  if (by_zero) return tw_kernel_fail(call, row, 1, "division by zero");
  return tw_kernel_fail(call, row, call->node->arguments[0]->is_constant, call->node->reason);
}

static bool divides(tw_operator op) { return op == TW_DIVIDE || op == TW_REMAINDER; }

/* Whole units at one scale, in either width. The result is false on overflow of that width, and for a zero divisor. */
#define DEFINE_CALCULATE(name, units)                                       \
  TW_INLINE bool name(tw_operator op, units a, units b, units result[1]) {  \
    switch (op) {                                                           \
      case TW_ADD: return !__builtin_add_overflow(a, b, result);            \
      case TW_SUBTRACT: return !__builtin_sub_overflow(a, b, result);       \
      case TW_MULTIPLY: return !__builtin_mul_overflow(a, b, result);       \
      case TW_DIVIDE:                                                       \
        if (b == -1) return !__builtin_sub_overflow(0, a, result);          \
        *result = b ? a / b : 0;                                            \
        return b != 0;                                                      \
      case TW_REMAINDER: *result = b && b != -1 ? a % b : 0; return b != 0; \
      case TW_BIT_AND: *result = a & b; return true;                        \
      case TW_BIT_OR: *result = a | b; return true;                         \
      default: *result = a ^ b; return true;                                \
    }                                                                       \
  }
DEFINE_CALCULATE(calculate_narrow, int64_t)
DEFINE_CALCULATE(calculate_wide, tw_int128)

TW_INLINE bool each_narrow(const tw_kernel_call *call, tw_operator op) {
  tw_operand left = call->arguments[0], right = call->arguments[1];
  tw_rows rows = call->rows;
  tw_range range = tw_dt_range(call->node->type);
  uint64_t least = (uint64_t)range.least, span = (uint64_t)(range.most - range.least);
  int64_t *results = call->result->integers;
  TW_EACH_ROW (row, rows) {
    int64_t b = tw_integer_at(right, row), result;
    bool fine = calculate_narrow(op, tw_integer_at(left, row), b, &result) && (uint64_t)result - least <= span;
    results[row] = result;
    if (TW_UNLIKELY(!fine) && !fail_arithmetic(call, row, divides(op) && b == 0)) return false;
  }
  return true;
}

TW_INLINE bool each_wide(const tw_kernel_call *call, tw_operator op) {
  tw_operand left = call->arguments[0], right = call->arguments[1];
  tw_rows rows = call->rows;
  tw_range range = tw_dt_range(call->node->type);
  tw_int128 *results = tw_wides(call->result);
  TW_EACH_ROW (row, rows) {
    tw_int128 b = tw_wide_at(right, row), result;
    bool fine = calculate_wide(op, tw_wide_at(left, row), b, &result) && result >= range.least && result <= range.most;
    results[row] = result;
    if (TW_UNLIKELY(!fine) && !fail_arithmetic(call, row, divides(op) && b == 0)) return false;
  }
  return true;
}

TW_INLINE bool each_float(const tw_kernel_call *call, tw_operator op) {
  tw_operand left = call->arguments[0], right = call->arguments[1];
  tw_rows rows = call->rows;
  bool is_single = call->node->type.id == DT_R4;
  double *results = call->result->doubles;
  TW_EACH_ROW (row, rows) {
    double a = tw_double_at(left, row), b = tw_double_at(right, row);
    double result = op == TW_ADD ? a + b : op == TW_SUBTRACT ? a - b : op == TW_MULTIPLY ? a * b : a / b;
    if (is_single) result = (float)result;
    results[row] = result + 0.0; /* no negative zero */
    if (TW_UNLIKELY(!isfinite(result)) && !fail_arithmetic(call, row, op == TW_DIVIDE && b == 0)) return false;
  }
  return true;
}

/* Gives each operator loops of its own. */
#define DEFINE_KERNEL(name, op)                                                           \
  static bool name(const tw_kernel_call *call) {                                          \
    if ((op) >= TW_ADD && tw_node_is(call->node, TW_FLOATS)) return each_float(call, op); \
    return tw_node_is_wide(call->node) ? each_wide(call, op) : each_narrow(call, op);     \
  }
DEFINE_KERNEL(add, TW_ADD)
DEFINE_KERNEL(subtract, TW_SUBTRACT)
DEFINE_KERNEL(multiply, TW_MULTIPLY)
DEFINE_KERNEL(divide, TW_DIVIDE)
DEFINE_KERNEL(modulo, TW_REMAINDER)
DEFINE_KERNEL(bit_and, TW_BIT_AND)
DEFINE_KERNEL(bit_or, TW_BIT_OR)
DEFINE_KERNEL(bit_xor, TW_BIT_XOR)

static tw_kernel *const kernels[TW_OPERATOR_COUNT] = {
    [TW_ADD] = add,          [TW_SUBTRACT] = subtract, [TW_MULTIPLY] = multiply, [TW_DIVIDE] = divide,
    [TW_REMAINDER] = modulo, [TW_BIT_AND] = bit_and,   [TW_BIT_OR] = bit_or,     [TW_BIT_XOR] = bit_xor};

/* Quantity times price: two narrow factors, and a wide product that cannot overflow. */
static bool multiply_into_wide(const tw_kernel_call *call) {
  tw_operand left = call->arguments[0], right = call->arguments[1];
  tw_rows rows = call->rows;
  tw_int128 *results = tw_wides(call->result);
  TW_EACH_ROW (row, rows) results[row] = (tw_int128)tw_integer_at(left, row) * tw_integer_at(right, row);
  return true;
}

TW_INLINE bool each_scaled(const tw_kernel_call *call, tw_operator op) {
  const tw_node *node = call->node, *first = node->arguments[0], *second = node->arguments[1];
  tw_operand left = call->arguments[0], right = call->arguments[1];
  bool left_is_wide = tw_node_is_wide(first), right_is_wide = tw_node_is_wide(second), is_wide = tw_node_is_wide(node);
  int scale = node->type.scale, left_scale = first->type.scale, right_scale = second->type.scale;
  TW_EACH_ROW (row, call->rows) {
    tw_int128 a = tw_units_at(left, left_is_wide, row), b = tw_units_at(right, right_is_wide, row), result = 0;
    bool fine = op == TW_MULTIPLY ? tw_decimal_multiply(a, b, left_scale + right_scale - scale, &result)
                                  : b && tw_decimal_divide(a, b, scale - left_scale + right_scale, &result);
    tw_set_units(call->result->values, is_wide, row, result);
    if (!fine && !fail_arithmetic(call, row, b == 0)) return false;
  }
  return true;
}

static bool multiply_decimals(const tw_kernel_call *call) { return each_scaled(call, TW_MULTIPLY); }
static bool divide_decimals(const tw_kernel_call *call) { return each_scaled(call, TW_DIVIDE); }

static tw_node *build(tw_compiler *compiler, tw_dt type, tw_kernel *kernel, tw_node *left, tw_node *right,
                      bool can_fail) {
  tw_node *node = tw_node_new(compiler, type, kernel, (tw_node *[]){left, right}, 2);
  if (!node) return NULL;
  node->can_fail = can_fail;
  if (can_fail) node->reason = tw_reason_with_type(compiler, "the result overflows", type);
  return tw_node_finish(compiler, node);
}

static tw_node *build_in_type(tw_compiler *compiler, tw_dt type, tw_operator op, tw_node *left, tw_node *right,
                              bool can_fail) {
  return build(compiler, type, kernels[op], tw_cast(compiler, left, type), tw_cast(compiler, right, type), can_fail);
}

static tw_node *decimal_arithmetic(tw_compiler *compiler, tw_operator op, tw_node *left, tw_node *right) {
  tw_dt a = left->type, b = right->type;
  int a_whole = a.precision - a.scale, b_whole = b.precision - b.scale;
  if (op == TW_ADD || op == TW_SUBTRACT) {
    int scale = TW_MAX(a.scale, b.scale), precision = TW_MAX(a_whole, b_whole) + 1 + scale;
    return build_in_type(compiler, tw_dt_numeric(precision, scale), op, left, right, precision > TW_MOST_DIGITS);
  }
  int whole = op == TW_MULTIPLY ? a_whole + b_whole + 1 : a_whole + b.scale;
  int scale = op == TW_MULTIPLY ? a.scale + b.scale : TW_MAX(LEAST_QUOTIENT_SCALE, a.scale + b.precision + 1);
  bool is_capped = whole + scale > TW_MOST_DIGITS;
  if (is_capped) scale = TW_MAX(TW_MIN(scale, LEAST_QUOTIENT_SCALE), TW_MOST_DIGITS - whole);
  tw_dt type = tw_dt_numeric(whole + scale, scale);
  if (op == TW_DIVIDE) return build(compiler, type, divide_decimals, left, right, is_capped || !right->is_constant);
  if (is_capped || tw_node_is_wide(left) || tw_node_is_wide(right))
    return build(compiler, type, multiply_decimals, left, right, is_capped);
  return build(compiler, type, type.precision > TW_NARROW_DIGITS ? multiply_into_wide : multiply, left, right, false);
}

static bool is_constant_zero(const tw_node *node) {
  if (!node->is_constant || node->is_null) return false;
  if (tw_node_is(node, TW_FLOATS)) return node->value.real == 0;
  return tw_node_is_wide(node) ? node->value.wide == 0 : node->value.integer == 0;
}

tw_node *tw_arithmetic(tw_compiler *compiler, tw_operator op, tw_node *left, tw_node *right) {
  if (!left || !right) return NULL;
  if (divides(op) && is_constant_zero(right)) return tw_mistake(compiler, "division by zero");
  tw_dt type = tw_dt_common(left->type, right->type);
  if (!tw_dt_is(type, TW_DECIMALS)) return build_in_type(compiler, type, op, left, right, op >= TW_ADD);
  tw_node *result = decimal_arithmetic(compiler, op, left, right);
  return type.id == DT_CY ? tw_cast(compiler, result, type) : result;
}

tw_node *tw_negation(tw_compiler *compiler, tw_node *operand) {
  if (!operand) return NULL;
  tw_dt type = operand->type;
  if (!tw_dt_is(type, TW_NUMBERS & ~TW_UNSIGNED)) {
    const char *advice = tw_declaration_advice(compiler, operand);
    return tw_mistake(compiler, "- takes a signed number, not %s: %s", tw_dt_name_of(type).text,
                      advice ? advice : "cast it with (DT_I8) or (DT_NUMERIC,18,2)");
  }
  tw_node *zero = tw_node_constant(compiler, type, &(tw_scalar){.wide = 0});
  return build(compiler, type, subtract, zero, operand, tw_dt_is(type, TW_SIGNED) || type.id == DT_CY);
}

tw_node *tw_complement(tw_compiler *compiler, tw_node *operand) {
  if (!operand) return NULL;
  tw_dt type = operand->type;
  if (!tw_dt_is(type, TW_INTEGERS))
    return tw_mistake(compiler, "~ takes an integer, not %s: cast it with (DT_I4), or negate a condition with !",
                      tw_dt_name_of(type).text);
  tw_node *all_bits = tw_node_exact(compiler, type, tw_dt_is(type, TW_SIGNED) ? -1 : tw_dt_range(type).most);
  return build(compiler, type, bit_xor, operand, all_bits, false);
}
