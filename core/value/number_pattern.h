/* .NET number patterns, standard (N2) and custom (#,##0.00), for printing.
 *
 * A pattern is compiled once, into an arena, for one type and one locale. Both kinds become sections: lists of pieces
 * that say where the digits go among the text. Printing spells the number out in decimal digits and rounds those, ties
 * away from zero, so no value passes through a double that was not one already. */
#ifndef TW_NUMBER_PATTERN_H
#define TW_NUMBER_PATTERN_H

#include "core/base/error.h"
#include "core/value/scalar.h"

typedef enum { TW_PIECE_TEXT, TW_PIECE_WHOLE, TW_PIECE_POINT, TW_PIECE_DECIMALS, TW_PIECE_EXPONENT } tw_piece_kind;

typedef struct {
  tw_piece_kind kind;
  int count;        /* bytes of text, placeholders, or the least digits of an exponent */
  const char *text; /* with slack; of an exponent, its letter and perhaps a sign */
} tw_number_piece;

typedef struct {
  tw_number_piece *pieces;
  int count;
  int wholes, decimals;             /* placeholders on each side of the point */
  int least_wholes, least_decimals; /* of those, the ones that show a zero */
  int shift;                        /* the power of ten that the value is multiplied by */
  bool grouped, scientific;
} tw_number_section;

typedef struct {
  tw_type type;
  const tw_locale *locale;
  tw_number_section positive, negative, zero; /* the last two are empty where the first serves */
  tw_number_section extreme;                  /* for G and R, when the number is too large or small to write out */
  char letter;                                /* of a standard pattern, as it was written */
  int significant;                            /* digits that G and R round to; 0 for any other pattern */
  int double_digits;                          /* that a double is taken to have; 0 for the fewest that identify it */
  const bool *marked; /* by the number of whole digits that follow: whether a group mark goes there */
  char group_mark[8];
  size_t group_mark_size;
  size_t room; /* that printing needs */
} tw_number_pattern;

/* NULL, with the reason, if the pattern is bad or does not suit the type. */
const tw_number_pattern *tw_number_pattern_new(tw_arena *arena, const char *text, tw_type type, const tw_locale *locale,
                                               tw_error *error);
/* Returns the end of what it wrote. */
char *tw_number_pattern_print(const tw_number_pattern *pattern, char *out, const tw_scalar *value);

#endif
