/* Checks UTF-8. The vector path, after Keiser and Lemire, only says how far the text is certainly right; ICU's decoder
 * goes over the rest and finds the place of a fault. */
#include "core/base/utf8.h"

#include <unicode/utf8.h>

#include "core/base/cpu.h"

#ifdef TW_AVX2
/* What can be wrong with a pair of bytes. Each of three nibbles allows some of these; what all three allow is there. */
enum {
  SHORT = 1,
  LONG = 2,
  OVERLONG_3 = 4,
  LARGE = 8,
  SURROGATE = 16,
  OVERLONG_2 = 32,
  EDGE_4 = 64,
  TWO_TAILS = 128,
  ANY = SHORT | LONG | TWO_TAILS,
  HUGE = ANY | LARGE | EDGE_4,
  TAIL = LONG | OVERLONG_2 | TWO_TAILS,
};

/* clang-format off */
static const uint8_t by_first_high[16] = {
    LONG, LONG, LONG, LONG, LONG, LONG, LONG, LONG, TWO_TAILS, TWO_TAILS, TWO_TAILS, TWO_TAILS,
    SHORT | OVERLONG_2, SHORT, SHORT | OVERLONG_3 | SURROGATE, SHORT | LARGE | EDGE_4};
static const uint8_t by_first_low[16] = {
    ANY | OVERLONG_2 | OVERLONG_3 | EDGE_4, ANY | OVERLONG_2, ANY, ANY, ANY | LARGE, HUGE, HUGE, HUGE,
    HUGE, HUGE, HUGE, HUGE, HUGE, HUGE | SURROGATE, HUGE, HUGE};
static const uint8_t by_second_high[16] = {
    SHORT, SHORT, SHORT, SHORT, SHORT, SHORT, SHORT, SHORT, TAIL | OVERLONG_3 | EDGE_4, TAIL | OVERLONG_3 | LARGE,
    TAIL | SURROGATE | LARGE, TAIL | SURROGATE | LARGE, SHORT, SHORT, SHORT, SHORT};
/* clang-format on */

TW_AVX2 TW_INLINE __m256i look_up(const uint8_t *table, __m256i nibbles) {
  return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)table)),
                             nibbles & _mm256_set1_epi8(15));
}

TW_AVX2 static size_t surely_valid(const char *bytes, size_t size) {
  __m256i previous = _mm256_setzero_si256();
  size_t at = 0;
  for (; at + 32 <= size; at += 32) {
    __m256i current = _mm256_loadu_si256((const __m256i *)(bytes + at));
    __m256i joint = _mm256_permute2x128_si256(previous, current, 0x21);
    __m256i first = _mm256_alignr_epi8(current, joint, 15);
    __m256i faults = look_up(by_first_high, _mm256_srli_epi16(first, 4)) & look_up(by_first_low, first) &
                     look_up(by_second_high, _mm256_srli_epi16(current, 4));
    /* Two tails in a row are right exactly where a lead of three or four bytes asks for them. */
    __m256i asked = _mm256_subs_epu8(_mm256_alignr_epi8(current, joint, 14), _mm256_set1_epi8(0xE0 - 0x80)) |
                    _mm256_subs_epu8(_mm256_alignr_epi8(current, joint, 13), _mm256_set1_epi8(0xF0 - 0x80));
    faults ^= asked & _mm256_set1_epi8((char)TWO_TAILS);
    if (!_mm256_testz_si256(faults, faults)) break;
    previous = current;
  }
  while (at > 0 && U8_IS_TRAIL(bytes[--at])) continue; /* the last character may go on past the checked part */
  return at;
}
#endif

size_t tw_utf8_valid_size(const char *bytes, size_t size) {
  size_t at = 0;
#ifdef TW_AVX2
  if (size >= 32 && tw_cpu_has_avx2()) at = surely_valid(bytes, size);
#endif
  while (at < size) {
    if (at + 8 <= size && !(tw_load64(bytes + at) & UINT64_C(0x8080808080808080))) {
      at += 8;
      continue;
    }
    int32_t used = 0, left = (int32_t)TW_MIN(size - at, U8_MAX_LENGTH);
    UChar32 character;
    U8_NEXT(bytes + at, used, left, character);
    if (character < 0) break;
    at += (size_t)used;
  }
  return at;
}

uint32_t tw_utf8_length(const char *bytes, size_t size) {
  uint32_t length = 0;
  for (size_t at = 0; at < size; at++) length += !U8_IS_TRAIL(bytes[at]);
  return length;
}
