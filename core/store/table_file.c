/* The records are sorted by the hash of their key and written out once. A directory in memory says where each range of
 * hashes starts, so a search costs one read. The rows that search therefore stream by just as they do when the table
 * is in memory, and nothing else in a run can tell the difference: not the order of its rejects, nor its first error.
 *
 *   in the sorter   u32 size, u32 size of the key, the hash and the key, the position and values, u64 ordinal
 *   in the file     u64 number of the key, the record */
#include "core/store/table_file.h"

#include "core/base/hash.h"
#include "core/base/memory.h"
#include "core/io/temp_file.h"
#include "core/store/sorter.h"

enum {
  HASH_SIZE = 8,
  ORDINAL_SIZE = 8,
  PREAMBLE = TW_TABLE_GAP + TW_RECORD_HEADER,
  WINDOW_SIZE = 16 << 10,
  WRITE_SIZE = 256 << 10,
  DIRECTORY_SHARE = 8, /* it takes at most an eighth of the budget */
};

struct tw_table_file {
  const tw_run *run;
  tw_sorter *sorter;
  tw_arena scratch;
  uint64_t count;
  tw_temp_file file;
  uint64_t *starts; /* by bucket, and then the end of the last */
  unsigned bucket_bits;
  uint8_t *marks; /* a bit for each key */
  tw_buffer repeat, original;
};

tw_table_file *tw_table_file_new(const tw_run *run) {
  tw_table_file *file = tw_alloc_zeroed(sizeof *file);
  if (!file) return NULL;
  file->run = run;
  file->file.folder = run->temp_folder;
  if ((file->sorter = tw_sorter_new(run))) return file;
  tw_free(file);
  return NULL;
}

bool tw_table_file_add(tw_table_file *file, const tw_records *packed, tw_error *error) {
  tw_arena_rewind(&file->scratch, (tw_arena_mark){0});
  size_t growth = HASH_SIZE + ORDINAL_SIZE;
  tw_records sortable = {.size = packed->size + packed->count * (growth - TW_TABLE_GAP), .count = packed->count};
  char *out = sortable.bytes = tw_arena_take(&file->scratch, sortable.size);
  if (!out) return tw_fail_memory(error);
  const char *record = packed->bytes + TW_TABLE_GAP;
  for (uint32_t i = 0; i < packed->count; i++, record = tw_table_record_after(record)) {
    tw_text key = tw_record_key(record);
    tw_store32(out, (uint32_t)(tw_record_size(record) + growth));
    tw_store32(out + 4, (uint32_t)(key.size + HASH_SIZE));
    tw_store64(out + TW_RECORD_HEADER, __builtin_bswap64(tw_hash(key)));
    out = mempcpy(out + TW_RECORD_HEADER + HASH_SIZE, key.bytes, tw_record_size(record) - TW_RECORD_HEADER);
    tw_store64(out, file->count++);
    out += ORDINAL_SIZE;
  }
  return tw_sorter_add(file->sorter, &sortable, error);
}

static uint64_t bucket_of(const tw_table_file *file, uint64_t hash) { return hash >> (64 - file->bucket_bits); }

typedef struct {
  tw_table_file *file;
  tw_repeats repeats;
  tw_buffer unwritten; /* it always ends with the latest record, which starts at `latest` */
  size_t latest;
  uint64_t key_count, next_bucket, first_repeat;
} writer;

/* Appends a record from the sorter, in the form that it has in the file. */
static bool restore(tw_buffer *buffer, const char *sorted, uint64_t key_number) {
  size_t size = tw_record_size(sorted) - HASH_SIZE - ORDINAL_SIZE;
  char *out = tw_buffer_reserve(buffer, TW_TABLE_GAP + size);
  if (!out) return false;
  tw_store64(out, key_number);
  tw_store32(out + TW_TABLE_GAP, (uint32_t)size);
  tw_store32(out + TW_TABLE_GAP + 4, (uint32_t)(tw_record_key(sorted).size - HASH_SIZE));
  memcpy(out + PREAMBLE, sorted + TW_RECORD_HEADER + HASH_SIZE, size - TW_RECORD_HEADER);
  buffer->size += TW_TABLE_GAP + size;
  return true;
}

static bool note_repeat(writer *self, const char *sorted) {
  tw_table_file *file = self->file;
  uint64_t ordinal = tw_load64(sorted + tw_record_size(sorted) - ORDINAL_SIZE);
  if (ordinal > self->first_repeat) return true;
  self->first_repeat = ordinal;
  file->repeat.size = file->original.size = 0;
  return restore(&file->repeat, sorted, 0) &&
         tw_buffer_append(&file->original, self->unwritten.bytes + self->latest, self->unwritten.size - self->latest);
}

static bool flush(writer *self, tw_error *error) {
  uint64_t offset;
  size_t size = self->unwritten.size;
  self->unwritten.size = 0;
  return tw_temp_file_append(&self->file->file, self->unwritten.bytes, size, &offset, error);
}

static void start_buckets(writer *self, uint64_t last) {
  uint64_t offset = self->file->file.size + self->unwritten.size;
  while (self->next_bucket <= last) self->file->starts[self->next_bucket++] = offset;
}

