/* Text functions. They count characters, not bytes, and a part of a text is a view of it. */
#include <unicode/uchar.h>

#include "core/expr/function.h"
#include "core/expr/text.h"

typedef int8_t sixteen_bytes __attribute__((vector_size(16)));

TW_INLINE char *upper_ascii(char *to, tw_text text) {
  size_t at = 0;
  do {
    sixteen_bytes bytes;
    memcpy(&bytes, text.bytes + at, sizeof bytes);
    bytes ^= (bytes >= 'a') & (bytes <= 'z') & ('a' - 'A');
    memcpy(to + at, &bytes, sizeof bytes);
  } while ((at += sizeof(sixteen_bytes)) < text.size);
  return to + text.size;
}

static char *upper_unicode(char *to, tw_text text) {
  size_t size = 0;
  for (size_t at = 0; at < text.size;) {
    UChar32 character;
    U8_NEXT_UNSAFE(text.bytes, at, character);
    character = character < 0x80 ? character ^ ((uint32_t)(character - 'a') < 26) << 5 : u_toupper(character);
    U8_APPEND_UNSAFE(to, size, character);
  }
  return to + size;
}

static bool upper(const tw_kernel_call *call) {
  tw_operand texts = call->arguments[0];
  tw_rows rows = call->rows;
  tw_text *results = call->result->texts;
  char *end = tw_text_room(call, tw_total_size(texts, rows) * 3 / 2); /* two bytes can become three */
  if (!end) return false;
  TW_EACH_ROW (row, rows) {
    tw_text text = tw_text_at(texts, row);
    char *start = end;
    end = TW_LIKELY(tw_text_is_ascii(text)) ? upper_ascii(start, text) : upper_unicode(start, text);
    results[row] = (tw_text){start, (size_t)(end - start)};
  }
  tw_arena_shrink(call->work->arena, end);
  return true;
}

static bool left(const tw_kernel_call *call) {
  tw_operand texts = call->arguments[0], counts = call->arguments[1];
  tw_rows rows = call->rows;
  tw_text *results = call->result->texts;
  TW_EACH_ROW (row, rows) {
    tw_text text = tw_text_at(texts, row);
    int64_t count = tw_integer_at(counts, row);
    results[row] = (tw_text){text.bytes, tw_size_of_characters(text, (size_t)count)};
    if (TW_UNLIKELY(count < 0) && !tw_kernel_fail(call, row, 1, "a count of characters cannot be negative"))
      return false;
  }
  return true;
}

static bool prepare_count(tw_compiler *compiler, tw_node *call) {
  (void)compiler;
  const tw_node *count = call->arguments[1];
  call->can_fail = !count->is_constant || count->value.integer < 0;
  return true;
}

const tw_function tw_text_functions[] = {
    {
        .name = "UPPER",
        .parameters = {{"text", TW_TEXTS, DT_NONE}},
        .result = DT_WSTR,
        .kernel = upper,
        .summary = "The text in capitals, one character for one.",
        .example = "UPPER(\"Route 9b\")",
        .example_gives = "ROUTE 9B",
    },
    {
        .name = "LEFT",
        .parameters = {{"text", TW_TEXTS, DT_NONE}, {"count", TW_INTEGERS, DT_I8}},
        .result = DT_WSTR,
        .kernel = left,
        .can_fail = true,
        .prepare = prepare_count,
        .summary = "The first characters of the text, or all of it if it is shorter.",
        .example = "LEFT(\"lantern\", 3)",
        .example_gives = "lan",
    },
    {0},
};
