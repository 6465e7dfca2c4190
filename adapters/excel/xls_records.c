#include "adapters/excel/xls_records.h"

#include <stdio.h>
#include <unicode/ustring.h>

#include "adapters/excel/xls_compound.h"

enum { RECORD_HEADER_SIZE = 4, CONTINUE = 0x3C };
enum { TEXT_WIDE = 1, TEXT_PHONETIC = 4, TEXT_RICH = 8 };

bool tw_biff_next(tw_biff *biff) {
  size_t start = biff->end + RECORD_HEADER_SIZE;
  if (start > biff->stream.size) return false;
  const char *header = biff->stream.bytes + biff->end;
  size_t end = start + tw_load16(header + 2);
  if (end > biff->stream.size) return false;
  biff->type = tw_load16(header);
  biff->at = start;
  biff->end = end;
  return true;
}

bool tw_biff_exhausted(tw_biff *biff) {
  while (biff->at == biff->end) {
    tw_biff next = *biff;
    if (!tw_biff_next(&next) || next.type != CONTINUE) return true;
    biff->at = next.at;
    biff->end = next.end;
  }
  return false;
}

/* Whether there is a byte to read. */
static bool demand(tw_biff *biff) {
  if (tw_biff_exhausted(biff)) biff->overrun = true;
  return !biff->overrun;
}

uint64_t tw_biff_take(tw_biff *biff, size_t size) {
  uint64_t number = 0;
  for (size_t i = 0; i < size && (biff->at < biff->end || demand(biff)); i++)
    number |= (uint64_t)(uint8_t)biff->stream.bytes[biff->at++] << 8 * i;
  return number;
}

void tw_biff_skip(tw_biff *biff, size_t size) {
  while (size && demand(biff)) {
    size_t part = TW_MIN(size, biff->end - biff->at);
    biff->at += part;
    size -= part;
  }
}

/* Characters take one byte or two, and each continuation says again which. */
static int32_t read_unicode(tw_biff *biff, size_t length, UChar *units) {
  if (!length && biff->at == biff->end) return 0; /* some writers give an empty text no flags */
  uint64_t flags = tw_biff_take(biff, 1);
  size_t trailer = flags & TEXT_RICH ? 4 * tw_biff_take(biff, 2) : 0;
  if (flags & TEXT_PHONETIC) trailer += tw_biff_take(biff, 4);
  size_t count = 0;
  while (count < length && !biff->overrun) {
    if (biff->at == biff->end)
      flags = tw_biff_take(biff, 1);
    else
      units[count++] = (UChar)tw_biff_take(biff, flags & TEXT_WIDE ? 2 : 1);
  }
  tw_biff_skip(biff, trailer);
  return (int32_t)count;
}

static bool open_converter(tw_biff_decoder *decoder, tw_error *error) {
  char name[32];
  switch (decoder->code_page) {
    case 0:
    case 1200: /* claims UTF-16, which these versions cannot hold */
    case 32769: strcpy(name, "windows-1252"); break;
    case 367: strcpy(name, "US-ASCII"); break;
    case 10000:
    case 32768: strcpy(name, "macintosh"); break;
    default: snprintf(name, sizeof name, "windows-%u", decoder->code_page);
  }
  UErrorCode status = U_ZERO_ERROR;
  decoder->converter = ucnv_open(name, &status);
  ucnv_setToUCallBack(decoder->converter, UCNV_TO_U_CALLBACK_STOP, NULL, NULL, NULL, &status);
  return U_SUCCESS(status) ||
         tw_fail(error, "the workbook's code page, %u, is not known; save it as .xlsx", decoder->code_page);
}

static bool read_legacy(tw_biff *biff, size_t length, tw_biff_decoder *decoder, UChar *units, int32_t *count,
                        tw_error *error) {
  if (!decoder->converter && !open_converter(decoder, error)) return false;
  char *raw = tw_buffer_reserve(&decoder->raw, length + 1);
  if (!raw) return tw_fail_memory(error);
  size_t size = 0;
  while (size < length && demand(biff)) raw[size++] = (char)tw_biff_take(biff, 1);
  UErrorCode status = U_ZERO_ERROR;
  *count = ucnv_toUChars(decoder->converter, units, (int32_t)length + 1, raw, (int32_t)size, &status);
  return U_SUCCESS(status) ||
         tw_fail(error, "a text is not valid in the workbook's code page, %u; save it as .xlsx", decoder->code_page);
}

bool tw_biff_text(tw_biff *biff, size_t length_size, tw_biff_decoder *decoder, tw_text *text, tw_error *error) {
  size_t length = tw_biff_take(biff, length_size), capacity = 3 * (length + 1);
  UChar *units = (UChar *)tw_buffer_reserve(&decoder->units, (length + 1) * sizeof(UChar));
  char *utf8 = tw_buffer_reserve(&decoder->utf8, capacity);
  if (!units || !utf8) return tw_fail_memory(error);
  int32_t count = 0, size = 0;
  if (decoder->unicode)
    count = read_unicode(biff, length, units);
  else if (!read_legacy(biff, length, decoder, units, &count, error))
    return false;
  if (biff->overrun) return tw_xls_damaged(error, "a text is cut short");
  /* Excel lets a cell hold half of a surrogate pair, and shows it as U+FFFD. */
  UErrorCode status = U_ZERO_ERROR;
  u_strToUTF8WithSub(utf8, (int32_t)capacity, &size, units, count, 0xFFFD, NULL, &status);
  *text = (tw_text){utf8, (size_t)size};
  return true;
}

void tw_biff_decoder_free(tw_biff_decoder *decoder) {
  ucnv_close(decoder->converter);
  tw_buffer_free(&decoder->raw);
  tw_buffer_free(&decoder->units);
  tw_buffer_free(&decoder->utf8);
}
