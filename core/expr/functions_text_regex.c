/* Regular expressions, on PCRE2. As in .NET, \d, \w and \b know all of Unicode.
 *
 * A constant pattern is compiled with the expression and shared by all threads. Whatever a match writes to belongs to a
 * `matcher`, which lasts for one batch and also keeps the latest patterns that came from rows. */
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "core/base/hash.h"
#include "core/expr/function.h"
#include "core/expr/text.h"

enum {
  MOST_STEPS = 10 * 1000 * 1000,
  MOST_MEMORY = 64 << 20, /* for backtracking */
  KEPT_PATTERNS = 64,
  USES_BEFORE_JIT = 32,
  MESSAGE_ROOM = 160,
};

static const uint32_t replace_options =
    PCRE2_SUBSTITUTE_GLOBAL | PCRE2_SUBSTITUTE_UNSET_EMPTY | PCRE2_SUBSTITUTE_OVERFLOW_LENGTH | PCRE2_NO_UTF_CHECK;
static const char no_such_group[] = "the pattern has no group with this number";
static const char bad_replacement[] =
    "in a replacement, $1 or ${name} must be a group of the pattern; write $$ for a $";

typedef struct {
  tw_text source;
  pcre2_code *code; /* NULL if the pattern is bad */
  const char *problem;
  uint32_t groups, uses;
  bool has_jit;
} regex;

/* Returns false only when memory runs out. */
static bool compile(tw_arena *arena, tw_text source, regex *pattern) {
  int error;
  size_t offset;
  *pattern = (regex){.source = source};
  pattern->code = pcre2_compile((PCRE2_SPTR)source.bytes, source.size, PCRE2_UTF | PCRE2_UCP | PCRE2_NEVER_BACKSLASH_C,
                                &error, &offset, NULL);
  if (pattern->code) return pcre2_pattern_info(pattern->code, PCRE2_INFO_CAPTURECOUNT, &pattern->groups) == 0;
  if (error == PCRE2_ERROR_HEAP_FAILED) return false;
  char message[MESSAGE_ROOM];
  pcre2_get_error_message(error, (PCRE2_UCHAR *)message, sizeof message);
  pattern->problem = tw_arena_format(arena, "not a regular expression: %s, near character %zu of the pattern", message,
                                     TW_MAX(tw_character_count((tw_text){source.bytes, offset}), 1));
  return pattern->problem;
}

static void add_jit(regex *pattern) {
  /* The direct way into compiled code skips the settings that a pattern can open with, such as (*NOTEMPTY). */
  pattern->has_jit = pcre2_jit_compile(pattern->code, PCRE2_JIT_COMPLETE) == 0 &&
                     !(pattern->source.size > 1 && memcmp(pattern->source.bytes, "(*", 2) == 0);
}

typedef struct {
  const tw_kernel_call *call;
  pcre2_match_context *context;
  pcre2_match_data *match;
  const size_t *offsets; /* in `match`: the start and end of each group */
  uint32_t groups;       /* that `match` has room for */
  pcre2_jit_stack *stack;
  tw_text_maker maker;
  regex kept[KEPT_PATTERNS];
} matcher;

static bool make_room_for_groups(matcher *self, uint32_t groups) {
  if (self->match && groups <= self->groups) return true;
  pcre2_match_data_free(self->match);
  self->match = pcre2_match_data_create(groups + 1, NULL);
  if (!self->match) return false;
  self->offsets = pcre2_get_ovector_pointer(self->match);
  self->groups = groups;
  return true;
}

/* NULL when memory runs out. */
static const regex *pattern_of_row(matcher *self, uint32_t row) {
  tw_text source = tw_text_at(self->call->arguments[1], row);
  regex *pattern = &self->kept[tw_hash(source) % KEPT_PATTERNS];
  if (!pattern->uses || !tw_text_equal(pattern->source, source)) {
    pcre2_code_free(pattern->code);
    if (!compile(self->call->work->arena, source, pattern)) return NULL;
  }
  if (++pattern->uses == USES_BEFORE_JIT && pattern->code) add_jit(pattern);
  return pattern;
}

/* Few matches outgrow the default stack, so a larger one is made on demand. True if the match is worth a retry. */
static bool enlarge_stack(matcher *self, int status) {
  if (TW_LIKELY(status != PCRE2_ERROR_JIT_STACKLIMIT) || self->stack) return false;
  self->stack = pcre2_jit_stack_create(1 << 20, MOST_MEMORY, NULL);
  pcre2_jit_stack_assign(self->context, NULL, self->stack);
  return self->stack;
}

static bool fail_match(const matcher *self, uint32_t row, int status) {
  return status != PCRE2_ERROR_NOMEMORY &&
         tw_kernel_fail(self->call, row, 0,
                        "the pattern takes too many steps on this text; avoid repeats within repeats, such as (a+)+");
}

