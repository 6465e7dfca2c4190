/* Date functions. */
#include "core/expr/function.h"
#include "core/value/calendar.h"

static bool year(const tw_kernel_call *call) {
  tw_operand days = call->arguments[0];
  tw_rows rows = call->rows;
  int64_t *results = call->result->integers;
  TW_EACH_ROW (row, rows) results[row] = tw_civil_from_days(tw_integer_at(days, row)).year;
  return true;
}

const tw_function tw_date_functions[] = {
    {
        .name = "YEAR",
        .parameters = {{"date", TW_DATES, DT_DBDATE}},
        .result = DT_I4,
        .kernel = year,
        .summary = "The year of a date. One with an offset is taken in UTC.",
        .example = "YEAR((DT_DBDATE)\"2024-03-13\")",
        .example_gives = "2024",
    },
    {0},
};
