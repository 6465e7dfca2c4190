/* Matches and suggests names. Nothing is allocated: comparison walks both names, and a suggestion looks only at a
 * name's opening characters. */
#include "core/base/name.h"

#include <unicode/uchar.h>
#include <unicode/utf8.h>

enum { LONGEST_COMPARED = 64 };

static UChar32 take_character(tw_text *rest) {
  int32_t used = 0;
  UChar32 character;
  U8_NEXT_OR_FFFD(rest->bytes, used, (int32_t)rest->size, character);
  *rest = (tw_text){rest->bytes + used, rest->size - (size_t)used};
  return character;
}

static tw_text after_spaces(tw_text text) {
  for (tw_text rest = text; rest.size && u_isUWhiteSpace(take_character(&rest));) text = rest;
  return text;
}

static tw_text trimmed(const char *name) { return after_spaces(tw_text_of(name)); }

/* Takes the next character off `rest`, which is not empty, and folds its case. Spreadsheets wrap their headers, so a
 * run of spaces of any kind and line breaks is one space, and nothing at the end. */
static UChar32 next_folded(tw_text *rest) {
  UChar32 character = take_character(rest);
  tw_text following = after_spaces(*rest);
  if (u_isUWhiteSpace(character) || !following.size) *rest = following;
  return u_isUWhiteSpace(character) ? ' ' : u_foldCase(character, U_FOLD_CASE_DEFAULT);
}

static bool loosely_equal(tw_text a, tw_text b) {
  while (a.size && b.size)
    if (next_folded(&a) != next_folded(&b)) return false;
  return !a.size && !b.size;
}

int32_t tw_name_find(const char *wanted, const char *const *names, uint32_t count) {
  for (uint32_t i = 0; i < count; i++)
    if (strcmp(wanted, names[i]) == 0) return (int32_t)i;
  int32_t found = TW_NO_NAME;
  for (uint32_t i = 0; i < count; i++)
    if (loosely_equal(trimmed(wanted), trimmed(names[i]))) found = found == TW_NO_NAME ? (int32_t)i : TW_SEVERAL_NAMES;
  return found;
}

TW_INLINE size_t fold(tw_text rest, UChar32 next(tw_text *), char *folded, size_t room) {
  size_t size = 0;
  while (rest.size && size + U8_MAX_LENGTH <= room) {
    UChar32 character = next(&rest);
    U8_APPEND_UNSAFE(folded, size, character);
  }
  return size;
}

static UChar32 next_without_case(tw_text *rest) { return u_foldCase(take_character(rest), U_FOLD_CASE_DEFAULT); }

size_t tw_name_fold(const char *name, char *folded, size_t room) {
  return fold(trimmed(name), next_folded, folded, room);
}

size_t tw_value_fold(const char *value, char *folded, size_t room) {
  return fold(tw_text_trimmed(tw_text_of(value)), next_without_case, folded, room);
}

typedef struct {
  UChar32 characters[LONGEST_COMPARED];
  int length;
} spelling;

static spelling spelling_of(const char *name) {
  spelling result = {0};
  for (tw_text rest = trimmed(name); rest.size && result.length < LONGEST_COMPARED;)
    result.characters[result.length++] = next_folded(&rest);
  return result;
}

/* Insertions, deletions, replacements and swaps of neighbours. */
static int slips_between(const spelling *a, const spelling *b) {
  uint8_t cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1] = {{0}};
  const UChar32 *x = a->characters, *y = b->characters;
  for (int i = 0; i <= a->length; i++) {
    for (int j = 0; j <= b->length; j++) {
      int least = i + j;
      if (i && j)
        least = TW_MIN(TW_MIN(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + (x[i - 1] != y[j - 1]));
      if (i > 1 && j > 1 && x[i - 1] == y[j - 2] && x[i - 2] == y[j - 1]) least = TW_MIN(least, cost[i - 2][j - 2] + 1);
      cost[i][j] = (uint8_t)least;
    }
  }
  return cost[a->length][b->length];
}

int32_t tw_name_nearest(const char *wanted, const char *const *names, uint32_t count) {
  spelling typed = spelling_of(wanted);
  int32_t nearest = TW_NO_NAME;
  int fewest = LONGEST_COMPARED;
  for (uint32_t i = 0; i < count; i++) {
    spelling name = spelling_of(names[i]);
    int slips = slips_between(&typed, &name), longer = TW_MAX(typed.length, name.length);
    if (slips < fewest && slips < longer && slips <= (longer + 2) / 3) {
      fewest = slips;
      nearest = (int32_t)i;
    }
  }
  return nearest;
}
