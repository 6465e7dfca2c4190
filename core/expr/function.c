/* Finds functions, and checks calls against their entries. */
#include "core/expr/function.h"

#include <stdio.h>
#include <strings.h>

#include "core/base/name.h"
#include "core/expr/cast.h"

static const tw_function *const families[] = {
    tw_math_functions,
    tw_text_functions,
    tw_date_functions,
    tw_null_functions,
};

/* Counts through all families; NULL past the end. */
static const tw_function *function_at(uint32_t index) {
  for (size_t i = 0; i < TW_COUNT(families); i++)
    for (const tw_function *function = families[i]; function->name; function++)
      if (index-- == 0) return function;
  return NULL;
}

const tw_function *tw_function_named(tw_compiler *compiler, const char *name) {
  uint32_t count = 0;
  for (const tw_function *function; (function = function_at(count)); count++)
    if (strcasecmp(name, function->name) == 0) return function;
  const char **names = tw_compiler_take(compiler, count * sizeof(char *));
  if (!names) return NULL;
  for (uint32_t i = 0; i < count; i++) names[i] = function_at(i)->name;
  int32_t nearest = tw_name_nearest(name, names, count);
  if (nearest < 0) return tw_mistake(compiler, "no function %s", name);
  return tw_mistake(compiler, "no function %s; did you mean %s?", name, names[nearest]);
}

static uint32_t parameter_count(const tw_function *function) {
  uint32_t count = 0;
  while (count < TW_MOST_PARAMETERS && function->parameters[count].name) count++;
  return count;
}

static tw_node *wrong_count(tw_compiler *compiler, const tw_function *function, uint32_t given) {
  char list[160] = "";
  uint32_t count = parameter_count(function);
  for (uint32_t i = 0; i < count; i++) {
    bool optional = i + function->optional >= count;
    snprintf(list + strlen(list), sizeof list - strlen(list), "%s%s%s%s", optional ? " [" : "", i ? ", " : "",
             function->parameters[i].name, optional ? "]" : "");
  }
  return tw_mistake(compiler, "%s(%s%s) cannot take %u argument%s; write it as in %s", function->name, list,
                    function->repeats ? ", ..." : "", given, given == 1 ? "" : "s", function->example);
}

static tw_node *wrong_type(tw_compiler *compiler, const tw_function *function, const tw_parameter *parameter,
                           const tw_node *argument) {
  static const struct {
    unsigned family;
    const char *wanted, *fix;
  } wordings[] = {
      {TW_TEXTS, "text", "cast it with (DT_WSTR,50)"},
      {TW_DATES, "a date", "cast it with (DT_DBDATE) or (DT_DBTIMESTAMP)"},
      {TW_DECIMALS, "a number", "cast it with (DT_NUMERIC,18,2) or (DT_R8)"},
      {TW_INTEGERS, "an integer", "cast it with (DT_I4)"},
      {TW_ANYTHING, "of another type", "cast it"},
  };
  size_t i = 0;
  while (i + 1 < TW_COUNT(wordings) && !(wordings[i].family & parameter->families)) i++;
  const char *advice = tw_declaration_advice(compiler, argument);
  compiler->at = argument->at;
  return tw_mistake(compiler, "the %s of %s must be %s, not %s: %s", parameter->name, function->name,
                    wordings[i].wanted, tw_dt_name_of(argument->type).text, advice ? advice : wordings[i].fix);
}

tw_node *tw_function_call(tw_compiler *compiler, const tw_function *function, tw_node **arguments, uint32_t count) {
  uint32_t listed = parameter_count(function);
  if (count + function->optional < listed || (count > listed && !function->repeats))
    return wrong_count(compiler, function, count);
  for (uint32_t i = 0; i < count; i++) {
    const tw_parameter *parameter = &function->parameters[TW_MIN(i, listed - 1)];
    if (!tw_node_is(arguments[i], parameter->families)) return wrong_type(compiler, function, parameter, arguments[i]);
    if (parameter->cast_to && !(arguments[i] = tw_cast(compiler, arguments[i], tw_dt_plain(parameter->cast_to))))
      return NULL;
  }
  tw_dt type = function->result || !count ? tw_dt_plain(function->result) : arguments[0]->type;
  tw_node *call = tw_node_new(compiler, type, function->kernel, arguments, count);
  if (!call) return NULL;
  call->calling = function->calling;
  call->can_fail = function->can_fail;
  return !function->prepare || function->prepare(compiler, call) ? tw_node_finish(compiler, call) : NULL;
}