static int search(matcher *self, const regex *pattern, uint32_t row) {
  tw_text text = tw_text_at(self->call->arguments[0], row);
  int status;
  do {
    status = (pattern->has_jit ? pcre2_jit_match : pcre2_match)(pattern->code, (PCRE2_SPTR)text.bytes, text.size, 0,
                                                                PCRE2_NO_UTF_CHECK, self->match, self->context);
  } while (enlarge_stack(self, status));
  return status;
}

static bool match_row(matcher *self, const regex *pattern, uint32_t row) {
  int status = search(self, pattern, row);
  self->call->result->integers[row] = status >= 0;
  return status >= PCRE2_ERROR_NOMATCH || fail_match(self, row, status);
}

static bool extract_row(matcher *self, const regex *pattern, uint32_t row) {
  const tw_kernel_call *call = self->call;
  uint64_t group = call->node->count > 2 ? (uint64_t)tw_integer_at(call->arguments[2], row) : 0;
  if (group > pattern->groups) return tw_kernel_fail(call, row, 2, no_such_group);
  int status = search(self, pattern, row);
  if (status < PCRE2_ERROR_NOMATCH) return fail_match(self, row, status);
  const size_t *span = self->offsets + 2 * group;
  if ((int)group < status && span[0] != PCRE2_UNSET) {
    call->result->texts[row] = (tw_text){tw_text_at(call->arguments[0], row).bytes + span[0], span[1] - span[0]};
    return true;
  }
  if (!call->result->nulls && !tw_vector_own_nulls(call->work, call->result, NULL)) return false;
  call->result->nulls[row] = 1;
  return true;
}

static bool is_bad_replacement(int status) {
  return status == PCRE2_ERROR_BADREPLACEMENT || status == PCRE2_ERROR_NOSUBSTRING ||
         status == PCRE2_ERROR_REPMISSINGBRACE;
}

static bool replace_row(matcher *self, const regex *pattern, uint32_t row) {
  const tw_kernel_call *call = self->call;
  tw_text text = tw_text_at(call->arguments[0], row), new = tw_text_at(call->arguments[2], row);
  tw_text_maker *maker = &self->maker;
  int status = search(self, pattern, row);
  call->result->texts[row] = text;
  if (status < 0) return status == PCRE2_ERROR_NOMATCH || fail_match(self, row, status);
  size_t size = text.size, most = TW_MAX(text.size, TW_LONGEST_TEXT) + 1; /* PCRE2 adds a terminator */
  for (;;) {
    if (!tw_maker_reserve(maker, size)) return false;
    size_t room = size = TW_MIN((size_t)(maker->limit - maker->end), most);
    status = pcre2_substitute(pattern->code, (PCRE2_SPTR)text.bytes, text.size, 0, replace_options, self->match,
                              self->context, (PCRE2_SPTR) new.bytes, new.size, (PCRE2_UCHAR *)maker->end, &size);
    if (status >= 0) break;
    if (is_bad_replacement(status)) return tw_kernel_fail(call, row, 2, bad_replacement);
    if (enlarge_stack(self, status))
      size = text.size;
    else if (status != PCRE2_ERROR_NOMEMORY || size == PCRE2_UNSET || size <= room)
      return fail_match(self, row, status);
    else if (size > most)
      return tw_kernel_fail(call, row, 0, TW_TEXT_TOO_LONG);
  }
  maker->end += size;
  call->result->texts[row] = tw_maker_finish(maker);
  return true;
}

typedef bool row_action(matcher *self, const regex *pattern, uint32_t row);

TW_INLINE bool act_on_rows(matcher *self, row_action *act) {
  const tw_kernel_call *call = self->call;
  const regex *constant = call->node->prepared;
  pcre2_set_match_limit(self->context, MOST_STEPS);
  pcre2_set_heap_limit(self->context, MOST_MEMORY >> 10);
  TW_EACH_ROW (row, call->rows) {
    const regex *pattern = constant ? constant : pattern_of_row(self, row);
    if (!pattern || !make_room_for_groups(self, pattern->groups)) return false;
    if (!(pattern->code ? act(self, pattern, row) : tw_kernel_fail(call, row, 1, pattern->problem))) return false;
  }
  return true;
}

TW_INLINE bool run_matcher(const tw_kernel_call *call, row_action *act) {
  matcher self = {.call = call, .context = pcre2_match_context_create(NULL), .maker.arena = call->work->arena};
  bool ok = self.context && act_on_rows(&self, act);
  for (size_t i = 0; i < KEPT_PATTERNS; i++) pcre2_code_free(self.kept[i].code);
  pcre2_match_data_free(self.match);
  pcre2_match_context_free(self.context);
  pcre2_jit_stack_free(self.stack);
  return ok;
}

