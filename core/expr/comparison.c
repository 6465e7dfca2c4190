/* Comparisons. All six are "equal" or "less", with the sides swapped or the answer turned over. Text is in its
 * locale's order, or with none in code point order, which is the order of its bytes. */
#include "core/expr/cast.h"
#include "core/expr/operator.h"
#include "core/expr/text.h"
#include "core/value/collator.h"
#include "core/value/decimal.h"

typedef struct {
  bool orders, swapped, negated;
} relation;

static const relation relations[] = {
    [TW_EQUAL] = {false, false, false},  [TW_UNEQUAL] = {false, false, true}, [TW_LESS] = {true, false, false},
    [TW_AT_LEAST] = {true, false, true}, [TW_GREATER] = {true, true, false},  [TW_AT_MOST] = {true, true, true}};

TW_INLINE bool texts_equal(tw_text a, tw_text b) {
  bool alike = (a.size == b.size) & (tw_word_within(a.bytes, a.size) == tw_word_within(b.bytes, b.size));
  return alike & (a.size > 8) ? memcmp(a.bytes, b.bytes, a.size) == 0 : alike;
}

TW_INLINE bool text_less(tw_text a, tw_text b) {
  uint64_t x = __builtin_bswap64(tw_word_within(a.bytes, a.size)),
           y = __builtin_bswap64(tw_word_within(b.bytes, b.size));
  if (x != y) return x < y;
  int order = memcmp(a.bytes, b.bytes, TW_MIN(a.size, b.size));
  return order ? order < 0 : a.size < b.size;
}

TW_INLINE int64_t utc_at(tw_operand from, uint32_t row) { return from.vector.zoned[row & from.mask].utc; }

#define EQUAL(a, b) ((a) == (b))
#define LESS(a, b) ((a) < (b))
#define DEFINE_KERNEL(name, value_at, equal, less)                                                       \
  static bool name(const tw_kernel_call *call) {                                                         \
    relation wanted = *(const relation *)call->node->prepared;                                           \
    tw_operand left = call->arguments[wanted.swapped], right = call->arguments[!wanted.swapped];         \
    tw_rows rows = call->rows;                                                                           \
    int64_t *results = call->result->integers, negated = wanted.negated;                                 \
    if (wanted.orders)                                                                                   \
      TW_EACH_ROW (row, rows) results[row] = less(value_at(left, row), value_at(right, row)) ^ negated;  \
    else                                                                                                 \
      TW_EACH_ROW (row, rows) results[row] = equal(value_at(left, row), value_at(right, row)) ^ negated; \
    return true;                                                                                         \
  }
DEFINE_KERNEL(compare_integers, tw_integer_at, EQUAL, LESS)
DEFINE_KERNEL(compare_wides, tw_wide_at, EQUAL, LESS)
DEFINE_KERNEL(compare_doubles, tw_double_at, EQUAL, LESS)
DEFINE_KERNEL(compare_zoned, utc_at, EQUAL, LESS)
DEFINE_KERNEL(compare_texts, tw_text_at, texts_equal, text_less)

typedef struct {
  relation wanted;
  const tw_collator *collator;
} collation;

static bool compare_collated(const tw_kernel_call *call) {
  collation how = *(const collation *)call->node->prepared;
  tw_operand left = call->arguments[how.wanted.swapped], right = call->arguments[!how.wanted.swapped];
  TW_EACH_ROW (row, call->rows)
    call->result->integers[row] =
        (tw_collator_compare(how.collator, tw_text_at(left, row), tw_text_at(right, row)) < 0) ^ how.wanted.negated;
  return true;
}

/* For decimals that no one type of 38 digits can hold. */
static bool compare_across_scales(const tw_kernel_call *call) {
  const relation *wanted = call->node->prepared;
  const tw_node *left = call->node->arguments[0], *right = call->node->arguments[1];
  bool left_is_wide = tw_node_is_wide(left), right_is_wide = tw_node_is_wide(right);
  int sought = !wanted->orders ? 0 : wanted->swapped ? 1 : -1;
  TW_EACH_ROW (row, call->rows) {
    int order = tw_decimal_compare(tw_units_at(call->arguments[0], left_is_wide, row), left->type.scale,
                                   tw_units_at(call->arguments[1], right_is_wide, row), right->type.scale);
    call->result->integers[row] = (order == sought) ^ wanted->negated;
  }
  return true;
}

static tw_kernel *kernel_for(tw_type type) {
  if (tw_is_text(type)) return compare_texts;
  if (type.kind == TW_DOUBLE) return compare_doubles;
  if (type.kind == TW_TIMESTAMPTZ) return compare_zoned;
  return tw_width(type) == 16 ? compare_wides : compare_integers;
}

static bool holds(tw_dt type, const tw_node *node) {
  return node->type.precision - node->type.scale <= type.precision - type.scale;
}

tw_node *tw_comparison(tw_compiler *compiler, tw_operator op, tw_node *left, tw_node *right) {
  tw_dt type = tw_dt_common(left->type, right->type);
  tw_kernel *kernel = compare_across_scales;
  if (!tw_dt_is(type, TW_DECIMALS) || (holds(type, left) && holds(type, right))) {
    kernel = kernel_for(tw_dt_held_as(type));
    left = tw_cast(compiler, left, type);
    right = tw_cast(compiler, right, type);
  }
  const void *prepared = &relations[op];
  if (compiler->scope->locale && relations[op].orders && tw_dt_is(type, TW_TEXTS)) {
    collation *how = tw_compiler_take(compiler, sizeof *how);
    if (!how) return NULL;
    *how = (collation){relations[op], compiler->scope->locale->collator};
    kernel = compare_collated;
    prepared = how;
  }
  tw_node *node = tw_node_new(compiler, tw_dt_plain(DT_BOOL), kernel, (tw_node *[]){left, right}, 2);
  if (node) node->prepared = prepared;
  return tw_node_finish(compiler, node);
}
