#include "adapters/workbook/zip.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <zlib.h>

enum { FULL = TW_ZIP_CHUNK * TW_ZIP_CHUNKS, PACKED_ROOM = TW_ZIP_CHUNK + 1024, HEADER_ROOM = 256 };

/* One deflated chunk in the spool. */
typedef struct piece {
  struct piece *next;
  uint64_t offset;
  uint32_t size, packed_size, crc;
} piece;

struct tw_zip_entry {
  tw_zip *zip;
  tw_zip_entry *next;
  const char *name;
  tw_arena pieces, scratch;
  piece *first, **end;
  char *pending;
  size_t pending_size;
  uint64_t size, packed_size, offset;
  uint32_t crc;
};

/* An empty block that is marked as the last. */
static const tw_text END_OF_STREAM = {"\x03\x00", 2};

static void release(void *object) {
  tw_zip_entry *entry = object;
  tw_arena_free(&entry->pieces);
  tw_arena_free(&entry->scratch);
  if (entry == entry->zip->first) tw_temp_file_close(&entry->zip->spool);
}

tw_zip_entry *tw_zip_add(tw_zip *zip, const char *name, tw_error *error) {
  tw_zip_entry *entry = TW_NEW(&zip->run->arena, tw_zip_entry);
  if (entry) *entry = (tw_zip_entry){.zip = zip, .name = name, .end = &entry->first};
  if (!entry || !tw_arena_defer(&zip->run->arena, release, entry)) return tw_fail_memory(error), NULL;
  zip->spool.folder = zip->run->temp_folder;
  *(zip->last ? &zip->last->next : &zip->first) = entry;
  return zip->last = entry;
}

/* There is no Zip64, which not every spreadsheet reads. */
static bool check_size(uint64_t size, tw_error *error) {
  return size < UINT32_MAX || tw_fail(error, "a workbook holds at most 4 GB of data; use several files, or write_csv");
}

typedef struct {
  struct isal_zstream stream;
  uint8_t tables[ISAL_DEF_LVL1_DEFAULT], packed[PACKED_ROOM];
} deflater;

typedef struct {
  tw_temp_file *spool;
  const char *content;
  piece *pieces;
  deflater *deflaters; /* by worker or by chunk, whichever are fewer */
  bool by_worker;
} packing;

static bool pack_chunk(void *context, uint32_t chunk, uint32_t worker, tw_error *error) {
  const packing *job = context;
  piece *made = &job->pieces[chunk];
  deflater *own = &job->deflaters[job->by_worker ? worker : chunk];
  struct isal_zstream *stream = &own->stream;
  isal_deflate_stateless_init(stream);
  stream->level = 1;
  stream->level_buf = own->tables;
  stream->level_buf_size = sizeof own->tables;
  stream->flush = FULL_FLUSH;
  stream->next_in = (uint8_t *)job->content + (size_t)chunk * TW_ZIP_CHUNK;
  stream->avail_in = made->size;
  stream->next_out = own->packed;
  stream->avail_out = sizeof own->packed;
  made->crc = crc32_gzip_refl(0, stream->next_in, made->size);
  if (isal_deflate_stateless(stream) != COMP_OK) return tw_fail(error, "cannot compress the workbook");
  made->packed_size = stream->total_out;
  return tw_temp_file_append(job->spool, own->packed, made->packed_size, &made->offset, error);
}

/* Deflates `content`, and links its pieces in at `place`. */
static bool pack(tw_zip_entry *entry, tw_text content, piece **place, tw_error *error) {
  if (!content.size) return true;
  const tw_run *run = entry->zip->run;
  uint32_t count = (uint32_t)((content.size + TW_ZIP_CHUNK - 1) / TW_ZIP_CHUNK);
  tw_arena_mark mark = tw_arena_here(&entry->scratch);
  packing job = {&entry->zip->spool, content.bytes, TW_NEW_ARRAY(&entry->pieces, piece, count),
                 TW_TAKE_ARRAY(&entry->scratch, deflater, TW_MIN(count, run->threads)), run->threads < count};
  if (!job.pieces || !job.deflaters) return tw_fail_memory(error);
  for (uint32_t i = 0; i < count; i++) {
    job.pieces[i].size = (uint32_t)TW_MIN(content.size - (size_t)i * TW_ZIP_CHUNK, TW_ZIP_CHUNK);
    job.pieces[i].next = i + 1 < count ? &job.pieces[i + 1] : *place;
  }
  *place = job.pieces;
  if (place == entry->end) entry->end = &job.pieces[count - 1].next;
  entry->size += content.size;
  bool packed = check_size(entry->size, error) && tw_run_tasks(run, count, pack_chunk, &job, error);
  tw_arena_rewind(&entry->scratch, mark);
  return packed;
}

