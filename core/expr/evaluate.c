/* Runs a tree, a vector at a time.
 *
 * A long sum is a tree that is deep down its first arguments. That spine is walked in a loop, so the stack grows only
 * with real nesting, which the parser limits. */
#include "core/expr/node.h"
#include "core/value/convert.h"

enum { STEPS_BETWEEN_RELEASES = 16, WIDEST = 16 };

bool tw_kernel_fail(const tw_kernel_call *call, uint32_t row, uint32_t argument, const char *reason) {
  const tw_operand *blamed = &call->arguments[argument];
  tw_type type = tw_dt_held_as(call->node->arguments[argument]->type);
  tw_text value = tw_value_as_text(call->work->arena, type, &blamed->vector, row & blamed->mask);
  return tw_work_fail_row(call->work, call->result, row, reason, value);
}

void tw_release_since(tw_work *work, tw_arena_mark mark) {
  if (!work->faults) tw_arena_rewind(work->arena, mark);
}

/* Makes the result NULL wherever an argument is, and takes those rows out of the call. */
static bool strip_nulls(tw_kernel_call *call) {
  tw_work *work = call->work;
  for (uint32_t i = 0; i < call->node->count; i++) {
    const uint8_t *nulls = call->arguments[i].vector.nulls;
    if (!nulls) continue;
    if (!call->result->nulls && !tw_vector_own_nulls(work, call->result, NULL)) return false;
    uint8_t *merged = call->result->nulls;
    if (!call->arguments[i].mask)
      memset(merged, 1, work->capacity);
    else
      for (size_t row = 0, end = work->capacity; row < end; row += 8)
        tw_store64(merged + row, tw_load64(merged + row) | tw_load64(nulls + row));
  }
  return tw_rows_without_nulls(work, call->result, &call->rows);
}

/* `value` holds the first argument, if the node has a spine, and then the result. */
static bool run(const tw_node *node, tw_work *work, const tw_vector *columns, tw_rows rows, tw_operand *value) {
  tw_vector result = {0};
  tw_kernel_call call = {.node = node, .work = work, .columns = columns, .rows = rows, .result = &result};
  if (node->spine) {
    tw_operand *arguments = TW_TAKE_ARRAY(work->arena, tw_operand, node->count);
    if (!arguments) return false;
    arguments[0] = *value;
    for (uint32_t i = 1; i < node->count; i++)
      if (!tw_node_evaluate(node->arguments[i], work, columns, rows, &arguments[i])) return false;
    call.arguments = arguments;
  }
  if (node->calling == TW_STRICT) {
    if (!tw_vector_new(work, tw_dt_held_as(node->type), &result)) return false;
    if (node->spine && !strip_nulls(&call)) return false;
  }
  if (!node->kernel(&call)) return false;
  *value = (tw_operand){result, UINT32_MAX};
  return true;
}

/* Moves a running value to `shelter`, so that the vectors which led to it can be released. */
static void take_shelter(const tw_node *node, const tw_work *work, char *shelter, tw_vector *vector) {
  size_t capacity = work->capacity;
  vector->values = memmove(shelter, vector->values, tw_width(tw_dt_held_as(node->type)) * capacity);
  if (vector->nulls) vector->nulls = memmove(shelter + WIDEST * capacity, vector->nulls, capacity);
}

bool tw_node_evaluate(const tw_node *node, tw_work *work, const tw_vector *columns, tw_rows rows, tw_operand *result) {
  if (node->is_constant) {
    *result =
        (tw_operand){{.values = (void *)&node->value, .nulls = node->is_null ? (uint8_t *)&node->is_null : NULL}, 0};
    return true;
  }
  if (!node->kernel) {
    *result = (tw_operand){{.values = columns[node->column].values, .nulls = columns[node->column].nulls}, UINT32_MAX};
    return true;
  }
  uint32_t length = node->spine;
  if (!length) return run(node, work, columns, rows, result);

  const tw_node **spine = tw_arena_take(work->arena, length * sizeof(void *));
  char *shelter = tw_arena_take(work->arena, length > STEPS_BETWEEN_RELEASES ? (WIDEST + 1ul) * work->capacity : 1);
  if (!spine || !shelter) return false;
  for (uint32_t i = length; i-- > 0; node = node->arguments[0]) spine[i] = node;
  tw_arena_mark mark = tw_arena_here(work->arena);
  if (!tw_node_evaluate(node, work, columns, rows, result)) return false;
  for (uint32_t i = 0; i < length; i++) {
    if (!run(spine[i], work, columns, rows, result)) return false;
    if (i > 0 && i % STEPS_BETWEEN_RELEASES == 0 && !tw_node_is(spine[i], TW_TEXTS | TW_BINARIES)) {
      take_shelter(spine[i], work, shelter, &result->vector);
      tw_release_since(work, mark);
    }
  }
  return true;
}
