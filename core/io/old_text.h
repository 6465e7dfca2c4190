/* What must be known of a text file before more is added to it. */
#ifndef TW_OLD_TEXT_H
#define TW_OLD_TEXT_H

#include "core/io/target.h"

typedef struct {
  const char *marked_encoding; /* NULL if it has no byte-order mark */
  tw_text opening;             /* in UTF-8; empty if the file holds no text */
  bool ends_in_line_end;
} tw_old_text;

/* Reads the whole file, and fails unless it is compressed and encoded as the new bytes would be. */
bool tw_old_text_read(tw_arena *arena, const tw_target_options *options, tw_old_text *old, tw_error *error);

#endif
