/* Digits, eight to a machine word, so that the length of a number costs no branch. The first character is the lowest
 * byte. Readers load, and writers store, up to 16 bytes past the text's end. */
#ifndef TW_DIGITS_H
#define TW_DIGITS_H

#include "core/value/scalar.h"

#define TW_EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))
enum { TW_EIGHT_DIGITS = 100000000 };

/* The characters as digit values, moved to the top so that zeros lead. `count` is 1 to 8. */
TW_INLINE uint64_t tw_load_digits(const char *text, size_t count) {
  return (tw_load64(text) ^ TW_EACH_BYTE('0')) << (64 - 8 * count);
}

/* Sets the top bit of each byte that is above 9. */
TW_INLINE uint64_t tw_non_digits(uint64_t word) { return ((word + TW_EACH_BYTE(0x76)) | word) & TW_EACH_BYTE(0x80); }

TW_INLINE uint64_t tw_join_digits(uint64_t word) {
  word = (word * (1 + (10 << 8))) >> 8 & UINT64_C(0x00FF00FF00FF00FF);
  word = (word * (1 + (100 << 16))) >> 16 & UINT64_C(0x0000FFFF0000FFFF);
  return (word * (1 + (UINT64_C(10000) << 32))) >> 32;
}

/* Reads 1 to 16 digits. False for anything else. */
TW_INLINE bool tw_read_digits(const char *text, size_t count, uint64_t *number) {
  if (TW_LIKELY(count - 1 < 8)) {
    uint64_t word = tw_load_digits(text, count);
    *number = tw_join_digits(word);
    return !tw_non_digits(word);
  }
  if (count - 1 >= 16) return false;
  uint64_t high = tw_load_digits(text, count - 8), low = tw_load_digits(text + count - 8, 8);
  *number = tw_join_digits(high) * TW_EIGHT_DIGITS + tw_join_digits(low);
  return !(tw_non_digits(high) | tw_non_digits(low));
}

/* The reverse of tw_join_digits. Each step halves all the lanes at once, dividing by a multiplication. */
TW_INLINE uint64_t tw_split_digits(uint32_t number) {
  uint64_t high = number / 10000, word = high | (number - high * 10000) << 32;
  high = (word * 10486) >> 20 & UINT64_C(0x0000007F0000007F);
  word = (word << 16) - high * ((100 << 16) - 1);
  high = (word * 103) >> 10 & UINT64_C(0x000F000F000F000F);
  return (word << 8) - high * ((10 << 8) - 1);
}

/* Writes a split number without its leading zeros, but with at least `least` digits, which is 1 to 8. */
TW_INLINE char *tw_write_split(char *out, uint64_t word, uint32_t least) {
  uint32_t zeros = (uint32_t)__builtin_ctzll(word | UINT64_C(1) << (64 - 8 * least)) / 8;
  tw_store64(out, (word | TW_EACH_BYTE('0')) >> 8 * zeros);
  return out + 8 - zeros;
}

TW_INLINE char *tw_write_padded(char *out, uint32_t number, uint32_t least) {
  return tw_write_split(out, tw_split_digits(number), least);
}

TW_INLINE char *tw_write_unsigned(char *out, uint64_t number) {
  if (TW_LIKELY(number < TW_EIGHT_DIGITS)) return tw_write_padded(out, (uint32_t)number, 1);
  uint64_t high = number / TW_EIGHT_DIGITS;
  bool longest = high >= TW_EIGHT_DIGITS;
  if (longest) out = tw_write_padded(out, (uint32_t)(high / TW_EIGHT_DIGITS), 1);
  out = tw_write_padded(out, (uint32_t)(high % TW_EIGHT_DIGITS), longest ? 8 : 1);
  return tw_write_padded(out, (uint32_t)(number % TW_EIGHT_DIGITS), 8);
}

TW_INLINE uint64_t tw_magnitude(int64_t number) {
  uint64_t sign = (uint64_t)(number >> 63);
  return ((uint64_t)number ^ sign) - sign;
}

TW_INLINE char *tw_write_integer(char *out, int64_t number) {
  *out = '-';
  return tw_write_unsigned(out + (number < 0), tw_magnitude(number));
}

/* `scale` is 1 to 7, so that the mark falls among the last eight digits. */
TW_INLINE char *tw_write_decimal(char *out, int64_t units, uint32_t scale, char mark) {
  uint64_t number = tw_magnitude(units);
  uint32_t least = scale + 1;
  *out = '-';
  out += units < 0;
  if (TW_UNLIKELY(number >= TW_EIGHT_DIGITS)) {
    out = tw_write_unsigned(out, number / TW_EIGHT_DIGITS);
    number %= TW_EIGHT_DIGITS;
    least = 8;
  }
  uint64_t word = tw_split_digits((uint32_t)number);
  out = tw_write_split(out, word, least);
  *(out - scale) = mark;
  tw_store64(out - scale + 1, (word | TW_EACH_BYTE('0')) >> (64 - 8 * scale));
  return out + 1;
}

extern const char tw_digit_pairs[]; /* "00" to "99" */

TW_INLINE char *tw_write_pair(char *out, size_t number) {
  memcpy(out, tw_digit_pairs + 2 * number, 2);
  return out + 2;
}

TW_INLINE uint32_t tw_read_pair(const char *digits) { return (uint32_t)(digits[0] * 10 + digits[1] - '0' * 11); }

#endif
