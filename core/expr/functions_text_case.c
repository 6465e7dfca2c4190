/* Functions that change letter case. As in SSIS, one character becomes one, whatever the locale. */
#include <pthread.h>
#include <unicode/uchar.h>

#include "core/expr/function.h"
#include "core/expr/recase.h"
#include "core/expr/text.h"

enum { CASE_BIT = 'a' - 'A', CAPITAL_I_WITH_DOT = 0x130, CURLY_APOSTROPHE = 0x2019, TWO_BYTE_END = 0x800 };

TW_INLINE bool is_among_26(UChar32 character, char first) { return (uint32_t)(character - first) < 26; }

TW_INLINE UChar32 upper_of(UChar32 character) {
  return character < 0x80 ? character ^ is_among_26(character, 'a') * CASE_BIT : u_toupper(character);
}

TW_INLINE UChar32 lower_of(UChar32 character) {
  if (character < 0x80) return character ^ is_among_26(character, 'A') * CASE_BIT;
  return character == CAPITAL_I_WITH_DOT ? character : u_tolower(character);
}

/* Flips the case of the 26 letters from `first`. */
TW_INLINE char *flip_ascii(char *to, tw_text text, int8_t first) {
  size_t at = 0;
  do {
    tw_sixteen_bytes bytes;
    memcpy(&bytes, text.bytes + at, sizeof bytes);
    bytes ^= (bytes >= first) & (bytes <= (int8_t)(first + 25)) & (int8_t)CASE_BIT;
    memcpy(to + at, &bytes, sizeof bytes);
  } while ((at += sizeof(tw_sixteen_bytes)) < text.size);
  return to + text.size;
}

TW_INLINE char *map_characters(char *to, tw_text text, UChar32 (*map)(UChar32)) {
  size_t size = 0;
  for (size_t at = 0; at < text.size;) {
    UChar32 character;
    U8_NEXT_UNSAFE(text.bytes, at, character);
    character = map(character);
    U8_APPEND_UNSAFE(to, size, character);
  }
  return to + size;
}

/* The two bytes that each two-byte character becomes; 0 where it changes its size. That covers the Latin, Greek and
 * Cyrillic alphabets, whose accented letters can then be mended in place after the ASCII ones are flipped. */
static uint16_t upper_pairs[TWO_BYTE_END], lower_pairs[TWO_BYTE_END];

static uint16_t pair_of(UChar32 character) {
  bool fits = character >= 0x80 && character < TWO_BYTE_END;
  return fits ? (uint16_t)(0x80C0 | character >> 6 | (character & 0x3F) << 8) : 0;
}

static void fill_pairs(void) {
  for (UChar32 character = 0x80; character < TWO_BYTE_END; character++) {
    upper_pairs[character] = pair_of(upper_of(character));
    lower_pairs[character] = pair_of(lower_of(character));
  }
}

TW_INLINE bool mend_pairs(char *to, tw_text text, const uint16_t *pairs) {
  static pthread_once_t filled = PTHREAD_ONCE_INIT;
  pthread_once(&filled, fill_pairs);
  for (size_t start = 0; start < text.size; start += 8) {
    uint64_t word = tw_word_within(text.bytes + start, text.size - start);
    for (uint64_t leads = word & word << 1 & TW_EACH_BYTE(0x80); leads; leads &= leads - 1) {
      size_t at = start + (size_t)__builtin_ctzll(leads) / 8;
      uint16_t pair = pairs[(text.bytes[at] & 0x1F) << 6 | (text.bytes[at + 1] & 0x3F)];
      if (!pair || text.bytes[at] & 0x20) return false;
      memcpy(to + at, &pair, sizeof pair);
    }
  }
  return true;
}

TW_INLINE char *write_upper(char *to, tw_text text) {
  char *end = flip_ascii(to, text, 'a');
  return TW_LIKELY(tw_text_is_ascii(text)) || mend_pairs(to, text, upper_pairs) ? end
                                                                                : map_characters(to, text, upper_of);
}

TW_INLINE char *write_lower(char *to, tw_text text) {
  char *end = flip_ascii(to, text, 'A');
  return TW_LIKELY(tw_text_is_ascii(text)) || mend_pairs(to, text, lower_pairs) ? end
                                                                                : map_characters(to, text, lower_of);
}

TW_INLINE bool is_word_character(UChar32 character) {
  if (character < 0x80) return is_among_26(character | CASE_BIT, 'a') | ((uint32_t)(character - '0') < 10);
  return U_GET_GC_MASK(character) & (U_GC_L_MASK | U_GC_M_MASK | U_GC_ND_MASK);
}

