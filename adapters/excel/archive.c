#include "adapters/excel/archive.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <stdio.h>
#include <unistd.h>
#include <zip.h>

enum {
  MOST_EXPANSION = 500,     /* sheets expand about tenfold, and deflate can reach a thousandfold */
  HARMLESS_SIZE = 64 << 20, /* a part this small may expand as it likes */
};

struct tw_archive {
  zip_t *zip;
  zip_file_t *part;
  zip_stat_t stated;
  uint64_t given;
  uint32_t sum;
  struct inflate_state inflater;
  uint8_t packed[64 * 1024];
};

static void release(void *state) {
  tw_archive *self = state;
  if (self->part) zip_fclose(self->part);
  zip_discard(self->zip);
}

tw_archive *tw_archive_open(tw_arena *arena, int file, tw_error *error) {
  tw_archive *self = TW_NEW(arena, tw_archive);
  if (!self) return tw_fail_memory(error), NULL;
  int own = dup(file);
  if (own < 0) return tw_fail_system(error, "cannot open it"), NULL;
  self->zip = zip_fdopen(own, 0, NULL);
  if (!self->zip) {
    close(own);
    return tw_fail(error, TW_DAMAGED "its list of parts is unreadable, as when a file is cut short"), NULL;
  }
  return tw_arena_defer(arena, release, self) ? self : (tw_fail_memory(error), NULL);
}

static zip_int64_t locate(tw_archive *self, const char *name) {
  zip_int64_t index = zip_name_locate(self->zip, name, ZIP_FL_NOCASE);
  if (index >= 0) return index;
  char windows_name[256]; /* .NET once wrote its own separators */
  if (snprintf(windows_name, sizeof windows_name, "%s", name) >= (int)sizeof windows_name) return -1;
  for (char *slash = windows_name; (slash = strchr(slash, '/'));) *slash = '\\';
  return zip_name_locate(self->zip, windows_name, ZIP_FL_NOCASE);
}

bool tw_archive_has(tw_archive *archive, const char *name) { return locate(archive, name) >= 0; }

bool tw_archive_start(tw_archive *archive, const char *name, uint64_t most_bytes, tw_error *error) {
  if (archive->part) zip_fclose(archive->part);
  archive->part = NULL;
  zip_stat_t *stated = &archive->stated;
  zip_int64_t index = locate(archive, name);
  if (index < 0 || zip_stat_index(archive->zip, (zip_uint64_t)index, 0, stated))
    return tw_fail(error, TW_DAMAGED "its part %s is missing", name);
  if (stated->encryption_method != ZIP_EM_NONE)
    return tw_fail(error, "the workbook is encrypted; save a copy without a password");
  if (stated->size > most_bytes)
    return tw_fail(error, "its part %s expands to more than the limit of %d MB", name, (int)(most_bytes >> 20));
  if (stated->size > HARMLESS_SIZE && stated->size / MOST_EXPANSION > stated->comp_size)
    return tw_fail(error, "its part %s expands to more than the limit of %d times its size", name, MOST_EXPANSION);
  zip_flags_t flags = stated->comp_method == ZIP_CM_DEFLATE ? ZIP_FL_COMPRESSED : 0;
  archive->part = zip_fopen_index(archive->zip, (zip_uint64_t)index, flags);
  if (!archive->part) return tw_fail(error, TW_DAMAGED "%s: %s", name, zip_strerror(archive->zip));
  archive->given = archive->sum = 0;
  isal_inflate_init(&archive->inflater);
  return true;
}

/* Like zip_fread, it returns the size, or -1. */
static zip_int64_t inflate_into(tw_archive *self, char *bytes, size_t size) {
  struct inflate_state *inflater = &self->inflater;
  inflater->next_out = (uint8_t *)bytes;
  inflater->avail_out = (uint32_t)size;
  while (inflater->avail_out && inflater->block_state != ISAL_BLOCK_FINISH) {
    if (!inflater->avail_in) {
      zip_int64_t got = zip_fread(self->part, self->packed, sizeof self->packed);
      if (got < 0) return -1;
      inflater->next_in = self->packed;
      inflater->avail_in = (uint32_t)got;
    }
    uint32_t had = inflater->avail_in, room = inflater->avail_out;
    if (isal_inflate(inflater) < 0) return -1;
    if (!had && inflater->avail_out == room) break;
  }
  return (zip_int64_t)(size - inflater->avail_out);
}

bool tw_archive_read(tw_archive *archive, char *bytes, size_t *size, tw_error *error) {
  const zip_stat_t *stated = &archive->stated;
  zip_int64_t got = stated->comp_method == ZIP_CM_DEFLATE ? inflate_into(archive, bytes, *size)
                                                          : zip_fread(archive->part, bytes, *size);
  if (got < 0) return tw_fail(error, TW_DAMAGED "its part %s cannot be unpacked", stated->name);
  archive->given += (uint64_t)got;
  archive->sum = crc32_gzip_refl(archive->sum, (const uint8_t *)bytes, (uint64_t)got);
  if (archive->given > stated->size || ((size_t)got < *size && archive->sum != stated->crc))
    return tw_fail(error, TW_DAMAGED "its part %s does not match its size or checksum", stated->name);
  *size = (size_t)got;
  return true;
}

double tw_archive_fraction(const tw_archive *archive) {
  return archive->stated.size ? (double)archive->given / (double)archive->stated.size : 1;
}
