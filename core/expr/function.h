/* The table of functions. It drives type checks and suggestions, and holds each function's line in the manual.
 *
 * It has a part for each family, in that family's file. To add a function, write its kernel and its entry there. To add
 * a family, declare it below and list it in function.c. */
#ifndef TW_FUNCTION_H
#define TW_FUNCTION_H

#include "core/expr/node.h"

enum { TW_MOST_PARAMETERS = 4 };

typedef struct {
  const char *name;
  unsigned families; /* that it accepts */
  tw_dt_id cast_to;  /* what the kernel reads; DT_NONE for the argument as it is */
} tw_parameter;

typedef struct {
  const char *name;
  tw_parameter parameters[TW_MOST_PARAMETERS];
  uint8_t optional; /* how many of the last parameters may be left out */
  bool repeats;     /* the last one may be given any number of times */
  tw_dt_id result;  /* DT_NONE for the type of the first argument */
  tw_kernel *kernel;
  tw_calling calling;
  bool can_fail;
  /* Optional. Sees the call once its arguments are checked and cast, and may change any of it: type, kernel, arguments,
   * `prepared`, `can_fail`. The place for work on constant arguments. Returns false after tw_mistake. */
  bool (*prepare)(tw_compiler *compiler, tw_node *call);
  const char *summary, *example, *example_gives;
} tw_function;

/* Each ends with an entry that has no name. */
extern const tw_function tw_math_functions[];
extern const tw_function tw_text_functions[];
extern const tw_function tw_text_case_functions[];
extern const tw_function tw_text_search_functions[];
extern const tw_function tw_text_build_functions[];
extern const tw_function tw_text_similarity_functions[];
extern const tw_function tw_text_regex_functions[];
extern const tw_function tw_text_hash_functions[];
extern const tw_function tw_date_functions[];
extern const tw_function tw_format_functions[];
extern const tw_function tw_null_functions[];

TW_FFI_BEGIN
/* What the manual says of a function. */
typedef struct {
  const char *name, *family, *summary, *example, *example_gives;
  char signature[160]; /* such as "LEFT(text, count)" */
} tw_function_description;

/* Counts through the table from 0. False past its end. */
bool tw_function_describe(uint32_t index, tw_function_description *description);
TW_FFI_END

/* NULL after a mistake. */
const tw_function *tw_function_named(tw_compiler *compiler, const char *name);
tw_node *tw_function_call(tw_compiler *compiler, const tw_function *function, tw_node **arguments, uint32_t count);

#endif
