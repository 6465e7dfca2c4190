/* Compiles a conversion: picks its kernel and words every reason that it could give. Running one deals with NULLs and
 * the length of strings here, so that the kernels see only values. */
#include "core/value/conversion.h"

static bool is_numeric(tw_type type) { return type.kind == TW_BOOL || tw_is_number(type); }
static bool is_exact(tw_type type) { return is_numeric(type) && type.kind != TW_DOUBLE; }

/* Whether every value of one exact type is a value of another. */
static bool fits_within(tw_type from, tw_type to) {
  tw_int128 most = tw_most_units(from);
  tw_int128 least = from.kind == TW_BOOL ? 0 : -most - (from.kind != TW_DECIMAL);
  int64_t power = (int64_t)tw_scale_of(to) - tw_scale_of(from);
  tw_scalar unused;
  return power >= 0 && tw_scalar_from_units(to, most, power, &unused) == TW_FITS &&
         tw_scalar_from_units(to, least, power, &unused) == TW_FITS;
}

static bool choose_kernel(tw_conversion *conversion, tw_error *error) {
  tw_type from = conversion->from, to = conversion->to;
  bool same_values = is_exact(from) && is_exact(to) ? tw_scale_of(from) == tw_scale_of(to) &&
                                                          tw_width(from) == tw_width(to) && fits_within(from, to)
                                                    : from.kind == to.kind;
  if (same_values) return true;
  if (from.kind == TW_STRING)
    conversion->kernel = tw_convert_from_text;
  else if (to.kind == TW_STRING)
    conversion->kernel = tw_convert_to_text;
  else if ((is_numeric(from) && is_numeric(to)) ||
           (tw_is_moment(from) && tw_is_moment(to) && from.kind != TW_TIME && to.kind != TW_TIME))
    conversion->kernel = tw_convert_between_types;
  else
    return tw_fail(error, "%s cannot be converted to %s%s", tw_name_of_type(from).text, tw_name_of_type(to).text,
                   tw_is_moment(from) && to.kind == TW_TIME ? ", which would drop the date"
                   : is_exact(from) && tw_is_moment(to)     ? "; convert it to string first, and then with a pattern"
                                                            : "");
  return true;
}

static bool compile_pattern(tw_conversion *conversion, tw_arena *arena, const char *text, bool is_verbatim,
                            tw_error *error) {
  bool parsing = conversion->kernel == tw_convert_from_text;
  if (!parsing && conversion->kernel != tw_convert_to_text) return true; /* no side is text, or both are */
  tw_type type = parsing ? conversion->to : conversion->from;
  if (text && !parsing && tw_is_number(type)) {
    conversion->number_pattern = tw_number_pattern_new(arena, text, type, conversion->locale, error);
    return conversion->number_pattern != NULL;
  }
  if (!tw_is_moment(type)) return !text || tw_fail(error, "%s takes no pattern", tw_name_of_type(type).text);
  const char *written = type.kind == TW_DATE ? "yyyy-MM-dd" : type.kind == TW_TIME ? "HH:mm:ss" : "yyyy-MM-dd HH:mm:ss";
  tw_pattern *pattern = tw_pattern_new(arena, text ? text : written, conversion->locale, error);
  if (!pattern) return false;
  if (type.kind == TW_TIME && !parsing) tw_pattern_allow_span(pattern);
  if (type.kind == TW_TIME && pattern->has_date)
    return tw_fail(error, "the pattern \"%.100s\" has part of a date, and a time has none; the minute is mm", text);
  if (parsing && !tw_pattern_check_for_parsing(pattern, type, error)) return false;
  if (!parsing && !is_verbatim && !tw_pattern_check_for_printing(pattern, error)) return false;
  conversion->layout = tw_layout_of(pattern, type);
  if (text) conversion->pattern = pattern;
  return true;
}