static bool regex_match(const tw_kernel_call *call) { return run_matcher(call, match_row); }
static bool regex_extract(const tw_kernel_call *call) { return run_matcher(call, extract_row); }
static bool regex_replace(const tw_kernel_call *call) { return run_matcher(call, replace_row); }

/* Planning */

static bool is_known(const tw_node *node) { return node->is_constant && !node->is_null; }
static void free_code(void *code) { pcre2_code_free(code); }

static bool refuse(tw_compiler *compiler, const tw_node *argument, const char *reason) {
  compiler->at = argument->at;
  return tw_mistake(compiler, "%s", reason);
}

static bool prepare_pattern(tw_compiler *compiler, tw_node *call) {
  const tw_node *source = call->arguments[1];
  if (!is_known(source)) return true;
  regex *pattern = tw_compiler_take(compiler, sizeof *pattern);
  if (!pattern || !compile(compiler->arena, source->value.text, pattern) ||
      !tw_arena_defer(compiler->arena, free_code, pattern->code))
    return tw_fail_memory(compiler->error);
  if (!pattern->code) return refuse(compiler, source, pattern->problem);
  add_jit(pattern);
  call->prepared = pattern;
  return true;
}

static bool prepare_extract(tw_compiler *compiler, tw_node *call) {
  if (!prepare_pattern(compiler, call)) return false;
  const regex *pattern = call->prepared;
  if (!pattern || call->count < 3 || !is_known(call->arguments[2])) return true;
  const tw_node *group = call->arguments[2];
  return (uint64_t)group->value.integer <= pattern->groups || refuse(compiler, group, no_such_group);
}

/* PCRE2 reads a replacement only after a match, so it is tried on "|pattern", which has the same groups and matches. */
static bool prepare_replace(tw_compiler *compiler, tw_node *call) {
  if (!prepare_pattern(compiler, call)) return false;
  const regex *pattern = call->prepared;
  if (!pattern || !is_known(call->arguments[2])) return true;
  tw_text source = pattern->source, new = call->arguments[2]->value.text;
  char *widened = tw_compiler_take(compiler, source.size + 1);
  if (!widened) return false;
  widened[0] = '|';
  memcpy(widened + 1, source.bytes, source.size);
  regex trial;
  if (!compile(compiler->arena, (tw_text){widened, source.size + 1}, &trial)) return tw_fail_memory(compiler->error);
  if (!trial.code) return true;
  PCRE2_UCHAR output[1];
  size_t size = sizeof output;
  int status = pcre2_substitute(trial.code, (PCRE2_SPTR) "", 0, 0, replace_options, NULL, NULL, (PCRE2_SPTR) new.bytes,
                                new.size, output, &size);
  pcre2_code_free(trial.code);
  return !is_bad_replacement(status) || refuse(compiler, call->arguments[2], bad_replacement);
}

const tw_function tw_text_regex_functions[] = {
    {
        .name = "REGEX_MATCH",
        .parameters = {{"text", TW_TEXTS, DT_NONE}, {"pattern", TW_TEXTS, DT_NONE}},
        .result = DT_BOOL,
        .kernel = regex_match,
        .can_fail = true,
        .prepare = prepare_pattern,
        .summary = "Whether the PCRE2 pattern is found anywhere in the text. Use ^ and $ to match all of it, and (?i) "
                   "to ignore case. A match that runs away is an error.",
        .example = "REGEX_MATCH(\"order 66\", \"\\\\d+\")",
        .example_gives = "True",
    },
    {
        .name = "REGEX_EXTRACT",
        .parameters = {{"text", TW_TEXTS, DT_NONE}, {"pattern", TW_TEXTS, DT_NONE}, {"group", TW_INTEGERS, DT_I8}},
        .result = DT_WSTR,
        .kernel = regex_extract,
        .optional = 1,
        .can_fail = true,
        .prepare = prepare_extract,
        .summary = "The first match, or one of its groups. NULL if there is none.",
        .example = "REGEX_EXTRACT(\"order 66-B\", \"(\\\\d+)-(\\\\w)\", 1)",
        .example_gives = "66",
    },
    {
        .name = "REGEX_REPLACE",
        .parameters = {{"text", TW_TEXTS, DT_NONE}, {"pattern", TW_TEXTS, DT_NONE}, {"replacement", TW_TEXTS, DT_NONE}},
        .result = DT_WSTR,
        .kernel = regex_replace,
        .can_fail = true,
        .prepare = prepare_replace,
        .summary = "The text with every match replaced. $1 and ${name} stand for groups, and $$ for a dollar sign. "
                   "Growing past 64 MB is an error.",
        .example = "REGEX_REPLACE(\"Doe, Jane\", \"(\\\\w+), (\\\\w+)\", \"$2 $1\")",
        .example_gives = "Jane Doe",
    },
    {0},
};
