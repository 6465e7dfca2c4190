#include "adapters/excel/xls.h"

#include <sys/stat.h>
#include <unistd.h>

#include "adapters/excel/xls_compound.h"

enum {
  FORMAT_2 = 0x1E, /* a number after a name is the version that brought the record */
  DATEMODE = 0x22,
  FILEPASS = 0x2F,
  CODEPAGE = 0x42,
  BOUNDSHEET = 0x85,
  XF_5 = 0xE0,
  SST = 0xFC,
  XF_3 = 0x243,
  FORMAT_4 = 0x41E,
  XF_4 = 0x443,
};
enum { HOLDS_WORKBOOK = 5, HOLDS_SHEET = 0x10 };

static bool fail_encrypted(tw_error *error) {
  return tw_fail(error, "the workbook is encrypted; open it in Excel, remove its password or protection, and save it");
}

static bool load_file(int file, tw_arena *arena, tw_text *whole, tw_error *error) {
  struct stat status;
  if (fstat(file, &status)) return tw_fail_system(error, "it cannot be read");
  if (status.st_size > INT32_MAX) return tw_fail(error, "it is larger than 2 GB, the limit for an .xls workbook");
  size_t size = (size_t)status.st_size, done = 0;
  char *bytes = tw_arena_take(arena, size);
  if (!bytes) return tw_fail_memory(error);
  while (done < size) {
    ssize_t got = pread(file, bytes + done, size - done, (off_t)done);
    if (got < 0) return tw_fail_system(error, "it cannot be read");
    if (got == 0) break;
    done += (size_t)got;
  }
  *whole = (tw_text){bytes, done};
  return true;
}

static bool load_stream(tw_xls *xls, int file, tw_arena *scratch, tw_error *error) {
  tw_text whole = {0};
  if (!load_file(file, scratch, &whole, error)) return false;
  if (!tw_compound_recognise(whole)) {
    xls->stream = (tw_text){tw_arena_copy(xls->arena, whole.bytes, whole.size), whole.size};
    return xls->stream.bytes || tw_fail_memory(error);
  }
  tw_compound compound;
  if (!tw_compound_open(&compound, whole, scratch, error)) return false;
  if (tw_compound_find(&compound, "EncryptedPackage")) return fail_encrypted(error);
  const char *entry = tw_compound_find(&compound, "Workbook");
  if (!entry) entry = tw_compound_find(&compound, "Book");
  if (!entry) return tw_fail(error, "it holds no workbook: it is another kind of Office document, or is damaged");
  return tw_compound_read(&compound, entry, xls->arena, &xls->stream, error);
}

bool tw_xls_keep_text(tw_xls *xls, tw_biff *biff, size_t length_size, tw_text *text, tw_error *error) {
  if (!tw_biff_text(biff, length_size, &xls->decoder, text, error)) return false;
  text->bytes = tw_arena_copy(xls->arena, text->bytes, text->size);
  return text->bytes || tw_fail_memory(error);
}

static bool add_sheet(tw_xls *xls, tw_excel_sheet sheet, uint32_t start, tw_error *error) {
  return (tw_buffer_append(&xls->sheets, &sheet, sizeof sheet) &&
          tw_buffer_append(&xls->sheet_starts, &start, sizeof start)) ||
         tw_fail_memory(error);
}

static bool read_sheet_name(tw_xls *xls, tw_biff *biff, tw_error *error) {
  uint32_t start = (uint32_t)tw_biff_take(biff, 4);
  bool is_hidden = tw_biff_take(biff, 1) & 3, is_worksheet = tw_biff_take(biff, 1) == 0;
  if (!is_worksheet) return true;
  tw_text name;
  return tw_xls_keep_text(xls, biff, 1, &name, error) &&
         add_sheet(xls, (tw_excel_sheet){name.bytes, is_hidden}, start, error);
}

/* Some writers overstate the count. A string that is truly missing is noticed by the cell that wants it. */
static bool read_strings(tw_xls *xls, tw_biff *biff, tw_error *error) {
  tw_biff_skip(biff, 4);
  for (uint64_t count = tw_biff_take(biff, 4); count && !tw_biff_exhausted(biff); count--) {
    tw_text text;
    if (!tw_xls_keep_text(xls, biff, 2, &text, error)) return false;
    if (!tw_buffer_append(&xls->strings, &text, sizeof text)) return tw_fail_memory(error);
  }
  return true;
}