char *tw_zip_room(tw_zip_entry *entry, const char **limit, tw_error *error) {
  if (!entry->pending && !(entry->pending = tw_arena_take(&entry->scratch, FULL + TW_ZIP_CHUNK)))
    return tw_fail_memory(error), NULL;
  if (entry->pending_size >= FULL) {
    if (!pack(entry, (tw_text){entry->pending, FULL}, entry->end, error)) return NULL;
    entry->pending_size -= FULL;
    memcpy(entry->pending, entry->pending + FULL, entry->pending_size);
  }
  *limit = entry->pending + FULL;
  return entry->pending + entry->pending_size;
}

void tw_zip_advance(tw_zip_entry *entry, const char *end) { entry->pending_size = (size_t)(end - entry->pending); }

bool tw_zip_append(tw_zip_entry *entry, tw_text content, tw_error *error) {
  for (size_t done = 0; done < content.size; done += TW_ZIP_CHUNK) {
    const char *limit;
    char *out = tw_zip_room(entry, &limit, error);
    if (!out) return false;
    tw_zip_advance(entry, mempcpy(out, content.bytes + done, TW_MIN(content.size - done, TW_ZIP_CHUNK)));
  }
  return true;
}

bool tw_zip_end(tw_zip_entry *entry, tw_text opening, tw_error *error) {
  if (!pack(entry, (tw_text){entry->pending, entry->pending_size}, entry->end, error) ||
      !pack(entry, opening, &entry->first, error))
    return false;
  tw_arena_free(&entry->scratch);
  entry->packed_size = END_OF_STREAM.size;
  for (const piece *each = entry->first; each; each = each->next) {
    entry->crc = (uint32_t)crc32_combine(entry->crc, each->crc, each->size);
    entry->packed_size += each->packed_size;
  }
  return true;
}

static char *put(char *out, uint64_t number, size_t size) {
  for (size_t i = 0; i < size; i++) *out++ = (char)(number >> 8 * i);
  return out;
}

/* The header before an entry, or its line in the directory. Every entry is dated 1 January 1980. */
static tw_text header_of(const tw_zip_entry *entry, bool in_directory, char *room) {
  enum { VERSION = 20, DEFLATED = 8, FIRST_DATE = 1 << 5 | 1 };
  char *out = in_directory ? put(stpcpy(room, "PK\1\2"), VERSION, 2) : stpcpy(room, "PK\3\4");
  out = put(put(put(out, VERSION, 2), 0, 2), DEFLATED, 2);
  out = put(put(put(out, 0, 2), FIRST_DATE, 2), entry->crc, 4);
  out = put(put(out, entry->packed_size, 4), entry->size, 4);
  out = put(put(out, strlen(entry->name), 2), 0, 2);
  if (in_directory) out = put(put(put(out, 0, 6), 0, 4), entry->offset, 4); /* no comment, no attributes */
  return (tw_text){room, (size_t)(stpcpy(out, entry->name) - room)};
}

bool tw_zip_write(tw_zip *zip, tw_target *target, tw_error *error) {
  char room[HEADER_ROOM], *packed = tw_arena_take(&zip->run->arena, PACKED_ROOM);
  if (!packed) return tw_fail_memory(error);
  uint64_t size = 0, directory_size = 0, count = 0;
  for (tw_zip_entry *entry = zip->first; entry; entry = entry->next, count++) {
    tw_text header = header_of(entry, false, room);
    entry->offset = size;
    size += header.size + entry->packed_size;
    if (!check_size(size, error) || !tw_target_write(target, header, error)) return false;
    for (const piece *each = entry->first; each; each = each->next)
      if (!tw_temp_file_read(&zip->spool, each->offset, packed, each->packed_size, error) ||
          !tw_target_write(target, (tw_text){packed, each->packed_size}, error))
        return false;
    if (!tw_target_write(target, END_OF_STREAM, error)) return false;
  }
  for (const tw_zip_entry *entry = zip->first; entry; entry = entry->next) {
    tw_text header = header_of(entry, true, room);
    directory_size += header.size;
    if (!tw_target_write(target, header, error)) return false;
  }
  char *out = put(put(put(stpcpy(room, "PK\5\6"), 0, 4), count, 2), count, 2);
  out = put(put(put(out, directory_size, 4), size, 4), 0, 2);
  return tw_target_write(target, (tw_text){room, (size_t)(out - room)}, error);
}
