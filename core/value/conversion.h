/* The inside of a conversion, shared by convert.c and its three kernels. Others use convert.h. */
#ifndef TW_CONVERSION_H
#define TW_CONVERSION_H

#include "core/value/convert.h"
#include "core/value/layout.h"
#include "core/value/number_pattern.h"

/* A kernel is given only rows that have a value, and a new `result` that has the input's NULLs. */
typedef bool tw_conversion_kernel(const tw_conversion *conversion, tw_work *work, const tw_vector *input, tw_rows rows,
                                  tw_vector *result);

struct tw_conversion {
  tw_type from, to;
  bool not_null;
  tw_conversion_kernel *kernel; /* NULL when the values stay as they are */
  const tw_locale *locale;
  const tw_pattern *pattern;               /* may be NULL */
  const tw_number_pattern *number_pattern; /* may be NULL */
  tw_layout layout;                        /* of the pattern, or else of the written form */
  const char *reasons[TW_VERDICTS];
};

tw_conversion_kernel tw_convert_from_text, tw_convert_to_text, tw_convert_between_types;

/* Makes a row NULL, with the fault that the verdict calls for. */
bool tw_conversion_refuse(const tw_conversion *conversion, tw_work *work, const tw_vector *input, uint32_t row,
                          tw_verdict verdict, tw_vector *result);

#endif
