/* !, &&, ||, ?: and COALESCE. Each operand after the first is evaluated only on the rows that are still undecided, so a
 * branch that a row does not take cannot fail it. */
#include "core/expr/cast.h"
#include "core/expr/operator.h"

static bool invert(const tw_kernel_call *call) {
  tw_operand operand = call->arguments[0];
  tw_rows rows = call->rows;
  int64_t *results = call->result->integers;
  TW_EACH_ROW (row, rows) results[row] = tw_integer_at(operand, row) ^ 1;
  return true;
}

tw_node *tw_not(tw_compiler *compiler, tw_node *operand) {
  if (operand && !tw_node_is(operand, TW_BOOLS))
    return tw_mistake(compiler, "! takes a condition, not %s: put a comparison in brackets, as in !(x == 0)",
                      tw_dt_name_of(operand->type).text);
  return tw_node_apply(compiler, tw_dt_plain(DT_BOOL), invert, operand, NULL, NULL, 0);
}

/* Makes a result with no NULLs yet, and returns room for `lists` selections. */
static uint32_t *begin(const tw_kernel_call *call, size_t lists) {
  bool made = tw_vector_new(call->work, tw_dt_held_as(call->node->type), call->result) &&
              tw_vector_own_nulls(call->work, call->result, NULL);
  return made ? TW_TAKE_ARRAY(call->work->arena, uint32_t, lists * call->rows.count) : NULL;
}

/* `decisive` is the value that settles a row: TRUE for ||, FALSE for &&. */
static bool connect(const tw_kernel_call *call, int64_t decisive) {
  uint32_t *undecided = begin(call, 1);
  if (!undecided) return false;
  int64_t *results = call->result->integers;
  uint8_t *nulls = call->result->nulls;
  bool any_null = false;
  tw_rows rows = call->rows;
  tw_arena_mark mark = tw_arena_here(call->work->arena);
  for (uint32_t i = 0; i < call->node->count && rows.count; i++) {
    tw_operand evaluated;
    if (!tw_node_evaluate(call->node->arguments[i], call->work, call->columns, rows, &evaluated)) return false;
    const tw_operand operand = evaluated;
    uint32_t count = 0;
    any_null |= operand.vector.nulls != NULL;
    TW_EACH_ROW (row, rows) {
      bool is_null = tw_null_at(operand, row), open = is_null | (tw_integer_at(operand, row) != decisive);
      results[row] = decisive ^ open;
      if (any_null) nulls[row] = (nulls[row] | is_null) & open;
      undecided[count] = row;
      count += open;
    }
    rows = (tw_rows){undecided, count};
    tw_release_since(call->work, mark);
  }
  if (!any_null) call->result->nulls = NULL;
  return true;
}

static bool any_of(const tw_kernel_call *call) { return connect(call, 1); }
static bool all_of(const tw_kernel_call *call) { return connect(call, 0); }

static tw_node *lazy_node(tw_compiler *compiler, tw_dt type, tw_kernel *kernel, tw_node *const *operands,
                          uint32_t count) {
  tw_node *node = tw_node_new(compiler, type, kernel, operands, count);
  if (node) node->calling = TW_LAZY;
  return tw_node_finish(compiler, node);
}

tw_node *tw_connective(tw_compiler *compiler, tw_operator op, tw_node *const *operands, uint32_t count) {
  return lazy_node(compiler, tw_dt_plain(DT_BOOL), op == TW_OR ? any_of : all_of, operands, count);
}

/* Gives `rows` the values of one argument. */
static bool take_branch(const tw_kernel_call *call, uint32_t argument, tw_rows rows, bool *any_null) {
  if (!rows.count) return true;
  tw_arena_mark mark = tw_arena_here(call->work->arena);
  tw_operand evaluated;
  if (!tw_node_evaluate(call->node->arguments[argument], call->work, call->columns, rows, &evaluated)) return false;
  const tw_operand branch = evaluated;
  const tw_vector result = *call->result;
  if (tw_node_is_wide(call->node))
    TW_EACH_ROW (row, rows) memcpy(&result.guids[row], &branch.vector.guids[row & branch.mask], 16);
  else
    TW_EACH_ROW (row, rows) memcpy(&result.integers[row], &branch.vector.integers[row & branch.mask], 8);
  if (branch.vector.nulls) {
    *any_null = true;
    TW_EACH_ROW (row, rows) result.nulls[row] = tw_null_at(branch, row);
  }
  if (!tw_node_is(call->node, TW_TEXTS | TW_BINARIES)) tw_release_since(call->work, mark);
  return true;
}

