/* FORMAT and PARSE_DATE. Each is a conversion to or from text with a pattern. It is compiled once if the pattern and
 * the culture are constants, and otherwise once a batch for each pair of them. */
#include "core/expr/cast.h"
#include "core/expr/function.h"
#include "core/value/convert.h"
#include "core/value/pattern.h"

enum { VALUE, PATTERN, CULTURE, REMEMBERED = 64, FEWEST_SLOTS = 8 };

typedef struct {
  tw_text pattern, culture;
  const tw_conversion *conversion; /* NULL if one of them is bad */
  const char *reason;
  uint32_t blamed;
} choice;

static bool convert_all(const tw_kernel_call *call) {
  return tw_convert(call->node->prepared, call->work, &call->arguments[VALUE].vector, call->rows, call->result);
}

static bool same_text(tw_text a, tw_text b) { return a.size == b.size && memcmp(a.bytes, b.bytes, a.size) == 0; }

static bool compile_choice(const tw_kernel_call *call, choice *chosen) {
  tw_arena *arena = call->work->arena;
  tw_conversion_options options = *(const tw_conversion_options *)call->node->prepared;
  const char *culture = tw_arena_copy(arena, chosen->culture.bytes, chosen->culture.size);
  options.pattern = tw_arena_copy(arena, chosen->pattern.bytes, chosen->pattern.size);
  if (!culture || !options.pattern) return false;
  tw_error error;
  if (call->node->count > CULTURE && !(options.locale = tw_locale_named(culture, &error))) chosen->blamed = CULTURE;
  if (chosen->blamed == PATTERN && (chosen->conversion = tw_conversion_new(arena, &options, &error))) return true;
  return (chosen->reason = tw_arena_string(arena, error.reason)) != NULL;
}

static bool convert_row(const tw_kernel_call *call, const tw_conversion *conversion, uint32_t row) {
  const tw_conversion_options *options = call->node->prepared;
  static const uint32_t first = 0;
  tw_operand from = call->arguments[VALUE];
  tw_scalar value = tw_scalar_at(options->from, &from.vector, row & from.mask);
  tw_vector one = {.values = &value};
  tw_work work = {.arena = call->work->arena, .capacity = FEWEST_SLOTS};
  if (!tw_convert(conversion, &work, &one, (tw_rows){&first, 1}, &one)) return false;
  if (work.faults) return tw_kernel_fail(call, row, VALUE, work.faults->reason);
  if (tw_is_null(&one, 0)) {
    if (!call->result->nulls && !tw_vector_own_nulls(call->work, call->result, NULL)) return false;
    call->result->nulls[row] = 1;
    return true;
  }
  value = tw_scalar_at(options->to, &one, 0);
  tw_scalar_put(options->to, call->result, row, &value);
  return true;
}

static bool convert_each(const tw_kernel_call *call) {
  choice known[REMEMBERED];
  uint32_t compiled = 0;
  TW_EACH_ROW (row, call->rows) {
    tw_text pattern = tw_text_at(call->arguments[PATTERN], row);
    tw_text culture = call->node->count > CULTURE ? tw_text_at(call->arguments[CULTURE], row) : tw_text_of("");
    choice *chosen = known, *end = known + TW_MIN(compiled, REMEMBERED);
    while (chosen < end && !(same_text(chosen->pattern, pattern) && same_text(chosen->culture, culture))) chosen++;
    if (chosen == end) {
      chosen = &known[compiled++ % REMEMBERED];
      *chosen = (choice){pattern, culture, .blamed = PATTERN};
      if (!compile_choice(call, chosen)) return false;
    }
    if (chosen->conversion ? !convert_row(call, chosen->conversion, row)
                           : !tw_kernel_fail(call, row, chosen->blamed, chosen->reason))
      return false;
  }
  return true;
}

/* Sets `text` if the call has that argument and it is a constant with a value. */
static bool constant_text(tw_compiler *compiler, const tw_node *call, uint32_t argument, const char **text) {
  const tw_node *node = argument < call->count ? call->arguments[argument] : NULL;
  if (!node || !node->is_constant || node->is_null) return true;
  *text = tw_checked(compiler, tw_arena_copy(compiler->arena, node->value.text.bytes, node->value.text.size));
  return *text != NULL;
}

