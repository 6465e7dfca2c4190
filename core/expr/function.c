/* Finds functions, and checks calls against their entries. */
#include "core/expr/function.h"

#include <stdio.h>
#include <strings.h>

#include "core/base/name.h"
#include "core/expr/cast.h"

static const struct {
  const char *title; /* in the manual; neighbours may share one */
  const tw_function *functions;
} families[] = {
    {"Mathematics", tw_math_functions},
    {"Text", tw_text_functions},
    {"Text", tw_text_case_functions},
    {"Text", tw_text_search_functions},
    {"Text", tw_text_build_functions},
    {"Text", tw_text_similarity_functions},
    {"Regular expressions", tw_text_regex_functions},
    {"Hashing", tw_text_hash_functions},
    {"Dates", tw_date_functions},
    {"Formats", tw_format_functions},
    {"NULL", tw_null_functions},
};

/* Counts through all families; NULL past the end. */
static const tw_function *function_at(uint32_t index, const char **family) {
  for (size_t i = 0; i < TW_COUNT(families); i++)
    for (const tw_function *function = families[i].functions; function->name; function++)
      if (index-- == 0) {
        if (family) *family = families[i].title;
        return function;
      }
  return NULL;
}

/* What SQL and Excel have under names of their own. */
static const struct {
  const char *name, *ours;
} foreign_functions[] = {
    {"IF", "condition ? a : b"},
    {"IIF", "condition ? a : b"},
    {"NULLIF", "a == b ? NULL(DT_WSTR,1) : a, with the type of a"},
    {"CONCAT", "a + b"},
    {"CAST", "a cast, as in (DT_I4)x"},
    {"CONVERT", "a cast, as in (DT_I4)x"},
    {"IFNULL", "REPLACENULL(value, replacement)"},
    {"NVL", "REPLACENULL(value, replacement)"},
    {"CHARINDEX", "FINDSTRING(text, search, 1)"},
    {"INSTR", "FINDSTRING(text, search, 1)"},
    {"LENGTH", "LEN(text)"},
    {"MID", "SUBSTRING(text, start, count)"},
    {"NOW", "GETDATE()"},
    {"TODAY", "(DT_DBDATE)GETDATE()"},
};

const tw_function *tw_function_named(tw_compiler *compiler, const char *name) {
  uint32_t count = 0;
  for (const tw_function *function; (function = function_at(count, NULL)); count++)
    if (strcasecmp(name, function->name) == 0) return function;
  for (size_t i = 0; i < TW_COUNT(foreign_functions); i++)
    if (strcasecmp(name, foreign_functions[i].name) == 0)
      return tw_mistake(compiler, "no function %s; write %s", name, foreign_functions[i].ours);
  const char **names = tw_compiler_take(compiler, count * sizeof(char *));
  if (!names) return NULL;
  for (uint32_t i = 0; i < count; i++) names[i] = function_at(i, NULL)->name;
  int32_t nearest = tw_name_nearest(name, names, count);
  if (nearest < 0) return tw_mistake(compiler, "no function %s", name);
  return tw_mistake(compiler, "no function %s; did you mean %s?", name, names[nearest]);
}

static uint32_t parameter_count(const tw_function *function) {
  uint32_t count = 0;
  while (count < TW_MOST_PARAMETERS && function->parameters[count].name) count++;
  return count;
}

static tw_function_description describe(const tw_function *function, const char *family) {
  tw_function_description about = {function->name,          family, function->summary, function->example,
                                   function->example_gives, ""};
  char list[120] = "";
  uint32_t count = parameter_count(function);
  for (uint32_t i = 0; i < count; i++) {
    bool optional = i + function->optional >= count;
    snprintf(list + strlen(list), sizeof list - strlen(list), "%s%s%s%s", optional ? " [" : "", i ? ", " : "",
             function->parameters[i].name, optional ? "]" : "");
  }
  snprintf(about.signature, sizeof about.signature, "%s(%s%s)", function->name, list, function->repeats ? ", ..." : "");
  return about;
}

bool tw_function_describe(uint32_t index, tw_function_description *description) {
  const char *family = NULL;
  const tw_function *function = function_at(index, &family);
  if (function) *description = describe(function, family);
  return function != NULL;
}

static tw_node *wrong_count(tw_compiler *compiler, const tw_function *function, uint32_t given) {
  tw_function_description about = describe(function, NULL);
  return tw_mistake(compiler, "%s cannot take %u argument%s; write it as in %s", about.signature, given,
                    given == 1 ? "" : "s", about.example);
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
