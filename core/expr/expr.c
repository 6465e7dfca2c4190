/* The door to the expression language. See node.h for how the parts fit. */
#include "core/expr/expr.h"

#include "core/expr/cast.h"
#include "core/expr/parser.h"

enum { LONGEST_VALUE_SHOWN = 200 };

struct tw_expr {
  const tw_node *root;
  uint32_t column_count;
  bool reads[];
};

static const tw_node *compile(tw_compiler *compiler) {
  const tw_node *root = tw_as_written(compiler, tw_parse_expression(compiler));
  if (!root || !root->doomed) return root;
  const tw_fault *fault = root->doomed->fault;
  compiler->at = root->doomed->at;
  if (!fault->value.bytes || fault->value.size > LONGEST_VALUE_SHOWN) return tw_mistake(compiler, "%s", fault->reason);
  return tw_mistake(compiler, "\"%.*s\": %s", (int)fault->value.size, fault->value.bytes, fault->reason);
}

const tw_expr *tw_expr_compile(tw_arena *arena, const char *source, const tw_scope *scope, tw_error *error) {
  tw_compiler compiler = {.arena = arena, .scope = scope, .source = source, .at = source, .error = error};
  tw_expr *expr = tw_compiler_take(&compiler, sizeof *expr + scope->column_count);
  if (!expr) return NULL;
  expr->column_count = scope->column_count;
  compiler.reads = expr->reads;

  tw_arena scratch = {0};
  compiler.column_names = tw_checked(&compiler, tw_arena_take(&scratch, scope->column_count * sizeof(char *)));
  if (compiler.column_names) {
    for (uint32_t i = 0; i < scope->column_count; i++) compiler.column_names[i] = scope->columns[i].name;
    expr->root = compile(&compiler);
  }
  tw_arena_free(&scratch);
  return expr->root ? expr : NULL;
}

tw_type tw_expr_type(const tw_expr *expr) { return tw_dt_held_as(expr->root->type); }
const tw_locale *tw_expr_locale(const tw_expr *expr) { return expr->root->locale; }
bool tw_expr_reads(const tw_expr *expr, uint32_t column) { return column < expr->column_count && expr->reads[column]; }
bool tw_expr_can_fail(const tw_expr *expr) { return expr->root->can_fail; }

bool tw_expr_evaluate(const tw_expr *expr, tw_work *work, const tw_vector *columns, tw_rows rows, tw_vector *result) {
  const tw_node *root = expr->root;
  if (root->is_constant)
    return tw_vector_constant(work, tw_expr_type(expr), root->is_null ? NULL : &root->value, result);

  /* The faults are kept apart from any that the batch has already. A row with one must end as NULL even if something
   * like ISNULL has made a value of it since. */
  tw_work own = {.arena = work->arena, .capacity = work->capacity, .column = work->column};
  tw_operand value;
  if (!tw_node_evaluate(root, &own, columns, rows, &value)) return false;
  *result = value.vector;
  if (!own.faults) return true;
  if (!tw_vector_own_nulls(work, result, &value.vector)) return false;
  TW_EACH_ROW (row, rows) {
    const tw_fault *fault = &own.faults[row];
    if (fault->reason && !tw_work_fail_row(work, result, row, fault->reason, fault->value)) return false;
  }
  return true;
}