bool tw_first_value(const tw_kernel_call *call) {
  uint32_t *undecided = begin(call, 1);
  if (!undecided) return false;
  uint8_t *nulls = call->result->nulls;
  tw_rows rows = call->rows;
  for (uint32_t i = 0; i < call->node->count && rows.count; i++) {
    bool any_null = false;
    if (i)
      TW_EACH_ROW (row, rows) nulls[row] = 0;
    if (!take_branch(call, i, rows, &any_null)) return false;
    uint32_t count = 0;
    if (!any_null) rows.count = 0;
    TW_EACH_ROW (row, rows) {
      undecided[count] = row;
      count += nulls[row];
    }
    rows = (tw_rows){undecided, count};
  }
  if (!rows.count) call->result->nulls = NULL;
  return true;
}

bool tw_cast_to_common(tw_compiler *compiler, const char *what, tw_node **operands, uint32_t count) {
  tw_node so_far = *operands[0];
  for (uint32_t i = 1; i < count; i++) {
    compiler->at = operands[i]->at;
    if (!tw_check_common(compiler, what, &so_far, operands[i])) return false;
    so_far = (tw_node){.type = tw_dt_common(so_far.type, operands[i]->type), .is_constant = true};
  }
  for (uint32_t i = 0; i < count; i++)
    if (!(operands[i] = tw_cast(compiler, operands[i], so_far.type))) return false;
  return true;
}

static bool choose(const tw_kernel_call *call) {
  uint32_t *taken = begin(call, 2);
  if (!taken) return false;
  uint32_t *undecided = taken + call->rows.count, last = call->node->count - 1;
  uint8_t *nulls = call->result->nulls;
  bool any_null = false;
  tw_rows rows = call->rows;
  for (uint32_t i = 0; i < last && rows.count; i += 2) {
    tw_arena_mark mark = tw_arena_here(call->work->arena);
    tw_operand evaluated;
    if (!tw_node_evaluate(call->node->arguments[i], call->work, call->columns, rows, &evaluated)) return false;
    const tw_operand condition = evaluated;
    uint32_t taken_count = 0, undecided_count = 0;
    any_null |= condition.vector.nulls != NULL;
    TW_EACH_ROW (row, rows) {
      bool is_null = tw_null_at(condition, row), holds = tw_integer_at(condition, row) & 1;
      if (condition.vector.nulls) nulls[row] = is_null;
      taken[taken_count] = undecided[undecided_count] = row;
      taken_count += holds & !is_null;
      undecided_count += !(holds | is_null);
    }
    rows = (tw_rows){undecided, undecided_count};
    tw_release_since(call->work, mark);
    if (!take_branch(call, i + 1, (tw_rows){taken, taken_count}, &any_null)) return false;
  }
  if (!take_branch(call, last, rows, &any_null)) return false;
  if (!any_null) call->result->nulls = NULL;
  return true;
}

tw_node *tw_choice(tw_compiler *compiler, tw_node **operands, uint32_t count) {
  uint32_t last = count - 1;
  tw_node rest = *operands[last]; /* stands for all the branches after the one in hand */
  for (uint32_t i = last; i > 0; i -= 2) {
    const tw_node *condition = operands[i - 2], *branch = operands[i - 1];
    compiler->at = condition->at;
    if (!tw_node_is(condition, TW_BOOLS))
      return tw_mistake(compiler, "?: takes a condition first, not %s: compare the value, as in x != 0",
                        tw_dt_name_of(condition->type).text);
    compiler->at = branch->at;
    if (!tw_check_common(compiler, "?:", branch, &rest)) return NULL;
    rest = (tw_node){.type = tw_dt_common(branch->type, rest.type), .is_constant = true};
  }
  for (uint32_t i = 1; i < last; i += 2) operands[i] = tw_cast(compiler, operands[i], rest.type);
  operands[last] = tw_cast(compiler, operands[last], rest.type);
  return lazy_node(compiler, rest.type, choose, operands, count);
}
