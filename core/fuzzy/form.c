/* Makes the form of a text: folds its characters, cuts them into words, and sorts the words. */
#include <stdlib.h>
#include <unicode/uchar.h>
#include <unicode/unorm2.h>
#include <unicode/ustring.h>
#include <unicode/utf16.h>

#include "core/fuzzy/fuzzy.h"

enum { FEW_WORDS = 16 };

typedef struct {
  const uint32_t *letters;
  uint32_t length;
} word;

/* Latin letters that Unicode does not take apart, though people type them without their stroke or as two. */
static const char *plain_spelling(UChar32 letter) {
  static const struct {
    UChar32 letter;
    const char *plain;
  } spellings[] = {{u'æ', "ae"}, {u'œ', "oe"}, {u'ø', "o"}, {u'ł', "l"}, {u'đ', "d"},
                   {u'ð', "d"},  {u'þ', "th"}, {u'ħ', "h"}, {u'ı', "i"}};
  for (size_t i = 0; i < TW_COUNT(spellings); i++)
    if (spellings[i].letter == letter) return spellings[i].plain;
  return NULL;
}

/* Latin, Greek and Cyrillic accents, and Hebrew and Arabic vowel points. Other scripts' marks spell the word. */
static bool is_accent(UChar32 c) {
  return (c >= 0x300 && c <= 0x36F) || (c >= 0x591 && c <= 0x65F && u_charType(c) == U_NON_SPACING_MARK);
}

static uint32_t *fold_unicode(tw_arena *arena, tw_text text, uint32_t *length) {
  UErrorCode status = U_ZERO_ERROR;
  const UNormalizer2 *folder = unorm2_getInstance(NULL, "nfkc_cf", UNORM2_DECOMPOSE, &status);
  int32_t size = (int32_t)text.size, count = 0;
  UChar *units = TW_TAKE_ARRAY(arena, UChar, text.size + 1), *folded;
  if (!units) return NULL;
  u_strFromUTF8WithSub(units, size + 1, &count, text.bytes, size, 0xFFFD, NULL, &status);
  if (U_FAILURE(status)) return NULL;
  size = 2 * count;
  do {
    status = U_ZERO_ERROR;
    folded = TW_TAKE_ARRAY(arena, UChar, (size_t)size + 1);
    if (!folded) return NULL;
    size = unorm2_normalize(folder, units, count, folded, size + 1, &status);
  } while (status == U_BUFFER_OVERFLOW_ERROR);
  uint32_t *letters = TW_TAKE_ARRAY(arena, uint32_t, 2 * (size_t)size);
  if (!letters || U_FAILURE(status)) return NULL;
  *length = 0;
  for (int32_t at = 0; at < size;) {
    UChar32 letter;
    U16_NEXT(folded, at, size, letter);
    const char *plain = letter < 0x80 ? NULL : plain_spelling(letter);
    if (!plain && !is_accent(letter)) letters[(*length)++] = (uint32_t)letter;
    while (plain && *plain) letters[(*length)++] = (uint8_t)*plain++;
  }
  return letters;
}

static uint32_t *fold(tw_arena *arena, tw_text text, uint32_t *length) {
  uint32_t *letters = TW_TAKE_ARRAY(arena, uint32_t, text.size);
  if (!letters) return NULL;
  for (size_t at = 0; at < text.size; at++) {
    uint32_t byte = (uint8_t)text.bytes[at];
    if (byte >= 0x80) return fold_unicode(arena, text, length);
    letters[at] = byte - 'A' < 26 ? byte + ('a' - 'A') : byte;
  }
  *length = (uint32_t)text.size;
  return letters;
}

static bool is_digit(uint32_t c) { return c - '0' < 10; }
static bool is_blank(uint32_t c) { return c <= ' ' || u_isUWhiteSpace((UChar32)c); }
/* These stand inside words: U.K. is UK, and O'Hara is OHara. */
static bool is_silent(uint32_t c) { return c == '.' || c == '\'' || c == '`' || c == u'’' || c == u'‘' || c == u'ʼ'; }

/* Symbols count, or C++ and C# would both be C. */
static bool is_in_word(uint32_t c) {
  if (c - 'a' < 26 || is_digit(c) || c == '#') return true;
  return !is_blank(c) && !is_silent(c) && !u_ispunct((UChar32)c);
}

/* Leaves the words with single spaces between them, and returns their length. A text that is all punctuation keeps it,
 * or every such text would equal every other. */
static uint32_t keep_words(uint32_t *letters, uint32_t length) {
  uint32_t kept = 0, first = 0;
  while (first < length && !is_in_word(letters[first])) first++;
  bool gap = false, wordless = first == length;
  for (uint32_t at = 0; at < length; at++) {
    uint32_t c = letters[at];
    bool before_digit = at + 1 < length && is_digit(letters[at + 1]);
    bool is_sign = c == '-' && before_digit && at + 1 == first;
    if (is_sign || (wordless ? !is_blank(c) : is_in_word(c))) {
      if (gap && kept) letters[kept++] = ' ';
      letters[kept++] = c;
      gap = false;
    } else if (!is_silent(c) || before_digit) {
      gap = true;
    }
  }
  return kept;
}

static int compare_words(const void *left, const void *right) {
  const word *a = left, *b = right;
  for (uint32_t at = 0; at < a->length && at < b->length; at++)
    if (a->letters[at] != b->letters[at]) return a->letters[at] < b->letters[at] ? -1 : 1;
  return (a->length > b->length) - (a->length < b->length);
}

static bool sort_words(tw_arena *arena, tw_form *form, uint32_t count) {
  word few[FEW_WORDS], *words = count <= FEW_WORDS ? few : TW_TAKE_ARRAY(arena, word, count);
  if (!words) return false;
  bool in_order = true;
  for (uint32_t i = 0, at = 0; i < count; i++, at++) {
    uint32_t start = at;
    while (at < form->length && form->written[at] != ' ') at++;
    words[i] = (word){form->written + start, at - start};
    in_order = in_order && (i == 0 || compare_words(&words[i - 1], &words[i]) <= 0);
  }
  if (in_order) return true;
  qsort(words, count, sizeof *words, compare_words);
  uint32_t *to = TW_TAKE_ARRAY(arena, uint32_t, form->length);
  if (!to) return false;
  form->sorted = to;
  for (uint32_t i = 0; i < count; i++) {
    if (i) *to++ = ' ';
    to = mempcpy(to, words[i].letters, words[i].length * sizeof *to);
  }
  return true;
}

bool tw_fuzzy_form(tw_arena *arena, tw_text text, tw_form *form) {
  uint32_t length = 0, word_count = 1;
  uint32_t *letters = text.size < INT32_MAX / 4 ? fold(arena, text, &length) : NULL;
  if (!letters) return false;
  length = keep_words(letters, length);
  uint64_t tally = 0;
  for (uint32_t at = 0; at < length; at++) {
    uint64_t once = (uint64_t)1 << (letters[at] % 32);
    tally |= once | (tally & once) << 32;
    word_count += letters[at] == ' ';
  }
  *form = (tw_form){letters, letters, tally, length};
  return word_count == 1 || sort_words(arena, form, word_count);
}
