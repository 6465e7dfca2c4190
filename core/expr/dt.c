/* The table of SSIS's types, and the rules by which two of them meet. */
#include "core/expr/dt.h"

#include <stdio.h>

#include "core/value/scalar.h"

const tw_dt_facts tw_dts[DT_COUNT] = {
    [DT_NONE] = {"", "", "", 0, TW_BOOL, 0, 0, 0},
    [DT_BOOL] = {"DT_BOOL", "", "", TW_BOOLS, TW_BOOL, 0, 0, 0},
    [DT_I1] = {"DT_I1", "", "", TW_SIGNED, TW_INT, 3, 0, 0},
    [DT_I2] = {"DT_I2", "", "", TW_SIGNED, TW_INT, 5, 0, 0},
    [DT_I4] = {"DT_I4", "", "", TW_SIGNED, TW_INT, 10, 0, 0},
    [DT_I8] = {"DT_I8", "", "", TW_SIGNED, TW_BIGINT, 19, 0, 0},
    [DT_UI1] = {"DT_UI1", "", "", TW_UNSIGNED, TW_INT, 3, 0, 0},
    [DT_UI2] = {"DT_UI2", "", "", TW_UNSIGNED, TW_INT, 5, 0, 0},
    [DT_UI4] = {"DT_UI4", "", "", TW_UNSIGNED, TW_BIGINT, 10, 0, 0},
    [DT_UI8] = {"DT_UI8", "", "", TW_UNSIGNED, TW_DECIMAL, 20, 0, 0},
    [DT_R4] = {"DT_R4", "", "", TW_FLOATS, TW_DOUBLE, 0, 0, 0},
    [DT_R8] = {"DT_R8", "", "", TW_FLOATS, TW_DOUBLE, 0, 0, 0},
    [DT_CY] = {"DT_CY", "", "", TW_DECIMALS, TW_DECIMAL, 19, 4, 0},
    [DT_DECIMAL] = {"DT_DECIMAL", "s", ",2", TW_DECIMALS, TW_DECIMAL, 29, 0, 28},
    [DT_NUMERIC] = {"DT_NUMERIC", "ps", ",18,2", TW_DECIMALS, TW_DECIMAL, 0, 0, TW_MOST_DIGITS},
    [DT_STR] = {"DT_STR", "lc", ",50,1252", TW_TEXTS, TW_STRING, 0, 0, 8000},
    [DT_WSTR] = {"DT_WSTR", "l", ",50", TW_TEXTS, TW_STRING, 0, 0, 4000},
    [DT_TEXT] = {"DT_TEXT", "c", ",1252", TW_TEXTS, TW_STRING, 0, 0, 0},
    [DT_NTEXT] = {"DT_NTEXT", "", "", TW_TEXTS, TW_STRING, 0, 0, 0},
    [DT_BYTES] = {"DT_BYTES", "l", ",16", TW_BINARIES, TW_BYTES, 0, 0, 8000},
    [DT_IMAGE] = {"DT_IMAGE", "", "", TW_BINARIES, TW_BYTES, 0, 0, 0},
    [DT_GUID] = {"DT_GUID", "", "", TW_GUIDS, TW_GUID, 0, 0, 0},
    [DT_DBDATE] = {"DT_DBDATE", "", "", TW_DATES, TW_DATE, 0, 0, 0},
    [DT_DATE] = {"DT_DATE", "", "", TW_DATES, TW_TIMESTAMP, 0, TW_TICK_DIGITS, 0},
    [DT_FILETIME] = {"DT_FILETIME", "", "", TW_DATES, TW_TIMESTAMP, 0, TW_TICK_DIGITS, 0},
    [DT_DBTIMESTAMP] = {"DT_DBTIMESTAMP", "", "", TW_DATES, TW_TIMESTAMP, 0, 3, 0},
    [DT_DBTIMESTAMP2] = {"DT_DBTIMESTAMP2", "s", ",7", TW_DATES, TW_TIMESTAMP, 0, TW_TICK_DIGITS, TW_TICK_DIGITS},
    [DT_DBTIMESTAMPOFFSET] = {"DT_DBTIMESTAMPOFFSET", "s", ",7", TW_DATES, TW_TIMESTAMPTZ, 0, TW_TICK_DIGITS,
                              TW_TICK_DIGITS},
    [DT_DBTIME] = {"DT_DBTIME", "", "", TW_TIMES, TW_TIME, 0, 0, 0},
    [DT_DBTIME2] = {"DT_DBTIME2", "s", ",7", TW_TIMES, TW_TIME, 0, TW_TICK_DIGITS, TW_TICK_DIGITS},
};

