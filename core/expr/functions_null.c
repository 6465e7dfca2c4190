/* Functions that look at NULLs, where all others pass them on. */
#include "core/expr/function.h"

static bool is_null(const tw_kernel_call *call) {
  if (!tw_vector_new(call->work, (tw_type){.kind = TW_BOOL}, call->result)) return false;
  tw_operand operand = call->arguments[0];
  tw_rows rows = call->rows;
  int64_t *results = call->result->integers;
  TW_EACH_ROW (row, rows) results[row] = tw_null_at(operand, row);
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
    {0},
};
