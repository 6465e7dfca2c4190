/* For columns that take text and keep a number: NUMERIC with no precision. */
#ifndef TW_NUMERAL_H
#define TW_NUMERAL_H

#include "adapters/database/driver.h"

/* Without the zeros that end its decimals, so that 1.50 and 1.5 are spelt alike. Other text stays as it is. */
static inline tw_text tw_numeral_trimmed(tw_text text) {
  size_t point = text.size;
  while (point && text.bytes[point - 1] >= '0' && text.bytes[point - 1] <= '9') point--;
  if (!point || text.bytes[point - 1] != '.') return text;
  while (text.bytes[text.size - 1] == '0') text.size--;
  text.size -= text.size == point;
  return text;
}

#endif
