/* The grammar of the expression language. */
#ifndef TW_PARSER_H
#define TW_PARSER_H

#include "core/expr/node.h"

/* Brackets, calls, casts and prefix operators, one inside another. A flat chain of any length counts once. */
enum { TW_DEEPEST_NESTING = 256 };

/* The typed tree of `compiler->source`, or NULL after a mistake. */
tw_node *tw_parse_expression(tw_compiler *compiler);

#endif
