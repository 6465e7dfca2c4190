#include "adapters/excel/xls_compound.h"

/* Places in the file's header. */
enum { SECTOR_SHIFT = 30, TABLE_COUNT = 44, DIRECTORY = 48, SMALL_TABLE = 60, INDEX = 68, OWN_INDEX = 76 };
enum { HEADER_SIZE = 512 };
/* Places in a directory entry. */
enum { NAME_SIZE = 64, KIND = 66, LEFT = 68, RIGHT = 72, CHILD = 76, START = 116, SIZE = 120, ENTRY_SIZE = 128 };
enum { KIND_STREAM = 2, SMALL_SECTOR_SIZE = 64, SMALL_STREAM_LIMIT = 4096 };

static const uint32_t FIRST_MARK = 0xFFFFFFFA; /* numbers from here on are not sectors */
static const char CUT_SHORT[] = "it is cut short";

bool tw_xls_damaged(tw_error *error, const char *how) {
  return tw_fail(error, "the workbook is damaged: %s; get a new copy, or repair it in Excel", how);
}

/* The first `size` bytes of a sector, or NULL if they are not in the file. */
static const char *sector_at(const tw_sectors *sectors, uint32_t sector, size_t size) {
  size_t start = sector * sectors->sector_size;
  return start + size <= sectors->bytes.size ? sectors->bytes.bytes + start : NULL;
}

static uint32_t sector_after(const tw_sectors *sectors, uint32_t sector) {
  return sector < sectors->table.size / 4 ? tw_load32(sectors->table.bytes + (size_t)sector * 4) : FIRST_MARK;
}

static bool read_chain(const tw_sectors *sectors, uint32_t sector, size_t size, tw_arena *arena, tw_text *chain,
                       tw_error *error) {
  if (size > sectors->bytes.size) return tw_xls_damaged(error, CUT_SHORT);
  char *bytes = tw_arena_take(arena, size);
  bool *seen = TW_NEW_ARRAY(arena, bool, sectors->bytes.size / sectors->sector_size + 1);
  if (!bytes || !seen) return tw_fail_memory(error);
  for (size_t done = 0; done < size; done += sectors->sector_size, sector = sector_after(sectors, sector)) {
    size_t part = TW_MIN(sectors->sector_size, size - done);
    const char *from = sector_at(sectors, sector, part);
    if (!from) return tw_xls_damaged(error, CUT_SHORT);
    if (seen[sector]) return tw_xls_damaged(error, "its sectors form a loop");
    seen[sector] = true;
    memcpy(bytes + done, from, part);
  }
  *chain = (tw_text){bytes, size};
  return true;
}

/* Reads a chain whose size is stated nowhere. Some writers leave the file's last sector short. */
static bool read_whole_chain(const tw_compound *compound, uint32_t first, tw_text *chain, tw_error *error) {
  const tw_sectors *sectors = &compound->large;
  size_t size = 0;
  for (uint32_t sector = first; sector < FIRST_MARK; sector = sector_after(sectors, sector)) {
    if (!sector_at(sectors, sector, 1)) return tw_xls_damaged(error, CUT_SHORT);
    size += TW_MIN(sectors->sector_size, sectors->bytes.size - sector * sectors->sector_size);
    if (size > sectors->bytes.size) return tw_xls_damaged(error, "its sectors form a loop");
  }
  return read_chain(sectors, first, size, compound->scratch, chain, error);
}

/* The table's own sectors are listed in an index, which begins in the header and goes on in a chain of its own. */
static bool read_table(tw_compound *compound, tw_error *error) {
  tw_sectors *sectors = &compound->large;
  const char *header = compound->header.bytes;
  size_t sector_size = sectors->sector_size, size = tw_load32(header + TABLE_COUNT) * sector_size;
  if (size > sectors->bytes.size) return tw_xls_damaged(error, CUT_SHORT);
  char *table = tw_arena_take(compound->scratch, size);
  if (!table) return tw_fail_memory(error);
  const char *index = header + OWN_INDEX, *index_end = header + HEADER_SIZE, *link = header + INDEX;
  for (size_t done = 0; done < size; done += sector_size, index += 4) {
    if (index == index_end) {
      index = sector_at(sectors, tw_load32(link), sector_size);
      if (!index) return tw_xls_damaged(error, CUT_SHORT);
      link = index_end = index + sector_size - 4;
    }
    const char *from = sector_at(sectors, tw_load32(index), sector_size);
    if (!from) return tw_xls_damaged(error, CUT_SHORT);
    memcpy(table + done, from, sector_size);
  }
  sectors->table = (tw_text){table, size};
  return true;
}