tw_dt tw_dt_plain(tw_dt_id id) {
  return (tw_dt){.id = id, .precision = tw_dts[id].precision, .scale = tw_dts[id].scale};
}

tw_dt tw_dt_numeric(int precision, int scale) {
  return (tw_dt){.id = DT_NUMERIC, .precision = (uint8_t)TW_MIN(precision, TW_MOST_DIGITS), .scale = (uint8_t)scale};
}

tw_dt tw_dt_of_column(tw_type type) {
  static const uint8_t ids[] = {[TW_STRING] = DT_WSTR,
                                [TW_BYTES] = DT_BYTES,
                                [TW_BOOL] = DT_BOOL,
                                [TW_INT] = DT_I4,
                                [TW_BIGINT] = DT_I8,
                                [TW_DOUBLE] = DT_R8,
                                [TW_DATE] = DT_DBDATE,
                                [TW_TIME] = DT_DBTIME,
                                [TW_TIMESTAMP] = DT_DBTIMESTAMP,
                                [TW_TIMESTAMPTZ] = DT_DBTIMESTAMPOFFSET,
                                [TW_GUID] = DT_GUID};
  if (type.kind == TW_DECIMAL) return tw_dt_numeric(type.precision, type.scale);
  tw_dt result = tw_dt_plain(ids[type.kind]);
  /* These two are written as SSIS's usual types are, with no fraction unless there is one, but hold any value. */
  if (type.kind == TW_TIME || type.kind == TW_TIMESTAMP) result.scale = TW_TICK_DIGITS;
  return result;
}

tw_type tw_dt_held_as(tw_dt type) {
  uint8_t kind = tw_dts[type.id].kind;
  if (kind == TW_DECIMAL) return (tw_type){.kind = kind, .precision = type.precision, .scale = type.scale};
  return (tw_type){.kind = kind, .length = kind == TW_STRING ? type.length : 0};
}

static tw_range range_of_bits(int bits, bool is_signed) {
  tw_int128 count = (tw_int128)1 << bits;
  return is_signed ? (tw_range){-count / 2, count / 2 - 1} : (tw_range){0, count - 1};
}

tw_range tw_dt_range(tw_dt type) {
  if (tw_dt_is(type, TW_SIGNED)) return range_of_bits(8 << (type.id - DT_I1), true);
  if (tw_dt_is(type, TW_UNSIGNED)) return range_of_bits(8 << (type.id - DT_UI1), false);
  if (type.id == DT_CY) return range_of_bits(64, true);
  tw_int128 most = type.id == DT_DECIMAL ? range_of_bits(96, false).most : tw_wide_ten(type.precision) - 1;
  return (tw_range){-most, most};
}

static tw_dt common_number(tw_dt a, tw_dt b) {
  if (a.id == DT_R8 || b.id == DT_R8) return tw_dt_plain(DT_R8);
  if (a.id == DT_R4 || b.id == DT_R4) return tw_dt_plain(DT_R4);
  tw_dt low = a.id < b.id ? a : b, high = a.id < b.id ? b : a;
  if (tw_dt_is(low, TW_SIGNED) && tw_dt_is(high, TW_UNSIGNED))
    return tw_dt_plain(high.id == DT_UI8 ? DT_NONE : TW_MAX(low.id, high.id - DT_UI1 + DT_I2));
  if (high.id <= DT_CY) return high;
  int scale = TW_MAX(a.scale, b.scale);
  return tw_dt_numeric(TW_MAX(a.precision - a.scale, b.precision - b.scale) + scale, scale);
}

tw_dt tw_dt_common(tw_dt a, tw_dt b) {
  if (tw_dt_is(a, TW_NUMBERS) && tw_dt_is(b, TW_NUMBERS)) return common_number(a, b);
  if (!tw_dt_is(a, tw_dts[b.id].family)) return tw_dt_plain(DT_NONE);
  if (tw_dt_is(a, TW_TEXTS)) return tw_dt_plain(DT_WSTR);
  tw_dt common = tw_dt_plain(TW_MAX(a.id, b.id));
  common.scale = TW_MAX(a.scale, b.scale);
  if (a.id != b.id && tw_dt_is(a, TW_DATES) && common.id <= DT_DBTIMESTAMP)
    return tw_dt_of_column((tw_type){.kind = TW_TIMESTAMP});
  return common;
}

tw_dt_name tw_dt_name_of(tw_dt type) {
  tw_dt_name name;
  snprintf(name.text, sizeof name.text, "%s (%s)", tw_name_of_type(tw_dt_held_as(type)).text, tw_dts[type.id].name);
  return name;
}
