/* How PostgreSQL's types and Tideway's stand for each other. */
#include "adapters/postgres/postgres.h"

/* The numbers of built-in types are fixed for all time. */
enum { INT2 = 21, OID = 26, FLOAT4 = 700, CHAR = 1042, VARCHAR = 1043, MODIFIER_BIAS = 4 };

const unsigned tw_postgres_oids[] = {
    [TW_STRING] = 0,  [TW_BYTES] = 17,       [TW_BOOL] = 16,          [TW_INT] = 23,
    [TW_BIGINT] = 20, [TW_DECIMAL] = 1700,   [TW_DOUBLE] = 701,       [TW_DATE] = 1082,
    [TW_TIME] = 1083, [TW_TIMESTAMP] = 1114, [TW_TIMESTAMPTZ] = 1184, [TW_GUID] = 2950,
};

static tw_type numeric(uint32_t limits) {
  uint32_t precision = limits >> 16, scale = limits & 0xFFFF; /* a negative scale comes out large */
  if (precision == 0 || precision > TW_MOST_DIGITS || scale > precision) return (tw_type){.kind = TW_STRING};
  return (tw_type){.kind = TW_DECIMAL, .precision = (uint8_t)precision, .scale = (uint8_t)scale};
}

tw_type tw_postgres_type(uint32_t oid, int32_t modifier) {
  uint32_t limits = modifier > MODIFIER_BIAS ? (uint32_t)modifier - MODIFIER_BIAS : 0;
  if (oid == CHAR || oid == VARCHAR) return (tw_type){.kind = TW_STRING, .length = limits};
  if (oid == INT2) return (tw_type){.kind = TW_INT};
  if (oid == OID) return (tw_type){.kind = TW_BIGINT};
  if (oid == FLOAT4) return (tw_type){.kind = TW_DOUBLE};
  if (oid == tw_postgres_oids[TW_DECIMAL]) return numeric(limits);
  for (size_t kind = 0; kind < TW_COUNT(tw_postgres_oids); kind++)
    if (oid == tw_postgres_oids[kind]) return (tw_type){.kind = (uint8_t)kind};
  return (tw_type){.kind = TW_STRING};
}

const char *tw_postgres_too_fine(tw_type type, tw_text written, size_t digits_kept) {
  if (type.kind < TW_TIME || type.kind > TW_TIMESTAMPTZ) return NULL;
  const char *point = memchr(written.bytes, '.', written.size);
  if (!point) return NULL;
  size_t digits = 0, rest = (size_t)(written.bytes + written.size - point) - 1;
  while (digits < rest && point[digits + 1] >= '0' && point[digits + 1] <= '9') digits++;
  if (digits > 6) return "finer than the microseconds that PostgreSQL keeps";
  return digits > digits_kept ? "has more decimals of a second than the column keeps" : NULL;
}