/* The root folder is a tree of entries. This keeps the root's entry and those, and drops all that lie deeper. */
static bool read_directory(tw_compound *compound, tw_error *error) {
  tw_text all = {0};
  if (!read_whole_chain(compound, tw_load32(compound->header.bytes + DIRECTORY), &all, error)) return false;
  size_t count = all.size / ENTRY_SIZE, size = ENTRY_SIZE;
  if (!count) return tw_xls_damaged(error, "it has no directory");
  char *kept = tw_arena_take(compound->scratch, all.size);
  bool *seen = TW_NEW_ARRAY(compound->scratch, bool, count);
  if (!kept || !seen) return tw_fail_memory(error);
  memcpy(kept, all.bytes, ENTRY_SIZE);
  seen[0] = true;
  for (size_t at = 0; at < size; at += ENTRY_SIZE) {
    for (size_t link = at ? LEFT : CHILD; link <= (at ? RIGHT : CHILD); link += 4) {
      size_t entry = tw_load32(kept + at + link);
      if (entry >= count || seen[entry]) continue;
      seen[entry] = true;
      memcpy(kept + size, all.bytes + entry * ENTRY_SIZE, ENTRY_SIZE);
      size += ENTRY_SIZE;
    }
  }
  compound->directory = (tw_text){kept, size};
  return true;
}

bool tw_compound_recognise(tw_text file) {
  return file.size >= 8 && memcmp(file.bytes, "\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1", 8) == 0;
}

bool tw_compound_open(tw_compound *compound, tw_text file, tw_arena *scratch, tw_error *error) {
  if (file.size < HEADER_SIZE) return tw_xls_damaged(error, CUT_SHORT);
  unsigned shift = tw_load16(file.bytes + SECTOR_SHIFT);
  if (shift != 9 && shift != 12) return tw_xls_damaged(error, "its header is not valid");
  size_t sector_size = (size_t)1 << shift;
  if (file.size < sector_size) return tw_xls_damaged(error, CUT_SHORT);
  *compound = (tw_compound){
      .large = {.bytes = {file.bytes + sector_size, file.size - sector_size}, .sector_size = sector_size},
      .header = {file.bytes, HEADER_SIZE},
      .scratch = scratch,
  };
  return read_table(compound, error) && read_directory(compound, error);
}

static bool is_named(const char *entry, const char *name) {
  size_t length = strlen(name);
  if (tw_load16(entry + NAME_SIZE) != 2 * (length + 1)) return false;
  for (size_t i = 0; i < length; i++)
    if ((tw_load16(entry + 2 * i) | 0x20) != (name[i] | 0x20)) return false;
  return true;
}

const char *tw_compound_find(const tw_compound *compound, const char *name) {
  for (size_t at = ENTRY_SIZE; at < compound->directory.size; at += ENTRY_SIZE) {
    const char *entry = compound->directory.bytes + at;
    if (entry[KIND] == KIND_STREAM && is_named(entry, name)) return entry;
  }
  return NULL;
}

bool tw_compound_read(const tw_compound *compound, const char *entry, tw_arena *arena, tw_text *stream,
                      tw_error *error) {
  uint32_t start = tw_load32(entry + START), size = tw_load32(entry + SIZE);
  if (size >= SMALL_STREAM_LIMIT) return read_chain(&compound->large, start, size, arena, stream, error);
  /* Small streams are packed into the root's own stream, and have a table of their own. */
  tw_sectors small = {.sector_size = SMALL_SECTOR_SIZE};
  return read_whole_chain(compound, tw_load32(compound->directory.bytes + START), &small.bytes, error) &&
         read_whole_chain(compound, tw_load32(compound->header.bytes + SMALL_TABLE), &small.table, error) &&
         read_chain(&small, start, size, arena, stream, error);
}