static size_t word_length(tw_text text, size_t most) {
  size_t length = 0;
  for (size_t at = 0; at < text.size && length < most; length++) {
    UChar32 character;
    U8_NEXT_UNSAFE(text.bytes, at, character);
    if (!is_word_character(character)) break;
  }
  return length;
}

/* An apostrophe starts a new word only after one letter and before three or more: O'Neil, but Joe's and I'll. */
static char *write_any_proper(char *to, tw_text text) {
  size_t size = 0, in_word = 0;
  for (size_t at = 0; at < text.size;) {
    UChar32 character;
    U8_NEXT_UNSAFE(text.bytes, at, character);
    if (TW_UNLIKELY(character == '\'' || character == CURLY_APOSTROPHE)) {
      if (in_word == 1 && word_length(tw_text_after(text, at), 3) == 3) in_word = 0;
    } else if (character < 0x80) {
      character ^= is_among_26(character, in_word ? 'A' : 'a') * CASE_BIT;
      in_word = (in_word + 1) * is_word_character(character);
    } else if (is_word_character(character)) {
      bool is_final_sigma = character == u'Σ' && !word_length(tw_text_after(text, at), 1);
      character = !in_word++ ? u_totitle(character) : is_final_sigma ? u'ς' : u_tolower(character);
    } else {
      in_word = 0;
    }
    U8_APPEND_UNSAFE(to, size, character);
  }
  return to + size;
}

/* The top bit of each ASCII byte that is in the range. */
TW_INLINE uint64_t bytes_between(uint64_t word, char least, char most) {
  return (word + TW_EACH_BYTE(0x80 - least)) & ~(word + TW_EACH_BYTE(0x7F - most)) & TW_EACH_BYTE(0x80);
}

TW_INLINE char *write_proper(char *to, tw_text text) {
  uint64_t was_in_word = 0;
  for (size_t at = 0; at < text.size; at += 8) {
    uint64_t word = tw_word_within(text.bytes + at, text.size - at);
    if (TW_UNLIKELY(word & TW_EACH_BYTE(0x80) || bytes_between(word, '\'', '\''))) return write_any_proper(to, text);
    uint64_t letters = bytes_between(word | TW_EACH_BYTE(CASE_BIT), 'a', 'z');
    uint64_t in_word = letters | bytes_between(word, '0', '9'), initials = letters & ~(in_word << 8 | was_in_word);
    tw_store64(to + at, (word | letters >> 2) & ~(initials >> 2));
    was_in_word = in_word >> 56;
  }
  return to + text.size;
}

TW_INLINE bool recase(const tw_kernel_call *call, char *(*write)(char *, tw_text)) {
  tw_operand texts = call->arguments[0];
  tw_rows rows = call->rows;
  tw_text *results = call->result->texts;
  char *end = tw_text_room(call, tw_total_size(texts, rows) * 3 / 2); /* two bytes can become three */
  if (!end) return false;
  TW_EACH_ROW (row, rows) {
    char *start = end;
    end = write(start, tw_text_at(texts, row));
    results[row] = (tw_text){start, (size_t)(end - start)};
  }
  tw_arena_shrink(call->work->arena, end);
  return true;
}

static bool upper(const tw_kernel_call *call) { return recase(call, write_upper); }
static bool lower(const tw_kernel_call *call) { return recase(call, write_lower); }
static bool proper(const tw_kernel_call *call) { return recase(call, write_proper); }

size_t tw_recase(tw_case wanted, const char *text, size_t size, char *to) {
  tw_text given = {text, size};
  if (wanted == TW_CASE_PROPER) return (size_t)(write_any_proper(to, given) - to);
  return (size_t)(map_characters(to, given, wanted == TW_CASE_UPPER ? upper_of : lower_of) - to);
}

const tw_function tw_text_case_functions[] = {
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
        .name = "LOWER",
        .parameters = {{"text", TW_TEXTS, DT_NONE}},
        .result = DT_WSTR,
        .kernel = lower,
        .summary = "The text in small letters, one character for one.",
        .example = "LOWER(\"Route 9B\")",
        .example_gives = "route 9b",
    },
    {
        .name = "PROPER",
        .parameters = {{"text", TW_TEXTS, DT_NONE}},
        .result = DT_WSTR,
        .kernel = proper,
        .summary = "Each word with a capital first and small letters after.",
        .example = "PROPER(\"ANN-MARIE o'neil's 2ND shop\")",
        .example_gives = "Ann-Marie O'Neil's 2nd Shop",
    },
    {0},
};
