/* The parts of a zip archive, each as a stream. libzip finds a part, and ISA-L inflates it at twice zlib's pace.
 * An archive reads one part at a time, and belongs to the arena that it was opened in. */
#ifndef TW_EXCEL_ARCHIVE_H
#define TW_EXCEL_ARCHIVE_H

#include "core/base/arena.h"
#include "core/base/error.h"

typedef struct tw_archive tw_archive;

tw_archive *tw_archive_open(tw_arena *arena, int file, tw_error *error);
/* Names are matched without regard to case. */
bool tw_archive_has(tw_archive *archive, const char *name);
/* Goes to the start of a part, unless it is larger than `most_bytes` or expands beyond reason. */
bool tw_archive_start(tw_archive *archive, const char *name, uint64_t most_bytes, tw_error *error);
/* Gives `*size` bytes, or fewer at the part's end, where it checks the sum. */
bool tw_archive_read(tw_archive *archive, char *bytes, size_t *size, tw_error *error);
/* How much of the part has been read. */
double tw_archive_fraction(const tw_archive *archive);

#define TW_DAMAGED "the workbook is damaged: "

#endif
