/* Inputs that make their bytes out of another input's.
 *
 * Each constructor takes over `inner`, and closes it if it fails. One that finds nothing to do returns `inner` itself.
 * A NULL `inner` gives NULL, so calls can be nested. */
#ifndef TW_LAYER_H
#define TW_LAYER_H

#include "core/base/memory.h"
#include "core/io/input.h"

TW_FFI_BEGIN
/* Decompresses an input that starts as gzip does. */
tw_input *tw_input_gunzip(tw_input *inner, tw_error *error);
/* Gives UTF-8 with no byte-order mark. A mark outranks `encoding`. With neither, the bytes pass unchecked. */
tw_input *tw_input_decode(tw_input *inner, const char *encoding, tw_error *error);
/* Ends before the last `lines` lines that are not blank. */
tw_input *tw_input_drop_last(tw_input *inner, uint64_t lines, tw_error *error);
TW_FFI_END

enum { TW_LAYER_CHUNK = 64 * 1024 }; /* what is made of one stays in the cache until it is read */

/* The first member of a layer's state. */
typedef struct tw_layer tw_layer;
struct tw_layer {
  tw_input *inner;
  /* Sets `ready`, which may be empty and must last until the next call, and sets `ended` with the last bytes. */
  bool (*make)(tw_layer *layer, tw_error *error);
  void (*release)(tw_layer *layer); /* may be NULL */
  tw_text ready;
  bool ended;
};

/* An input whose state is `size` bytes that begin with `start` and are otherwise zero. */
tw_input *tw_layer_new(tw_layer start, size_t size, void **state, tw_error *error);

#endif
