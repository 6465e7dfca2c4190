/* Makes nodes, folds constants and words mistakes. */
#include "core/expr/node.h"

#include <stdarg.h>
#include <stdio.h>
#include <unicode/utf8.h>

#include "core/base/name.h"

enum { SHOWN_EACH_SIDE = 70 };

void *tw_mistake(tw_compiler *compiler, const char *format, ...) {
  char reason[sizeof compiler->error->reason]; /* so that only tw_fail cuts it, and marks the cut */
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(reason, sizeof reason, format, arguments);
  va_end(arguments);

  const char *at = compiler->at, *start = at, *end = at;
  int before = 0, after = 0;
  while (start > compiler->source && start[-1] != '\n' && before < SHOWN_EACH_SIDE) before += !U8_IS_TRAIL(*--start);
  while (*end && *end != '\n' && *end != '\r' && (after < SHOWN_EACH_SIDE || U8_IS_TRAIL(*end)))
    after += !U8_IS_TRAIL(*end++);
  const char *lead = start > compiler->source && start[-1] != '\n' ? "..." : "";
  tw_fail(compiler->error, "%s\n  %s%.*s%s\n  %*s^", reason, lead, (int)(end - start), start,
          *end && *end != '\n' && *end != '\r' ? "..." : "", before + (int)strlen(lead), "");
  for (char *tab = compiler->error->reason; (tab = strchr(tab, '\t'));) *tab = ' '; /* keeps the caret in line */
  return NULL;
}

void *tw_checked(tw_compiler *compiler, void *memory) {
  if (!memory) tw_fail_memory(compiler->error);
  return memory;
}

void *tw_compiler_take(tw_compiler *compiler, size_t size) {
  return tw_checked(compiler, tw_arena_zeroed(compiler->arena, size));
}

tw_node *tw_node_new(tw_compiler *compiler, tw_dt type, tw_kernel *kernel, tw_node *const *arguments, uint32_t count) {
  for (uint32_t i = 0; i < count; i++)
    if (!arguments[i]) return NULL;
  tw_node *node = tw_compiler_take(compiler, sizeof *node + count * sizeof(void *));
  if (!node) return NULL;
  *node =
      (tw_node){.type = type, .kernel = kernel, .arguments = (void *)(node + 1), .count = count, .at = compiler->at};
  for (uint32_t i = 0; i < count; i++) node->arguments[i] = arguments[i];
  return node;
}

static bool repeat_fault(const tw_kernel_call *call) {
  const tw_fault *fault = call->node->fault;
  TW_EACH_ROW (row, call->rows) {
    if (!tw_work_fail_row(call->work, call->result, row, fault->reason, fault->value)) return false;
  }
  return true;
}

/* A constant that fails may be in a branch that no row takes, so it stays, to fail the rows that do come. Its own
 * kernel is not run again, for a kernel may count on an argument that varies. */
static tw_node *fold(tw_compiler *compiler, tw_node *node) {
  static const uint32_t only_row = 0;
  tw_work work = {.arena = compiler->arena, .capacity = 1};
  tw_operand result;
  if (!tw_node_evaluate(node, &work, NULL, (tw_rows){&only_row, 1}, &result)) return tw_checked(compiler, NULL);
  if (work.faults) {
    node->doomed = node;
    node->fault = work.faults;
    node->kernel = repeat_fault;
    node->calling = TW_STRICT;
    node->spine = 0;
    return node;
  }
  if (tw_null_at(result, 0)) return tw_node_constant(compiler, node->type, NULL);
  tw_scalar value = {.wide = 0};
  memcpy(&value, result.vector.values, tw_width(tw_dt_held_as(node->type)));
  return tw_node_constant(compiler, node->type, &value);
}

tw_node *tw_node_finish(tw_compiler *compiler, tw_node *node) {
  if (!node || node->is_constant) return node;
  bool is_lazy = node->calling == TW_LAZY;
  for (uint32_t i = 0; i < node->count; i++) {
    const tw_node *argument = node->arguments[i];
    node->can_fail |= argument->can_fail;
    node->varies |= argument->varies;
    if (argument->locale && tw_node_is(node, TW_TEXTS))
      node->locale = !node->locale || node->locale == argument->locale ? argument->locale : tw_locale_mixed();
    if (!node->doomed && (i == 0 || !is_lazy)) node->doomed = argument->doomed;
  }
  if (!is_lazy && node->count) node->spine = node->arguments[0]->spine + 1;
  return node->varies || node->doomed ? node : fold(compiler, node);
}

