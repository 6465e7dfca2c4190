/* Walks the records of a workbook stream (BIFF), and reads their fields and text.
 *
 * A long record goes on in CONTINUE records, which the reading functions cross by themselves. Reading past a record's
 * end gives zeros and sets `overrun`, so a caller takes all the fields that it wants and then checks once. */
#ifndef TW_XLS_RECORDS_H
#define TW_XLS_RECORDS_H

#include <unicode/ucnv.h>

#include "core/base/error.h"
#include "core/base/memory.h"

/* Set `stream` to begin. A copy is a bookmark. */
typedef struct {
  tw_text stream;
  size_t at, end; /* the unread part of the current record */
  uint16_t type;
  bool overrun;
} tw_biff;

/* Moves to the next record. False if the stream has no further whole one. */
bool tw_biff_next(tw_biff *biff);
/* A little-endian number of up to 8 bytes. */
uint64_t tw_biff_take(tw_biff *biff, size_t size);
void tw_biff_skip(tw_biff *biff, size_t size);
/* Whether the record, with its continuations, has been read to its end. */
bool tw_biff_exhausted(tw_biff *biff);

/* Turns the text in records into UTF-8. Zero it to begin. */
typedef struct {
  bool unicode;       /* BIFF8; before it, text is in the code page */
  unsigned code_page; /* as the CODEPAGE record gives it */
  UConverter *converter;
  tw_buffer raw, units, utf8;
} tw_biff_decoder;

/* Reads a text whose length comes first, in `length_size` bytes. It lasts until the next call. */
bool tw_biff_text(tw_biff *biff, size_t length_size, tw_biff_decoder *decoder, tw_text *text, tw_error *error);
void tw_biff_decoder_free(tw_biff_decoder *decoder);

#endif
