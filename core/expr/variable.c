/* Variables, and the clock. Both are fixed when an expression is compiled. */
#include <time.h>

#include "core/base/name.h"
#include "core/expr/node.h"
#include "core/value/calendar.h"
#include "core/value/convert.h"

int64_t tw_expr_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  return now.tv_sec * TW_TICKS_PER_SECOND + now.tv_nsec / 1000000 * (TW_TICKS_PER_SECOND / 1000);
}

static const char *without_namespace(const char *name) {
  const char *mark = strstr(name, "::");
  return mark ? mark + 2 : name;
}

static tw_node *value_of(tw_compiler *compiler, const tw_variable *variable) {
  tw_dt type = tw_dt_of_column(variable->type);
  if (!variable->written.bytes) return tw_node_constant(compiler, type, NULL);
  tw_conversion_options parsing = {.from.kind = TW_STRING, .to = variable->type};
  const tw_conversion *parser = tw_conversion_new(compiler->arena, &parsing, compiler->error);
  tw_node *text = parser ? tw_node_text(compiler, variable->written) : NULL;
  if (!text) return NULL;
  static const uint32_t only_row = 0;
  tw_work work = {.arena = compiler->arena, .capacity = 1};
  tw_vector value = {.values = &text->value};
  if (!tw_convert(parser, &work, &value, (tw_rows){&only_row, 1}, &value)) return tw_checked(compiler, NULL);
  if (work.faults) return tw_mistake(compiler, "the value of %s is %s", variable->name, work.faults->reason);
  tw_scalar scalar = tw_scalar_at(variable->type, &value, 0);
  return tw_node_constant(compiler, type, &scalar);
}

static tw_node *unknown(tw_compiler *compiler, const char *name) {
  const tw_scope *scope = compiler->scope;
  const char **names = tw_compiler_take(compiler, scope->variable_count * sizeof *names);
  if (!names) return NULL;
  for (uint32_t i = 0; i < scope->variable_count; i++) names[i] = without_namespace(scope->variables[i].name);
  int32_t nearest = tw_name_nearest(without_namespace(name), names, scope->variable_count);
  if (nearest >= 0)
    return tw_mistake(compiler, "no variable \"%s\"; did you mean @[%s]?", name, scope->variables[nearest].name);
  if (*name == '$') return tw_mistake(compiler, "no parameter \"%s\"", name);
  return tw_mistake(compiler, "no variable \"%s\"; set tw.vars.%s before this line", name, without_namespace(name));
}

tw_node *tw_node_variable(tw_compiler *compiler, const char *name) {
  const tw_scope *scope = compiler->scope;
  const tw_variable *found = NULL, *rival = NULL;
  for (const tw_variable *each = scope->variables; each < scope->variables + scope->variable_count; each++) {
    if (strcmp(name, each->name) != 0 && strcmp(name, without_namespace(each->name)) != 0) continue;
    if (strncmp(each->name, "User::", strlen("User::")) == 0) return value_of(compiler, each);
    rival = found;
    found = each;
  }
  if (rival) return tw_mistake(compiler, "write @[%s] or @[%s]: this could be either", rival->name, found->name);
  return found ? value_of(compiler, found) : unknown(compiler, name);
}