tw_node *tw_node_apply(tw_compiler *compiler, tw_dt type, tw_kernel *kernel, tw_node *operand, const char *reason,
                       const void *prepared, size_t prepared_size) {
  tw_node *node = tw_node_new(compiler, type, kernel, &operand, 1);
  if (!node) return NULL;
  node->reason = reason;
  node->can_fail = reason != NULL;
  if (prepared && !(node->prepared = tw_checked(compiler, tw_arena_copy(compiler->arena, prepared, prepared_size))))
    return NULL;
  return tw_node_finish(compiler, node);
}

tw_node *tw_node_constant(tw_compiler *compiler, tw_dt type, const tw_scalar *value) {
  tw_node *node = tw_node_new(compiler, type, NULL, NULL, 0);
  if (!node) return NULL;
  node->is_constant = true;
  node->is_null = !value;
  if (value) node->value = *value;
  return node;
}

tw_node *tw_node_exact(tw_compiler *compiler, tw_dt type, tw_int128 units) {
  tw_scalar value = {.wide = 0};
  tw_set_units(&value, tw_is_wide_decimal(tw_dt_held_as(type)), 0, units);
  return tw_node_constant(compiler, type, &value);
}

tw_node *tw_node_text(tw_compiler *compiler, tw_text text) {
  text.bytes = tw_checked(compiler, tw_arena_copy(compiler->arena, text.bytes, text.size));
  return text.bytes ? tw_node_constant(compiler, tw_dt_plain(DT_WSTR), &(tw_scalar){.text = text}) : NULL;
}

tw_node *tw_node_column(tw_compiler *compiler, const char *name) {
  const char **names = compiler->column_names;
  uint32_t count = compiler->scope->column_count;
  int32_t found = tw_name_find(name, names, count);
  if (found == TW_SEVERAL_NAMES)
    return tw_mistake(compiler, "\"%s\" could mean several columns; spell it exactly, with its capitals", name);
  if (found == TW_NO_NAME) {
    int32_t nearest = tw_name_nearest(name, names, count);
    if (nearest >= 0) return tw_mistake(compiler, "no column \"%s\"; did you mean \"%s\"?", name, names[nearest]);
    return tw_mistake(compiler, "no column \"%s\"; text goes in double quotes, and a name with spaces in [brackets]",
                      name);
  }
  tw_node *node = tw_node_new(compiler, tw_dt_of_column(compiler->scope->columns[found].type), NULL, NULL, 0);
  if (!node) return NULL;
  node->column = (uint32_t)found;
  node->varies = compiler->reads[found] = true;
  if (tw_node_is(node, TW_TEXTS)) node->locale = compiler->scope->column_locales[found];
  return node;
}

const tw_locale *tw_locale_of_text(tw_compiler *compiler, const tw_node *node) {
  if (node->locale == tw_locale_mixed()) return tw_mistake(compiler, "this %s", tw_locale_mixed_reason());
  return node->locale ? node->locale : tw_locale_or_invariant(compiler->scope->locale);
}

const char *tw_declaration_advice(tw_compiler *compiler, const tw_node *node) {
  if (node->kernel || node->is_constant) return NULL;
  const tw_column *column = &compiler->scope->columns[node->column];
  if (column->type.kind != TW_STRING || column->looks == TW_LOOKS_LIKE_TEXT) return NULL;
  bool dates = column->looks == TW_LOOKS_LIKE_DATES;
  const char *name = column->name, *open = strchr(name, ' ') ? "[" : "", *close = *open ? "]" : "";
  const char *advice = tw_arena_format(
      compiler->arena,
      "column \"%s\" is undeclared, so it is text, but it looks like %s; declare it in the source's columns, such as "
      "\"%s%s%s %s\", or as \"%s%s%s string\" if text is meant",
      name, dates ? "dates" : "numbers", open, name, close, dates ? "date(dd/MM/yyyy)" : "decimal(18,2)", open, name,
      close);
  return advice ? advice : "declare the column's type";
}

const char *tw_reason_with_type(tw_compiler *compiler, const char *wording, tw_dt type) {
  const char *reason = tw_arena_format(compiler->arena, "%s %s", wording, tw_dt_name_of(type).text);
  return reason ? reason : "does not fit its type";
}