static bool write_record(writer *self, const char *sorted, tw_error *error) {
  tw_text hashed = tw_record_key(sorted), key = {hashed.bytes + HASH_SIZE, hashed.size - HASH_SIZE};
  bool is_new =
      !self->key_count || !tw_same_key(key, tw_record_key(self->unwritten.bytes + self->latest + TW_TABLE_GAP));
  if (!is_new && self->repeats == TW_REPEATS_FIRST) return true;
  if (!is_new && self->repeats == TW_REPEATS_FAIL) return note_repeat(self, sorted) || tw_fail_memory(error);
  if (!is_new && self->repeats == TW_REPEATS_LAST) self->unwritten.size = self->latest;
  if (self->unwritten.size >= WRITE_SIZE && !flush(self, error)) return false;
  start_buckets(self, bucket_of(self->file, __builtin_bswap64(tw_load64(hashed.bytes))));
  self->key_count += is_new;
  self->latest = self->unwritten.size;
  return restore(&self->unwritten, sorted, self->key_count - 1) || tw_fail_memory(error);
}

static bool write_records(writer *self, tw_error *error) {
  tw_table_file *file = self->file;
  for (;;) {
    tw_arena_rewind(&file->scratch, (tw_arena_mark){0});
    tw_sorter_piece piece;
    if (!tw_sorter_claim(file->sorter, &file->scratch, &piece, error)) return false;
    if (!piece.count) break;
    const char **records = tw_sorter_order(&file->scratch, piece);
    if (!records) return tw_fail_memory(error);
    for (uint32_t i = 0; i < piece.count; i++)
      if (!write_record(self, records[i], error)) return false;
  }
  start_buckets(self, UINT64_C(1) << file->bucket_bits);
  return flush(self, error);
}

bool tw_table_file_index(tw_table_file *file, tw_repeats repeats, tw_repeat *repeat, tw_error *error) {
  if (!tw_sorter_finish(file->sorter, error)) return false;
  uint64_t most_buckets = TW_MIN(2 * file->count, file->run->memory / DIRECTORY_SHARE / sizeof *file->starts);
  for (file->bucket_bits = 1; UINT64_C(2) << file->bucket_bits <= most_buckets;) file->bucket_bits++;
  file->starts = tw_alloc(sizeof *file->starts * ((UINT64_C(1) << file->bucket_bits) + 1));
  if (!file->starts) return tw_fail_memory(error);
  writer self = {.file = file, .repeats = repeats, .first_repeat = UINT64_MAX};
  bool written = write_records(&self, error);
  tw_buffer_free(&self.unwritten);
  tw_arena_free(&file->scratch);
  tw_sorter_free(file->sorter);
  file->sorter = NULL;
  if (file->repeat.size) *repeat = (tw_repeat){file->repeat.bytes + TW_TABLE_GAP, file->original.bytes + TW_TABLE_GAP};
  return written && ((file->marks = tw_alloc_zeroed(self.key_count / 8 + 1)) || tw_fail_memory(error));
}

void tw_table_file_free(tw_table_file *file) {
  if (!file) return;
  tw_sorter_free(file->sorter);
  tw_arena_free(&file->scratch);
  tw_temp_file_close(&file->file);
  tw_free(file->starts);
  tw_free(file->marks);
  tw_buffer_free(&file->repeat);
  tw_buffer_free(&file->original);
  tw_free(file);
}

bool tw_file_cursor_init(tw_file_cursor *cursor, tw_arena *arena) {
  *cursor = (tw_file_cursor){.window = tw_arena_take(arena, WINDOW_SIZE)};
  return cursor->window;
}

void tw_file_cursor_seek(tw_file_cursor *cursor, const tw_table_file *file, tw_text key) {
  const uint64_t *start = &file->starts[bucket_of(file, tw_hash(key))];
  cursor->key = key;
  cursor->at = start[0];
  cursor->end = start[1];
  cursor->has_found = false;
}

/* The next `size` bytes: in the window if they fit there, and else in the arena. NULL on failure. */
static const char *peek(tw_file_cursor *cursor, const tw_table_file *file, size_t size, tw_arena *arena,
                        tw_error *error) {
  if (cursor->at >= cursor->window_start && cursor->at + size <= cursor->window_end)
    return cursor->window + (cursor->at - cursor->window_start);
  char *bytes = size > WINDOW_SIZE ? tw_arena_take(arena, size) : cursor->window;
  if (bytes == cursor->window) {
    size = TW_MIN(cursor->end - cursor->at, WINDOW_SIZE);
    cursor->window_start = cursor->at;
    cursor->window_end = cursor->at + size;
  }
  if (!bytes) tw_fail_memory(error);
  return bytes && tw_temp_file_read(&file->file, cursor->at, bytes, size, error) ? bytes : NULL;
}

bool tw_file_cursor_next(tw_file_cursor *cursor, const tw_table_file *file, tw_arena *arena, const char **record,
                         tw_error *error) {
  for (*record = NULL; cursor->at < cursor->end;) {
    tw_arena_mark mark = tw_arena_here(arena);
    const char *bytes = peek(cursor, file, PREAMBLE, arena, error);
    if (!bytes) return false;
    size_t size = TW_TABLE_GAP + tw_record_size(bytes + TW_TABLE_GAP);
    if (!(bytes = peek(cursor, file, size, arena, error))) return false;
    cursor->at += size;
    if (tw_same_key(tw_record_key(bytes + TW_TABLE_GAP), cursor->key)) {
      if (size <= WINDOW_SIZE && !(bytes = tw_arena_copy(arena, bytes, size))) return tw_fail_memory(error);
      *record = bytes + TW_TABLE_GAP;
      return cursor->has_found = true;
    }
    if (size > WINDOW_SIZE) tw_arena_rewind(arena, mark);
    if (cursor->has_found) cursor->at = cursor->end;
  }
  return true;
}

uint8_t *tw_table_file_mark(const tw_table_file *file, const char *record, uint8_t *bit) {
  uint64_t key_number = tw_load64(record - TW_TABLE_GAP);
  *bit = (uint8_t)(1 << key_number % 8);
  return &file->marks[key_number / 8];
}
