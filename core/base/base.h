/* What every module shares: the standard headers, the FFI markers, and the text view. */
#ifndef TW_BASE_H
#define TW_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* The build hands whatever stands between these two markers, in any header, to LuaJIT's ffi.cdef. */
#ifndef TW_FFI_SCAN
#define TW_FFI_BEGIN
#define TW_FFI_END
#endif

#define TW_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define TW_MIN(a, b) ((a) < (b) ? (a) : (b))
#define TW_MAX(a, b) ((a) > (b) ? (a) : (b))
#define TW_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define TW_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define TW_INLINE static inline __attribute__((always_inline))
#define TW_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

__extension__ typedef __int128 tw_int128;
__extension__ typedef unsigned __int128 tw_uint128;

TW_FFI_BEGIN
/* Bytes that belong to someone else. There is no terminator. */
typedef struct {
  const char *bytes;
  size_t size;
} tw_text;
TW_FFI_END

/* All counted memory is followed by this many readable bytes, so a loop may load whole words past the end of a text.
 * Text in a vector always has them; a C literal or a Lua string must be copied before it goes into one. */
enum { TW_SLACK = 64 };

static inline tw_text tw_text_of(const char *string) { return (tw_text){string, strlen(string)}; }

static inline bool tw_text_equal(tw_text a, tw_text b) {
  return a.size == b.size && (a.size == 0 || memcmp(a.bytes, b.bytes, a.size) == 0);
}

/* Without its outer spaces and tabs. */
static inline tw_text tw_text_trimmed(tw_text text) {
  while (text.size && (text.bytes[0] == ' ' || text.bytes[0] == '\t')) text = (tw_text){text.bytes + 1, text.size - 1};
  while (text.size && (text.bytes[text.size - 1] == ' ' || text.bytes[text.size - 1] == '\t')) text.size--;
  return text;
}

/* Copies in strides, which beats memcpy on short texts. Both sides need slack, and up to 31 bytes after the copy are
 * overwritten. Returns the end of the copy. */
TW_INLINE char *tw_copy_loosely(char *to, const char *from, size_t size) {
  char stride[32]; /* the overshoot of one side may reach the other */
  memcpy(stride, from, 32);
  memcpy(to, stride, 32);
  if (TW_UNLIKELY(size > 32)) memcpy(to + 32, from + 32, size - 32);
  return to + size;
}

TW_INLINE uint32_t tw_load32(const void *from) {
  uint32_t word;
  memcpy(&word, from, sizeof word);
  return word;
}

TW_INLINE uint64_t tw_load64(const void *from) {
  uint64_t word;
  memcpy(&word, from, sizeof word);
  return word;
}

TW_INLINE void tw_store32(void *to, uint32_t word) { memcpy(to, &word, sizeof word); }
TW_INLINE void tw_store64(void *to, uint64_t word) { memcpy(to, &word, sizeof word); }

#endif
