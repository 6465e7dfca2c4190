/* An unnamed file for spilled rows. It vanishes when it is closed, however the process ends. Zero it and set `folder`;
 * it opens at the first append. Any number of threads may append and read. */
#ifndef TW_TEMP_FILE_H
#define TW_TEMP_FILE_H

#include <stdatomic.h>

#include "core/base/error.h"

typedef struct {
  const char *folder;
  atomic_int descriptor; /* 0 until it is open */
  _Atomic uint64_t size;
} tw_temp_file;

/* Says in `offset` where the bytes went. */
bool tw_temp_file_append(tw_temp_file *file, const void *bytes, size_t size, uint64_t *offset, tw_error *error);
bool tw_temp_file_read(const tw_temp_file *file, uint64_t offset, void *bytes, size_t size, tw_error *error);
void tw_temp_file_close(tw_temp_file *file);

#endif