static const char *word_unreadable(const tw_conversion *conversion, tw_arena *arena) {
  static const char *const reasons[] = {
      [TW_BYTES] = "not pairs of hex digits",
      [TW_BOOL] = "not true or false, yes or no, 1 or 0",
      [TW_INT] = "not a whole number",
      [TW_BIGINT] = "not a whole number",
      [TW_DECIMAL] = "not a number",
      [TW_DOUBLE] = "not a number",
      [TW_DATE] = "not a date such as 2018-05-01; other forms need a pattern",
      [TW_TIME] = "not a time such as 13:30:27; other forms need a pattern",
      [TW_TIMESTAMP] = "not a timestamp such as 2018-05-01 13:30:27; other forms need a pattern",
      [TW_TIMESTAMPTZ] = "not a timestamp such as 2018-05-01 13:30:27+02:00; other forms need a pattern",
      [TW_GUID] = "not a GUID such as 6f9619ff-8b86-d011-b42d-00c04fc964ff",
  };
  tw_type to = conversion->to;
  if (to.kind == TW_STRING) return "not text";
  if (!conversion->pattern) return reasons[to.kind];
  return tw_arena_format(arena, "not a %s of the form %s", tw_name_of_type(to).text, conversion->pattern->text);
}

static const char *word_out_of_range(tw_type to, tw_arena *arena) {
  uint32_t digits = (uint32_t)(to.precision - to.scale);
  switch (to.kind) {
    case TW_STRING:
      return tw_arena_format(arena, "longer than %u character%s, which %s would cut", to.length,
                             to.length == 1 ? "" : "s", tw_name_of_type(to).text);
    case TW_BOOL: return "not 1 or 0";
    case TW_INT: return "out of range for int (-2147483648 to 2147483647); bigint holds more";
    case TW_BIGINT: return "out of range for bigint; decimal(38,0) holds more";
    case TW_DOUBLE: return "out of range for double";
    case TW_DECIMAL:
      return tw_arena_format(arena, "out of range for %s, which holds %u digit%s before the point",
                             tw_name_of_type(to).text, digits, digits == 1 ? "" : "s");
    default: return "outside the years 1 to 9999 in UTC";
  }
}

static const char *word_lost_decimals(tw_type to, tw_arena *arena) {
  if (tw_is_moment(to)) return "finer than the 7 decimals of a second that a time holds";
  if (to.kind == TW_BOOL) return "not 1 or 0";
  if (!tw_scale_of(to))
    return tw_arena_format(arena, "not a whole number: %s would drop its decimals", tw_name_of_type(to).text);
  return tw_arena_format(arena, "more than %u decimal%s, which %s would drop", to.scale, to.scale == 1 ? "" : "s",
                         tw_name_of_type(to).text);
}

/* A reason that suggests declaring the column with a pattern. */
static const char *word_advice(const tw_conversion *conversion, tw_arena *arena, const char *problem,
                               const char *date) {
  tw_type to = conversion->to;
  if (to.kind == TW_TIME) return conversion->reasons[TW_UNREADABLE];
  return tw_arena_format(arena, "%s, as in %s(%s%s)", problem, tw_name_of_type(to).text, date,
                         to.kind == TW_DATE ? "" : " HH:mm:ss");
}

static bool word_reasons(tw_conversion *conversion, tw_arena *arena) {
  tw_type to = conversion->to;
  const char **reasons = conversion->reasons;
  reasons[TW_BLANK] = "empty, but declared not null";
  reasons[TW_UNREADABLE] = word_unreadable(conversion, arena);
  reasons[TW_OUT_OF_RANGE] = word_out_of_range(to, arena);
  reasons[TW_LOSES_DECIMALS] = word_lost_decimals(to, arena);
  reasons[TW_LOSES_TIME] = "a date with a time of day, which date would drop; timestamp keeps it";
  reasons[TW_LOSES_DATE] = "a date, which time would drop; timestamp keeps it";
  reasons[TW_LOSES_OFFSET] = "a time with an offset from UTC, which only timestamptz keeps";
  reasons[TW_NO_SUCH_MOMENT] = conversion->pattern  ? reasons[TW_UNREADABLE]
                               : to.kind == TW_DATE ? "not a date in the calendar"
                               : to.kind == TW_TIME ? "not a time on the clock"
                                                    : "not a date in the calendar or a time on the clock";
  reasons[TW_NEEDS_ORDER] =
      word_advice(conversion, arena, "a date whose order of day and month needs a locale or a pattern", "dd/MM/yyyy");
  reasons[TW_NEEDS_CENTURY] =
      word_advice(conversion, arena, "a date with a two-digit year, which needs a pattern", "dd-MMM-yy");
  reasons[TW_NEEDS_MARKS] = to.kind == TW_INT || to.kind == TW_BIGINT
                                ? "not a whole number: a comma needs a locale to say what it means"
                                : "not a number: a comma needs a locale to say what it means";
  reasons[TW_NEEDS_LOCALE] = "not a plain number: a currency sign or parentheses need a locale";
  for (int verdict = TW_BLANK; verdict < TW_VERDICTS; verdict++)
    if (!reasons[verdict]) return false;
  return true;
}

