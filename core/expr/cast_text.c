/* Casts from and to text. The engine's parsers and printers do the work; where SSIS reads more or writes otherwise, the
 * text is touched up before or after them. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <unicode/ucnv.h>

#include "core/expr/cast.h"
#include "core/expr/text.h"
#include "core/value/convert.h"

/* The parsers read blank text as NULL, as a file means it. A cast refuses it, as SSIS does. */
static bool run_conversion(const tw_kernel_call *call) {
  const tw_vector *input = &call->arguments[0].vector;
  if (!tw_convert(call->node->prepared, call->work, input, call->rows, call->result)) return false;
  if (!call->result->nulls || !call->node->can_fail) return true;
  TW_EACH_ROW (row, call->rows) {
    if (TW_UNLIKELY(call->result->nulls[row] && !tw_is_null(input, row)) &&
        !tw_kernel_fail(call, row, 0, "blank text cannot be cast; test for it with TRIM(x) == \"\""))
      return false;
  }
  return true;
}

static tw_node *convert(tw_compiler *compiler, tw_node *operand, tw_dt type, const char *pattern) {
  tw_node *node = tw_node_new(compiler, type, run_conversion, &operand, 1);
  if (!node) return NULL;
  tw_conversion_options options = {.from = tw_dt_held_as(operand->type), .to = tw_dt_held_as(type), .pattern = pattern};
  /* Dates are written one way everywhere. */
  if (!tw_is_moment(options.from) && !(options.locale = tw_locale_of_text(compiler, operand))) return NULL;
  const tw_conversion *conversion = tw_conversion_new(compiler->arena, &options, compiler->error);
  if (!conversion) return tw_mistake(compiler, "%s", compiler->error->reason);
  node->calling = TW_EAGER;
  node->prepared = conversion;
  node->can_fail = tw_conversion_can_fail(conversion);
  return tw_node_finish(compiler, node);
}

typedef struct {
  uint8_t scale;
  char mark;
} decimals;

static tw_node *touch_up(tw_compiler *compiler, tw_node *operand, tw_kernel *kernel, uint8_t scale) {
  const tw_locale *locale = operand ? tw_locale_of_text(compiler, operand) : NULL;
  if (!locale) return NULL;
  decimals kept = {scale, locale->decimal_mark};
  return tw_node_apply(compiler, tw_dt_plain(DT_WSTR), kernel, operand, NULL, &kept, sizeof kept);
}

/* Reading */

static const char digits_with_slack[2 + TW_SLACK] = "01";

static size_t skip(tw_text text, size_t at, char least, char most) {
  while (at < text.size && text.bytes[at] >= least && text.bytes[at] <= most) at++;
  return at;
}

static size_t skip_to_digits(tw_text text) {
  size_t at = skip(text, 0, ' ', ' ');
  return at + (at < text.size && (text.bytes[at] == '-' || text.bytes[at] == '+'));
}

static bool ends_at(tw_text text, size_t at) { return skip(text, at, ' ', ' ') == text.size; }

/* Where the last digits of the text start. */
static size_t find_last_digits(tw_text text, size_t *end) {
  size_t at = text.size;
  while (at && !isdigit((uint8_t)text.bytes[at - 1])) at--;
  for (*end = at; at && isdigit((uint8_t)text.bytes[at - 1]);) at--;
  return at;
}

/* Surplus decimals that cannot simply be left off, as before a currency sign, are made zeros in a copy. */
static bool cut_surplus_decimals(const tw_kernel_call *call) {
  decimals kept = *(const decimals *)call->node->prepared;
  TW_EACH_ROW (row, call->rows) {
    tw_text text = tw_text_at(call->arguments[0], row);
    size_t end, start = find_last_digits(text, &end), surplus = start + kept.scale;
    if (start && text.bytes[start - 1] == kept.mark && end > surplus) {
      if (end == text.size && (kept.scale || (start > 1 && isdigit((uint8_t)text.bytes[start - 2])))) {
        text.size = surplus;
      } else {
        char *copy = tw_arena_copy(call->work->arena, text.bytes, text.size);
        if (!copy) return false;
        memset(copy + surplus, '0', end - surplus);
        text.bytes = copy;
      }
    }
    call->result->texts[row] = text;
  }
  return true;
}

static bool integers_to_bits(const tw_kernel_call *call) {
  TW_EACH_ROW (row, call->rows) {
    tw_text text = tw_text_at(call->arguments[0], row);
    size_t start = skip_to_digits(text), end = skip(text, start, '0', '9');
    if (end > start && ends_at(text, end)) text = (tw_text){digits_with_slack + (skip(text, start, '0', '0') < end), 1};
    call->result->texts[row] = text;
  }
  return true;
}

