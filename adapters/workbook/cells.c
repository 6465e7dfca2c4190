#include "adapters/workbook/cells.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>

#include "core/value/calendar.h"
#include "core/value/double.h"
#include "core/value/scalar.h"

enum {
  EXACT_DIGITS = 15,
  SERIAL_OF_1970 = 25569,
  FIRST_SERIAL = 61, /* 1 March 1900. Excel has a 29 February before it, so spreadsheets disagree on earlier days */
  TICKS_PER_MILLISECOND = 10000,
};

size_t tw_cell_length(tw_text text) {
  size_t length = 0;
  for (size_t i = 0; i < text.size; i++) length += ((text.bytes[i] & 0xC0) != 0x80) + ((uint8_t)text.bytes[i] >= 0xF0);
  return length;
}

char *tw_cell_put_count(char *out, uint32_t count) {
  char *end = out + 1;
  for (uint32_t rest = count; rest >= 10; rest /= 10) end++;
  for (char *digit = end; digit > out; count /= 10) *--digit = (char)('0' + count % 10);
  return end;
}

/* The character at `at`, if XML cannot hold it; otherwise -1. */
static int forbidden(const uint8_t *at) {
  if (*at < ' ') return *at == '\t' || *at == '\n' || *at == '\r' ? -1 : *at;
  return at[0] == 0xEF && at[1] == 0xBF && at[2] >= 0xBE ? 0xFFFE + (at[2] & 1) : -1;
}

/* Whether the underscore at `at` would be read as the start of an escape such as _x0041_. */
static bool looks_escaped(const uint8_t *at, const uint8_t *end) {
  return end - at >= 7 && at[1] == 'x' && isxdigit(at[2]) && isxdigit(at[3]) && isxdigit(at[4]) && isxdigit(at[5]) &&
         (at[6] == '_' || forbidden(at + 6) >= 0);
}

static char *put_escaped(char *out, tw_text text) {
  static const bool needs_care[256] = {
      [0 ... 31] = true, ['&'] = true, ['<'] = true, ['>'] = true, ['_'] = true, [0xEF] = true};
  for (const uint8_t *at = (const uint8_t *)text.bytes, *end = at + text.size; at < end; at++) {
    if (TW_LIKELY(!needs_care[*at])) {
      *out++ = (char)*at;
      continue;
    }
    const char *entity = *at == '&'    ? "&amp;"
                         : *at == '<'  ? "&lt;"
                         : *at == '>'  ? "&gt;"
                         : *at == '\r' ? "&#13;"
                                       : NULL;
    int code = *at == '_' && looks_escaped(at, end) ? '_' : forbidden(at);
    if (entity) {
      out = stpcpy(out, entity);
    } else if (code >= 0) {
      out += snprintf(out, sizeof "_x0000_", "_x%04X_", (uint16_t)code);
      if (code > 0xFF) at += 2;
    } else {
      *out++ = (char)*at;
    }
  }
  return out;
}

static char *put_style(char *out, uint32_t style) { return tw_cell_put_count(TW_PUT(out, "\" s=\""), style); }

char *tw_cell_put_text(char *out, uint32_t style, tw_text text) {
  out = put_style(out, style);
  out = TW_PUT(out, "\" t=\"inlineStr\"><is><t");
  if (text.size && ((uint8_t)text.bytes[0] <= ' ' || (uint8_t)text.bytes[text.size - 1] <= ' '))
    out = TW_PUT(out, " xml:space=\"preserve\"");
  *out++ = '>';
  out = put_escaped(out, text);
  return TW_PUT(out, "</t></is></c>");
}

static char *put_number(char *out, uint32_t style, tw_text digits) {
  out = put_style(out, style);
  out = tw_copy_loosely(TW_PUT(out, "\"><v>"), digits.bytes, digits.size);
  return TW_PUT(out, "</v></c>");
}

/* Zeros that end a whole number count, so that ids of one length are all of one kind. */
static bool has_few_digits(tw_text number) {
  if (number.size <= EXACT_DIGITS) return true;
  const char *first = number.bytes, *end = first + number.size, *point = memchr(first, '.', number.size);
  while (point && end[-1] == '0') end--;
  while (first < end && (*first < '1' || *first > '9')) first++;
  return end - first - (point && point >= first) <= EXACT_DIGITS;
}

/* NULL if no serial number stands for this moment. A format is taken as leave to drop what Excel has no place for. */
static char *put_moment(char *out, const tw_worksheet_column *column, tw_moment moment) {
  int64_t serial = moment.has_date ? moment.days + SERIAL_OF_1970 : 0, finer = moment.ticks % TICKS_PER_MILLISECOND;
  if ((moment.has_date && serial < FIRST_SERIAL) || ((moment.has_offset || finer) && !column->has_format)) return NULL;
  char digits[TW_DOUBLE_ROOM];
  char *end = moment.ticks
                  ? tw_double_to_digits(digits, (double)serial + (double)(moment.ticks - finer) / TW_TICKS_PER_DAY)
                  : tw_cell_put_count(digits, (uint32_t)serial);
  uint32_t style = moment.ticks % TW_TICKS_PER_SECOND ? column->fraction_style : column->style;
  return put_number(out, style, (tw_text){digits, (size_t)(end - digits)});
}

char *tw_cell_put(char *out, const tw_worksheet_column *column, tw_type type, const tw_vector *values, uint32_t row,
                  tw_text written) {
  if (type.kind == TW_BOOL)
    return values->integers[row] ? TW_PUT(out, "\" t=\"b\"><v>1</v></c>") : TW_PUT(out, "\" t=\"b\"><v>0</v></c>");
  if (tw_is_number(type)) {
    bool fits = type.kind == TW_DOUBLE ? fpclassify(values->doubles[row]) != FP_SUBNORMAL : has_few_digits(written);
    if (fits) return put_number(out, column->style, written);
  } else if (tw_is_moment(type)) {
    tw_scalar value = tw_scalar_at(type, values, row);
    char *end = put_moment(out, column, tw_moment_of(type, &value));
    if (end) return end;
  }
  return tw_cell_put_text(out, TW_STYLE_TEXT, written);
}