const tw_conversion *tw_conversion_new(tw_arena *arena, const tw_conversion_options *options, tw_error *error) {
  tw_conversion *conversion = TW_NEW(arena, tw_conversion);
  if (conversion) {
    *conversion = (tw_conversion){options->from, options->to, options->not_null,
                                  .locale = tw_locale_or_invariant(options->locale)};
    if (!choose_kernel(conversion, error) ||
        !compile_pattern(conversion, arena, options->pattern, options->verbatim, error))
      return NULL;
    if (word_reasons(conversion, arena)) return conversion;
  }
  tw_fail_memory(error);
  return NULL;
}

static bool limits_length(const tw_conversion *conversion) {
  tw_type from = conversion->from, to = conversion->to;
  return to.kind == TW_STRING && to.length && (from.kind != TW_STRING || !from.length || from.length > to.length);
}

bool tw_conversion_can_fail(const tw_conversion *conversion) {
  tw_type from = conversion->from, to = conversion->to;
  if (conversion->not_null || limits_length(conversion)) return true;
  if (!conversion->kernel || to.kind == TW_STRING) return false;
  if (tw_is_moment(from)) return to.kind < from.kind; /* date, timestamp, timestamptz: each holds the one before */
  return !is_exact(from) || (to.kind != TW_DOUBLE && !fits_within(from, to));
}

bool tw_conversion_refuse(const tw_conversion *conversion, tw_work *work, const tw_vector *input, uint32_t row,
                          tw_verdict verdict, tw_vector *result) {
  if (verdict == TW_BLANK && !conversion->not_null) {
    if (!result->nulls && !tw_vector_own_nulls(work, result, NULL)) return false;
    result->nulls[row] = 1;
    return true;
  }
  tw_text value = tw_value_as_text(work->arena, conversion->from, input, row);
  return tw_work_fail_row(work, result, row, conversion->reasons[verdict], value);
}

static size_t count_characters(tw_text text) {
  size_t count = 0;
  for (size_t i = 0; i < text.size; i++) count += (text.bytes[i] & 0xC0) != 0x80;
  return count;
}

static bool check_lengths(const tw_conversion *conversion, tw_work *work, const tw_vector *input, tw_rows rows,
                          tw_vector *result) {
  size_t most = conversion->to.length;
  TW_EACH_ROW (row, rows) {
    if (result->texts[row].size <= most || count_characters(result->texts[row]) <= most) continue;
    if (!tw_conversion_refuse(conversion, work, input, row, TW_OUT_OF_RANGE, result)) return false;
  }
  return true;
}

static bool prints_written_form(const tw_conversion *conversion) {
  return conversion->kernel == tw_convert_to_text && !conversion->pattern && !conversion->number_pattern &&
         conversion->locale->decimal_mark == '.' && !limits_length(conversion);
}

bool tw_convert(const tw_conversion *conversion, tw_work *work, const tw_vector *input, tw_rows rows,
                tw_vector *result) {
  const tw_vector source = *input; /* `result` may be `input` itself */
  if (conversion->not_null && source.nulls) {
    TW_EACH_ROW (row, rows)
      if (source.nulls[row] && !tw_work_fault(work, row, conversion->reasons[TW_BLANK], (tw_text){0})) return false;
  }
  *result = source;
  if (source.written && prints_written_form(conversion)) {
    *result = (tw_vector){.texts = source.written, .nulls = source.nulls};
    return true;
  }
  if (!conversion->kernel && !limits_length(conversion)) return true;
  if (conversion->kernel && !tw_vector_new(work, conversion->to, result)) return false;
  if (source.nulls && (!tw_vector_own_nulls(work, result, &source) || !tw_rows_without_nulls(work, &source, &rows)))
    return false;
  if (conversion->kernel && !conversion->kernel(conversion, work, &source, rows, result)) return false;
  return !limits_length(conversion) || check_lengths(conversion, work, &source, rows, result);
}
