/* Functions that look at NULLs, where all others pass them on. */
#include "core/expr/cast.h"
#include "core/expr/function.h"
#include "core/expr/operator.h"

static bool is_null(const tw_kernel_call *call) {
  if (!tw_vector_new(call->work, (tw_type){.kind = TW_BOOL}, call->result)) return false;
  tw_operand operand = call->arguments[0];
  tw_rows rows = call->rows;
  int64_t *results = call->result->integers;
  TW_EACH_ROW (row, rows) results[row] = tw_null_at(operand, row);
  return true;
}

static bool prepare_replacement(tw_compiler *compiler, tw_node *call) {
  if (tw_dt_is_large(call->type))
    return tw_mistake(compiler, "REPLACENULL cannot take %s; use COALESCE", tw_dt_name_of(call->type).text);
  if (tw_node_is(call, TW_TEXTS)) call->type = tw_dt_plain(DT_WSTR);
  return (call->arguments[1] = tw_cast(compiler, call->arguments[1], call->type));
}

static bool prepare_coalesce(tw_compiler *compiler, tw_node *call) {
  if (!tw_cast_to_common(compiler, "COALESCE", call->arguments, call->count)) return false;
  call->type = call->arguments[0]->type;
  return true;
}

const tw_function tw_null_functions[] = {
    {
        .name = "ISNULL",
        .parameters = {{"value", TW_ANYTHING, DT_NONE}},
        .result = DT_BOOL,
        .kernel = is_null,
        .calling = TW_EAGER,
        .summary = "Whether the value is NULL. Empty text is not.",
        .example = "ISNULL(NULL(DT_I4))",
        .example_gives = "True",
    },
    {
        .name = "REPLACENULL",
        .parameters = {{"value", TW_ANYTHING, DT_NONE}, {"replacement", TW_ANYTHING, DT_NONE}},
        .kernel = tw_first_value,
        .calling = TW_LAZY,
        .prepare = prepare_replacement,
        .summary = "The value or, if that is NULL, the replacement cast to the value's type.",
        .example = "REPLACENULL(NULL(DT_I4), 17)",
        .example_gives = "17",
    },
    {
        .name = "COALESCE",
        .parameters = {{"value", TW_ANYTHING, DT_NONE}, {"other", TW_ANYTHING, DT_NONE}},
        .repeats = true,
        .kernel = tw_first_value,
        .calling = TW_LAZY,
        .prepare = prepare_coalesce,
        .summary = "The first value that is not NULL, in a type that holds them all. Later ones are not evaluated.",
        .example = "COALESCE(NULL(DT_I4), 2.5, 3)",
        .example_gives = "2.5",
    },
    {0},
};
