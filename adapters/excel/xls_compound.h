/* Compound files: the small file system in which an .xls workbook, or an encrypted .xlsx, is stored. Only the streams
 * in the root folder are seen, so a workbook embedded in another document is never taken for the document.
 *
 * Nothing in the file is trusted: each sector must lie within it, and no chain may be longer than it. */
#ifndef TW_XLS_COMPOUND_H
#define TW_XLS_COMPOUND_H

#include "core/base/arena.h"
#include "core/base/error.h"

/* Sectors of one size, and the table that says which follows which. */
typedef struct {
  tw_text bytes, table;
  size_t sector_size;
} tw_sectors;

typedef struct {
  tw_sectors large;
  tw_text header, directory;
  tw_arena *scratch;
} tw_compound;

static inline uint16_t tw_load16(const char *from) { return (uint16_t)((uint8_t)from[0] | (uint8_t)from[1] << 8); }

/* Says that the workbook is damaged, and how. Returns false. */
bool tw_xls_damaged(tw_error *error, const char *how);

bool tw_compound_recognise(tw_text file);
/* The file's bytes and `scratch` must outlive `compound`. */
bool tw_compound_open(tw_compound *compound, tw_text file, tw_arena *scratch, tw_error *error);
/* The directory entry of the stream with this name, in any case; NULL if there is none. */
const char *tw_compound_find(const tw_compound *compound, const char *name);
/* Copies a stream into `arena`, in one piece. */
bool tw_compound_read(const tw_compound *compound, const char *entry, tw_arena *arena, tw_text *stream,
                      tw_error *error);

#endif
