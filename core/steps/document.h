/* A sink that only counts its rows, and publishes with the run a text that Lua has made.
 *
 * Call order: tw_document_init; tw_document_write, once, from the node's `close`. */
#ifndef TW_DOCUMENT_H
#define TW_DOCUMENT_H

#include "core/engine/run.h"

TW_FFI_BEGIN
bool tw_document_init(tw_step *step, const char *path, tw_error *error);
bool tw_document_write(tw_step *step, const char *bytes, size_t size, tw_error *error);
TW_FFI_END

#endif