/* A file may have a date such as 20240305, but SSIS's casts refuse it. */
static bool refuse_packed_dates(const tw_kernel_call *call) {
  TW_EACH_ROW (row, call->rows) {
    tw_text text = call->result->texts[row] = tw_text_at(call->arguments[0], row);
    size_t start = skip(text, 0, ' ', ' ');
    if (skip(text, start, '0', '9') == start + 8 && !tw_kernel_fail(call, row, 0, call->node->reason)) return false;
  }
  return true;
}

/* DT_FILETIME is written with a colon before its milliseconds. */
static bool point_before_milliseconds(const tw_kernel_call *call) {
  TW_EACH_ROW (row, call->rows) {
    tw_text text = tw_text_at(call->arguments[0], row);
    size_t end, start = find_last_digits(text, &end);
    if (start && end == start + 3 && text.bytes[start - 1] == ':') {
      char *copy = tw_arena_copy(call->work->arena, text.bytes, text.size);
      if (!copy) return false;
      copy[start - 1] = '.';
      text.bytes = copy;
    }
    call->result->texts[row] = text;
  }
  return true;
}

/* A constant such as "01/01/1999" or "13/05/2018" has one meaning, so it needs no locale: its year is put first. */
static tw_node *settle_day_and_month(tw_compiler *compiler, tw_node *operand) {
  bool has_order = tw_locale_or_invariant(compiler->scope->locale)->date_order != TW_ORDER_UNKNOWN;
  if (has_order || !operand->is_constant || operand->is_null) return operand;
  const char *text =
      tw_checked(compiler, tw_arena_copy(compiler->arena, operand->value.text.bytes, operand->value.text.size));
  if (!text) return NULL;
  char first[3], second[3], year[5];
  int used = 0;
  if (sscanf(text, " %2[0-9]%*1[-/.]%2[0-9]%*1[-/.]%4[0-9]%n", first, second, year, &used) != 3 || strlen(year) != 4)
    return operand;
  long a = strtol(first, NULL, 10), b = strtol(second, NULL, 10);
  if (!a || !b || (a > 12 && b > 12)) return operand;
  if (a != b && a <= 12 && b <= 12)
    return tw_mistake(compiler,
                      "\"%.40s\" could be %ld %s or %ld %s. Write the year first, as in \"%s-%02ld-%02ld\", or set a "
                      "locale such as en-GB or en-US",
                      text, a, tw_invariant_locale.months[b - 1], b, tw_invariant_locale.months[a - 1], year, b, a);
  text = tw_checked(
      compiler, tw_arena_format(compiler->arena, "%s-%02ld-%02ld%s", year, TW_MIN(a, b), TW_MAX(a, b), text + used));
  return text ? tw_node_text(compiler, tw_text_of(text)) : NULL;
}

tw_node *tw_read_text(tw_compiler *compiler, tw_node *operand, tw_dt type) {
  tw_type held = tw_dt_held_as(type);
  if (tw_dt_is(type, TW_DECIMALS)) operand = touch_up(compiler, operand, cut_surplus_decimals, type.scale);
  if (type.id == DT_BOOL) operand = touch_up(compiler, operand, integers_to_bits, 0);
  if (tw_dt_is(type, TW_DATES))
    operand =
        tw_node_apply(compiler, tw_dt_plain(DT_WSTR), refuse_packed_dates, settle_day_and_month(compiler, operand),
                      "a cast needs separators in a date; use PARSE_DATE(x, \"yyyyMMdd\")", NULL, 0);
  if (type.id == DT_FILETIME) operand = touch_up(compiler, operand, point_before_milliseconds, 0);
  if (type.id == DT_DBDATE) held.kind = TW_TIMESTAMP; /* the cast drops a time of day */
  return convert(compiler, operand, tw_dt_of_column(held), NULL);
}

/* Writing */

enum { WHOLE_TIMESTAMP = sizeof "2024-03-09 08:00:00" - 1, TIMESTAMP_WITH_NANOSECONDS = WHOLE_TIMESTAMP + 10 };

static bool pad_to_nanoseconds(const tw_kernel_call *call) {
  TW_EACH_ROW (row, call->rows) {
    tw_text text = tw_text_at(call->arguments[0], row);
    if (text.size > WHOLE_TIMESTAMP) {
      char *padded = tw_arena_take(call->work->arena, TIMESTAMP_WITH_NANOSECONDS);
      if (!padded) return false;
      memset(padded, '0', TIMESTAMP_WITH_NANOSECONDS);
      text = (tw_text){memcpy(padded, text.bytes, text.size), TIMESTAMP_WITH_NANOSECONDS};
    }
    call->result->texts[row] = text;
  }
  return true;
}

