/* CSV as lists of fields, for scripts: a file's records a batch at a time, and one record from text. */
#ifndef TW_CSV_RECORDS_H
#define TW_CSV_RECORDS_H

#include "adapters/csv/csv.h"

TW_FFI_BEGIN
typedef struct {
  const tw_text *fields;
  uint32_t field_count;
  double line; /* as Lua has it */
} tw_csv_record;

typedef struct tw_csv_records tw_csv_records;

/* The input is at the start of a record, and stays the caller's. NULL when memory runs out. */
tw_csv_records *tw_csv_records_new(tw_input *input, tw_csv_dialect dialect, uint64_t first_line);
void tw_csv_records_free(tw_csv_records *self);
/* Gives the next records that are not blank, which last until the next call, and returns how many: 0 at the end, and -1
 * on a failure, whose position is a plain line number. All the records before a faulty one are given first. */
int32_t tw_csv_records_next(tw_csv_records *self, const tw_csv_record **records, tw_error *error);

/* The fields of the one record in the text. The arena is rewound first, and then holds them. */
bool tw_csv_split(tw_arena *arena, const tw_csv_dialect *dialect, const char *bytes, size_t size, tw_csv_record *record,
                  tw_error *error);
TW_FFI_END

#endif
