/* Most comparisons are settled by the first ASCII letter or digit that differs, which a table of ranks can do. ICU does
 * the rest. */
#include "core/value/collator.h"

#include <unicode/ucol.h>
#include <unicode/uset.h>
#include <unicode/ustring.h>

enum { ASCII = 128, LONGEST_CONTRACTION = 32 };

struct tw_collator {
  UCollator *icu;
  uint8_t ranks[256]; /* by byte, whatever the case; 0 where only ICU can tell */
};

/* Characters that weigh otherwise in company, as ch does in Czech, get no rank. Company that is not ASCII is left to
 * tw_collator_compare. */
static void unrank_contractions(tw_collator *collator, UErrorCode *status) {
  USet *contractions = uset_openEmpty();
  ucol_getContractionsAndExpansions(collator->icu, contractions, NULL, true, status);
  for (int32_t item = 0; U_SUCCESS(*status) && item < uset_getItemCount(contractions); item++) {
    UChar text[LONGEST_CONTRACTION];
    UChar32 first, last;
    int32_t size = uset_getItem(contractions, item, &first, &last, text, LONGEST_CONTRACTION, status);
    if (size > 1 && text[0] < ASCII && text[1] < ASCII) collator->ranks[text[0]] = 0;
  }
  uset_close(contractions);
}

static void rank_ascii(tw_collator *collator, UErrorCode *status) {
  if (ucol_getAttribute(collator->icu, UCOL_NUMERIC_COLLATION, status) == UCOL_ON) return;
  UColAttributeValue strength = ucol_getStrength(collator->icu);
  ucol_setStrength(collator->icu, UCOL_PRIMARY);
  uint8_t weights[ASCII][8] = {0};
  for (int c = ' '; c < ASCII; c++)
    ucol_getSortKey(collator->icu, &(UChar){(UChar)c}, 1, weights[c], sizeof *weights - 1);
  ucol_setStrength(collator->icu, strength);
  for (int c = ' '; c < ASCII; c++)
    for (int other = ' '; *weights[c] && other < ASCII; other++)
      collator->ranks[c] += memcmp(weights[other], weights[c], sizeof *weights) <= 0;
  unrank_contractions(collator, status);
}

static void close_icu(void *icu) { ucol_close(icu); }

const tw_collator *tw_collator_new(tw_arena *arena, const char *id, tw_error *error) {
  UErrorCode status = U_ZERO_ERROR;
  tw_collator *collator = TW_NEW(arena, tw_collator);
  if (collator) collator->icu = ucol_open(id, &status);
  if (!collator || !tw_arena_defer(arena, close_icu, collator->icu)) status = U_MEMORY_ALLOCATION_ERROR;
  if (U_SUCCESS(status)) rank_ascii(collator, &status);
  if (U_SUCCESS(status)) return collator;
  tw_fail(error, "the text order of %s cannot be loaded: %s", id, u_errorName(status));
  return NULL;
}

static bool ascii_follows(tw_text text, size_t at) {
  return at + 1 == text.size || (uint8_t)text.bytes[at + 1] < ASCII;
}

int tw_collator_compare(const tw_collator *collator, tw_text a, tw_text b) {
  size_t shared = TW_MIN(a.size, b.size);
  for (size_t at = 0; at < shared; at++) {
    int x = collator->ranks[(uint8_t)a.bytes[at]], y = collator->ranks[(uint8_t)b.bytes[at]];
    if (!x || !y) break;
    if (x == y) continue;
    if (ascii_follows(a, at) && ascii_follows(b, at)) return x - y;
    break;
  }
  int by_bytes = shared ? memcmp(a.bytes, b.bytes, shared) : 0;
  if (!by_bytes) by_bytes = (a.size > b.size) - (a.size < b.size);
  if (!by_bytes) return 0;
  UErrorCode status = U_ZERO_ERROR;
  int order = ucol_strcollUTF8(collator->icu, a.bytes, (int32_t)a.size, b.bytes, (int32_t)b.size, &status);
  return order ? order : by_bytes;
}

tw_text tw_collator_weights(const tw_collator *collator, tw_arena *arena, tw_text text) {
  UErrorCode status = U_ZERO_ERROR;
  int32_t length = 0, room = 0, needed = 2 * (int32_t)text.size + 16;
  UChar *wide = TW_TAKE_ARRAY(arena, UChar, text.size + 1);
  if (!wide) return (tw_text){0};
  u_strFromUTF8WithSub(wide, (int32_t)text.size + 1, &length, text.bytes, (int32_t)text.size, 0xFFFD, NULL, &status);
  char *weights = NULL;
  while (needed > room) {
    room = needed;
    weights = tw_arena_take(arena, (size_t)room);
    needed = weights ? ucol_getSortKey(collator->icu, wide, length, (uint8_t *)weights, room) : 0;
  }
  return needed ? (tw_text){weights, (size_t)needed - 1} : (tw_text){0};
}