/* Before BIFF5, formats are numbered in the order they come. */
static bool read_format(tw_xls *xls, tw_biff *biff, tw_error *error) {
  uint64_t stated = biff->type == FORMAT_4 ? tw_biff_take(biff, 2) : 0;
  uint16_t id = (uint16_t)(xls->version >= 5 && biff->type == FORMAT_4 ? stated : xls->format_count);
  xls->format_count++;
  tw_text code;
  if (!tw_biff_text(biff, xls->version == 8 ? 2 : 1, &xls->decoder, &code, error)) return false;
  if (code.size) xls->format_kinds[id] = (uint8_t)(tw_excel_kind_of_format(id, code) + 1);
  return true;
}

static bool read_style(tw_xls *xls, tw_biff *biff, tw_error *error) {
  size_t field_size = biff->type == XF_5 ? 2 : 1;
  tw_biff_skip(biff, field_size); /* the font */
  uint16_t format = (uint16_t)tw_biff_take(biff, field_size);
  return tw_buffer_append(&xls->styles, &format, sizeof format) || tw_fail_memory(error);
}

static bool read_shared_record(tw_xls *xls, tw_biff *biff, tw_error *error) {
  switch (biff->type) {
    case FILEPASS: return fail_encrypted(error);
    case CODEPAGE: xls->decoder.code_page = (unsigned)tw_biff_take(biff, 2); return true;
    case DATEMODE: xls->book.counts_from_1904 = tw_biff_take(biff, 2); return true;
    case BOUNDSHEET: return read_sheet_name(xls, biff, error);
    case SST: return read_strings(xls, biff, error);
    case FORMAT_2:
    case FORMAT_4: return read_format(xls, biff, error);
    case XF_3:
    case XF_4:
    case XF_5: return read_style(xls, biff, error);
    default: return true;
  }
}

static bool read_shared_records(tw_xls *xls, tw_error *error) {
  tw_biff biff = {.stream = xls->stream};
  if (!tw_biff_next(&biff) || !tw_biff_is_beginning(biff.type))
    return tw_xls_damaged(error, "it does not begin as a workbook does");
  uint64_t stated_version = tw_biff_take(&biff, 2), holds = tw_biff_take(&biff, 2);
  xls->version = biff.type != 0x809 ? 2 + (biff.type >> 9) : stated_version == 0x600 ? 8 : 5;
  xls->decoder.unicode = xls->version == 8;
  /* The oldest files, and those of simple exporters, are one sheet with the shared records among its cells. */
  if (holds == HOLDS_SHEET) {
    if (!add_sheet(xls, (tw_excel_sheet){.name = "Sheet1"}, 0, error)) return false;
  } else if (holds != HOLDS_WORKBOOK) {
    return tw_fail(error, "it is a chart, a macro sheet or an Excel 4 bundle of sheets; save it as .xlsx");
  }
  while (tw_biff_next(&biff)) {
    if (biff.type == TW_BIFF_EOF) return true;
    if (!read_shared_record(xls, &biff, error)) return false;
    if (biff.overrun) break;
  }
  return tw_xls_damaged(error, "it is cut short");
}

static void release(void *object) {
  tw_xls *xls = object;
  tw_biff_decoder_free(&xls->decoder);
  tw_buffer *buffers[] = {&xls->sheets, &xls->sheet_starts, &xls->strings, &xls->styles, &xls->cells, &xls->order};
  for (size_t i = 0; i < TW_COUNT(buffers); i++) tw_buffer_free(buffers[i]);
}

tw_workbook *tw_xls_open(tw_arena *arena, int file, tw_error *error) {
  tw_xls *xls = TW_NEW(arena, tw_xls);
  if (!xls || !tw_arena_defer(arena, release, xls)) {
    tw_fail_memory(error);
    return NULL;
  }
  xls->arena = arena;
  tw_arena scratch = {0};
  bool loaded = load_stream(xls, file, &scratch, error);
  tw_arena_free(&scratch);
  if (!loaded || !read_shared_records(xls, error)) return NULL;
  xls->book.format = &tw_xls_format;
  xls->book.sheets = (const tw_excel_sheet *)xls->sheets.bytes;
  xls->book.sheet_count = (uint32_t)(xls->sheets.size / sizeof(tw_excel_sheet));
  return &xls->book;
}