static bool capitals_in_braces(const tw_kernel_call *call) {
  char *end = tw_text_room(call, tw_total_size(call->arguments[0], call->rows) + 2 * (size_t)call->rows.count);
  if (!end) return false;
  TW_EACH_ROW (row, call->rows) {
    tw_text text = tw_text_at(call->arguments[0], row);
    call->result->texts[row] = (tw_text){end, text.size + 2};
    *end++ = '{';
    for (size_t i = 0; i < text.size; i++) *end++ = (char)toupper(text.bytes[i]);
    *end++ = '}';
  }
  return true;
}

tw_node *tw_write_text(tw_compiler *compiler, tw_node *operand) {
  tw_dt from = operand->type, text = tw_dt_plain(DT_WSTR);
  if (tw_dt_is(from, TW_TEXTS)) return operand;
  if (from.id == DT_FILETIME) return convert(compiler, operand, text, "yyyy-MM-dd HH:mm:ss:fff");
  if (from.id == DT_DBTIME2 || from.id == DT_DBTIMESTAMP2 || from.id == DT_DBTIMESTAMPOFFSET) {
    const char *pattern =
        tw_arena_format(compiler->arena, "%sHH:mm:ss%.*s%s", from.id == DT_DBTIME2 ? "" : "yyyy-MM-dd ",
                        from.scale ? from.scale + 1 : 0, ".fffffff", from.id == DT_DBTIMESTAMPOFFSET ? " zzz" : "");
    return pattern ? convert(compiler, operand, text, pattern) : tw_checked(compiler, NULL);
  }
  tw_node *written = convert(compiler, tw_as_written(compiler, operand), text, NULL);
  if (from.id == DT_DBTIMESTAMP) return touch_up(compiler, written, pad_to_nanoseconds, 0);
  return from.id == DT_GUID ? touch_up(compiler, written, capitals_in_braces, 0) : written;
}

/* Fitting */

static UConverter *open_code_page(uint32_t code_page) {
  enum { ISO_8859_BASE = 28590 };
  char name[24];
  if (code_page > ISO_8859_BASE && code_page <= ISO_8859_BASE + 15)
    snprintf(name, sizeof name, "iso-8859-%u", code_page - ISO_8859_BASE);
  else
    snprintf(name, sizeof name, "windows-%u", code_page);
  UErrorCode status = U_ZERO_ERROR;
  UConverter *converter = ucnv_open(name, &status);
  ucnv_setFromUCallBack(converter, UCNV_FROM_U_CALLBACK_STOP, NULL, NULL, NULL, &status);
  return converter;
}

bool tw_code_page_exists(uint32_t code_page) {
  UConverter *converter = open_code_page(code_page);
  ucnv_close(converter);
  return converter != NULL;
}

static bool fit_code_page(const tw_kernel_call *call) {
  tw_dt type = call->node->type;
  UConverter *converter = open_code_page(type.code_page);
  if (!converter) return false;
  bool fine = true;
  TW_EACH_ROW (row, call->rows) {
    tw_text text = call->result->texts[row] = tw_text_at(call->arguments[0], row);
    UErrorCode status = U_ZERO_ERROR;
    if (!tw_text_is_ascii(text))
      text.size = (size_t)ucnv_fromAlgorithmic(converter, UCNV_UTF8, NULL, 0, text.bytes, (int32_t)text.size, &status);
    if (U_FAILURE(status) && status != U_BUFFER_OVERFLOW_ERROR)
      fine &= tw_kernel_fail(call, row, 0,
                             "has a character that the code page lacks; cast to DT_WSTR, or to code page 65001");
    else if (type.length && text.size > type.length)
      fine &= tw_kernel_fail(call, row, 0, call->node->reason);
  }
  ucnv_close(converter);
  return fine;
}

static bool fit_length(const tw_kernel_call *call) {
  tw_operand operand = call->arguments[0];
  tw_rows rows = call->rows;
  tw_text *results = call->result->texts;
  size_t length = call->node->type.length;
  bool is_binary = tw_node_is(call->node, TW_BINARIES);
  TW_EACH_ROW (row, rows) {
    tw_text text = results[row] = tw_text_at(operand, row);
    if (TW_LIKELY(text.size <= length) || (!is_binary && tw_size_of_characters(text, length) == text.size)) continue;
    if (!tw_kernel_fail(call, row, 0, call->node->reason)) return false;
  }
  return true;
}

tw_node *tw_fit_text(tw_compiler *compiler, tw_node *operand, tw_dt type) {
  if (!type.length && !type.code_page) return tw_relabel(compiler, operand, type);
  const char *reason = tw_arena_format(
      compiler->arena, "longer than the %u %s of its cast%s", type.length, type.id == DT_WSTR ? "characters" : "bytes",
      tw_dt_is(type, TW_TEXTS) ? "; give the cast more room, or cut the text with LEFT" : "");
  if (!reason) return tw_checked(compiler, NULL);
  return tw_node_apply(compiler, type, type.code_page ? fit_code_page : fit_length, operand, reason, NULL, 0);
}
