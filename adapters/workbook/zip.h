/* Writes a zip file whose entries may all be filled at the same time.
 *
 * An entry is deflated in chunks of a fixed size, several at once, so its bytes depend on nothing but its content. They
 * wait in a temporary file until the zip is written. Call order: tw_zip_add; for that entry, tw_zip_append or
 * tw_zip_room and tw_zip_advance, then tw_zip_end; tw_zip_write. Zero a zip and set `run`, which owns it. An entry
 * serves one thread at a time. */
#ifndef TW_WORKBOOK_ZIP_H
#define TW_WORKBOOK_ZIP_H

#include "core/engine/run.h"
#include "core/io/target.h"
#include "core/io/temp_file.h"

enum { TW_ZIP_CHUNK = 256 << 10, TW_ZIP_CHUNKS = 16 };

typedef struct tw_zip_entry tw_zip_entry;

typedef struct {
  tw_run *run;
  tw_temp_file spool;
  tw_zip_entry *first, *last;
} tw_zip;

tw_zip_entry *tw_zip_add(tw_zip *zip, const char *name, tw_error *error);
/* Where to put more content. Whatever starts before `limit` may be up to TW_ZIP_CHUNK bytes long. */
char *tw_zip_room(tw_zip_entry *entry, const char **limit, tw_error *error);
/* Says where the content now ends. */
void tw_zip_advance(tw_zip_entry *entry, const char *end);
bool tw_zip_append(tw_zip_entry *entry, tw_text content, tw_error *error);
/* `opening` goes before all the other content. */
bool tw_zip_end(tw_zip_entry *entry, tw_text opening, tw_error *error);
bool tw_zip_write(tw_zip *zip, tw_target *target, tw_error *error);

#endif
