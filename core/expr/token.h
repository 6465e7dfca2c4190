/* Reads the words of the language: names and literals. Each reader takes the place where its word starts, and moves it
 * past the word. They report mistakes as builders do. */
#ifndef TW_TOKEN_H
#define TW_TOKEN_H

#include "core/expr/node.h"

/* Passes spaces and line breaks, the no-break ones of web pages too. */
const char *tw_skip_spaces(const char *at);
/* The size of the plain name at `at`, or 0. */
size_t tw_plain_name_size(const char *at);
bool tw_starts_number(const char *at);

/* A plain name, or one in brackets. */
const char *tw_read_name(tw_compiler *compiler, const char **at);
/* `negated` lets a minus be part of the literal, as it must be in -2147483648. */
tw_node *tw_read_number(tw_compiler *compiler, const char **at, bool negated);
tw_node *tw_read_string(tw_compiler *compiler, const char **at);

#endif
