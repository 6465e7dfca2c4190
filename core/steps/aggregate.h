/* aggregate and pivot. The output has the key's columns, and then the measures: once, or once for each label. */
#ifndef TW_AGGREGATE_H
#define TW_AGGREGATE_H

#include "core/engine/run.h"
#include "core/steps/aggregate_measure.h"
#include "core/store/key.h"
#include "core/value/convert.h"

TW_FFI_BEGIN
typedef struct {
  uint32_t column;              /* that holds each row's label */
  const tw_conversion *to_text; /* of that column */
  tw_text *list;
  uint32_t count; /* 0 for a plain aggregate */
} tw_labels;

typedef struct {
  tw_key key;
  tw_measure *measures;
  uint32_t measure_count;
  bool ignore_case; /* of labels and of distinct values */
  tw_labels labels;
} tw_aggregate_options;

bool tw_aggregate_init(tw_step *step, const tw_aggregate_options *options, tw_error *error);
TW_FFI_END

#endif
