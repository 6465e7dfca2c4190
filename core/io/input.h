/* Bytes from a file, a pipe or any other source. A reader peeks at the opening bytes to learn its columns; they are
 * kept, so that a pipe can be read from its start all the same. One thread at a time. */
#ifndef TW_INPUT_H
#define TW_INPUT_H

#include "core/base/error.h"

TW_FFI_BEGIN
typedef struct tw_input tw_input;

/* "-" is standard input. */
tw_input *tw_input_open(const char *path, tw_error *error);
void tw_input_close(tw_input *input);
/* Whether opening the same path again gives the same bytes again. */
bool tw_input_can_reopen(const tw_input *input);
/* Shows the first `size` bytes or more, with slack, or all if there are fewer. They last until the next call. */
bool tw_input_peek(tw_input *input, size_t size, tw_text *opening, tw_error *error);
/* Passes over bytes that have been peeked at. */
void tw_input_skip(tw_input *input, size_t size);
TW_FFI_END

typedef struct {
  /* Gives from 1 to `size` bytes, or none at the end, after which it is not called again. */
  bool (*read)(void *state, char *bytes, size_t size, size_t *got, tw_error *error);
  void (*close)(void *state);
  double (*fraction)(const void *state); /* may be NULL */
} tw_byte_source;

/* An input over any source, which must outlive it. It owns `state`, and closes it at once if it fails. */
tw_input *tw_input_new(const tw_byte_source *source, void *state, const char *name, bool can_reopen, tw_error *error);
const char *tw_input_name(const tw_input *input);
/* Removes bytes that have been peeked at, as if the input began after them. */
void tw_input_drop(tw_input *input, size_t size);
/* Gives fewer than `size` bytes only at the end. */
bool tw_input_read(tw_input *input, char *bytes, size_t size, size_t *got, tw_error *error);
/* How much has been read, from 0 to 1; 0 if the size is unknown. */
double tw_input_fraction(const tw_input *input);

#endif