static bool blame(tw_compiler *compiler, const tw_node *argument, const tw_error *error) {
  compiler->at = argument->at;
  return tw_mistake(compiler, "%s", error->reason) != NULL;
}

static bool prepare_conversion(tw_compiler *compiler, tw_node *call) {
  tw_conversion_options options = {.from = tw_dt_held_as(call->arguments[VALUE]->type),
                                   .to = tw_dt_held_as(call->type),
                                   .locale = compiler->scope->locale,
                                   .verbatim = true};
  const char *culture = NULL;
  tw_error error;
  if (call->count <= CULTURE && !(options.locale = tw_locale_of_text(compiler, call->arguments[VALUE]))) return false;
  if (!constant_text(compiler, call, PATTERN, &options.pattern) || !constant_text(compiler, call, CULTURE, &culture))
    return false;
  if (culture && !(options.locale = tw_locale_named(culture, &error)))
    return blame(compiler, call->arguments[CULTURE], &error);
  const tw_conversion *conversion = options.pattern ? tw_conversion_new(compiler->arena, &options, &error) : NULL;
  if (options.pattern && !conversion) return blame(compiler, call->arguments[PATTERN], &error);
  if (!conversion || (call->count > CULTURE && !culture)) {
    call->prepared = tw_checked(compiler, tw_arena_copy(compiler->arena, &options, sizeof options));
    return call->prepared != NULL;
  }
  call->count = 1;
  call->kernel = convert_all;
  call->calling = TW_EAGER;
  call->prepared = conversion;
  call->can_fail = tw_conversion_can_fail(conversion);
  return true;
}

static bool prepare_format(tw_compiler *compiler, tw_node *call) {
  call->arguments[VALUE] = tw_as_written(compiler, call->arguments[VALUE]);
  return call->arguments[VALUE] && prepare_conversion(compiler, call);
}

static bool prepare_parse_date(tw_compiler *compiler, tw_node *call) {
  const char *text = NULL;
  if (!constant_text(compiler, call, PATTERN, &text)) return false;
  tw_kind kind = TW_TIMESTAMP;
  if (text) {
    tw_error error;
    const tw_pattern *pattern = tw_pattern_new(compiler->arena, text, &tw_invariant_locale, &error);
    if (!pattern) return blame(compiler, call->arguments[PATTERN], &error);
    kind = pattern->has_offset ? TW_TIMESTAMPTZ : pattern->has_time ? TW_TIMESTAMP : TW_DATE;
  }
  call->type = tw_dt_of_column((tw_type){.kind = (uint8_t)kind});
  return prepare_conversion(compiler, call);
}

const tw_function tw_format_functions[] = {
    {
        .name = "FORMAT",
        .parameters = {{"value", TW_NUMBERS | TW_DATES | TW_TIMES, DT_NONE},
                       {"pattern", TW_TEXTS, DT_NONE},
                       {"culture", TW_TEXTS, DT_NONE}},
        .optional = 1,
        .result = DT_WSTR,
        .kernel = convert_each,
        .can_fail = true,
        .prepare = prepare_format,
        .summary = "A number, a date or a time as text, by a .NET pattern.",
        .example = "FORMAT(-4321.5, \"#,##0.00;(#,##0.00)\")",
        .example_gives = "(4,321.50)",
    },
    {
        .name = "PARSE_DATE",
        .parameters = {{"text", TW_TEXTS, DT_NONE}, {"pattern", TW_TEXTS, DT_NONE}, {"culture", TW_TEXTS, DT_NONE}},
        .optional = 1,
        .kernel = convert_each,
        .can_fail = true,
        .prepare = prepare_parse_date,
        .summary = "Reads a date by a .NET pattern. A pattern with a time gives a timestamp.",
        .example = "PARSE_DATE(\"05/03/2024\", \"dd/MM/yyyy\")",
        .example_gives = "2024-03-05",
    },
    {0},
};
