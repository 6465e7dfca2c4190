/* Text encodings, through ICU. Nothing is guessed and nothing is replaced: what cannot be converted is an error.
 * Reading is tw_input_decode, in layer.h. */
#ifndef TW_ENCODING_H
#define TW_ENCODING_H

#include "core/base/arena.h"
#include "core/base/error.h"

TW_FFI_BEGIN
/* ICU's own name for an encoding, which is the same for all of its spellings. NULL if it is unknown. */
const char *tw_encoding_find(const char *name);
TW_FFI_END

/* The encoding that the byte-order mark at the start of `opening` states, or NULL if there is none. */
const char *tw_encoding_of_mark(tw_text opening, size_t *mark_size);
/* Replaces UTF-8 text with its bytes in the encoding. */
bool tw_encode(tw_arena *arena, const char *encoding, tw_text *text, tw_error *error);

#endif
