/* The steps that write a dimension and look rows up in one.
 *
 * Both hold the table's versions in a hash table of members, in the form of an IMAGE: the columns that matter, with the
 * table's types and the key first. Input rows take the same form. Keys match by their bytes; those that find no live
 * version are then shown to the database, whose collation may know them after all. Lua words all SQL, and calls these
 * on the main thread while the step has the connection to itself:
 *
 *   before the input   tw_dimension_read
 *   after it           tw_dimension_stage_strangers and tw_dimension_merge, if the key has text
 *   to write           tw_dimension_compare; tw_dimension_stage_updates; tw_dimension_insert; if the database refuses,
 *                      the same for fewer members and rows, down to one for tw_dimension_bar
 *   to infer           tw_dimension_infer; tw_dimension_insert; tw_dimension_read
 *
 * The input waits in a spool meanwhile, and is then given back in order: matched, or with its errors. */
#ifndef TW_DIMENSION_H
#define TW_DIMENSION_H

#include "adapters/database/driver.h"
#include "core/store/key.h"

TW_FFI_BEGIN
typedef enum {
  TW_ROLE_KEY,
  TW_ROLE_FIXED,
  TW_ROLE_CHANGING,
  TW_ROLE_HISTORICAL,
  TW_ROLE_TRACKED,  /* changes in the live version only */
  TW_ROLE_PREVIOUS, /* what the column `follows` held before */
  TW_ROLE_CARRIED,  /* only looked up */
  TW_ROLE_FROM,     /* at most one column has each of the rest */
  TW_ROLE_TO,
  TW_ROLE_CURRENT,
  TW_ROLE_INFERRED,
  TW_ROLE_HASH,
  TW_ROLE_MODIFIED,
  TW_ROLE_SURROGATE,
  TW_ROLE_MOMENT, /* an input row's date, where that is not the start of a version */
  TW_ROLES,
} tw_role;

typedef struct {
  uint8_t role;
  int32_t source;                           /* the input column; -1 for none */
  tw_text constant;                         /* stands in for it, if it has `bytes` */
  const tw_conversion *conversion, *parser; /* from either of those; from the database's text */
  uint32_t follows;
  bool is_padded;  /* the database adds or drops spaces at its end */
  bool is_single;  /* it keeps a double as a float */
  bool is_numeral; /* it keeps text as a number */
} tw_dimension_column;

/* What a staged row asks of its member's live version. */
typedef enum { TW_VERSION_KEEP, TW_VERSION_CLOSE, TW_VERSION_AMEND } tw_version_action;

typedef struct {
  uint64_t added, changed, versioned, inferred, unchanged; /* input rows, or placeholders for a lookup */
  uint64_t strangers, inserts, closes, amends, spreads;    /* what there is to send */
  uint64_t postponed;                                      /* input rows that a comparison left out */
} tw_dimension_counts;

typedef struct {
  tw_db *db;
  const char *name; /* for messages */
  tw_schema image;
  const tw_dimension_column *columns;
  tw_key key, attributes; /* of the image; the second is what a hash is made from, if one is to be made */
  tw_db_table table;      /* the first columns of the image, which an insert sets */
  const tw_conversion *number_parser;
  bool is_dated;         /* each row has a date of its own */
  const uint32_t *added; /* of a lookup: the image's column for each that it adds */
  tw_dimension_counts counts;
  bool was_refused; /* the last load failed for its data */
} tw_dimension;

bool tw_dimension_write_init(tw_step *step, tw_dimension *plan, tw_error *error);
bool tw_dimension_lookup_init(tw_step *step, tw_dimension *plan, tw_error *error);

/* Takes in versions, from a query for the first columns of the image. Members that had some before keep just those. */
bool tw_dimension_read(tw_step *step, const char *sql, tw_error *error);
/* Loads the key and a number for each member that the input names and that has no live version. */
bool tw_dimension_stage_strangers(tw_step *step, const tw_db_table *table, tw_error *error);
/* The query gives keys, each with the number of a stranger that is the same member. */
bool tw_dimension_merge(tw_step *step, const char *sql, tw_error *error);

uint32_t tw_dimension_rows(const tw_step *step);
/* Works out what to send, and the counts, for the members whose first rows have ordinals from `first` to `last`. Each
 * takes only its earliest `most_rows`. It replaces the results of the comparison before. */
bool tw_dimension_compare(tw_step *step, uint32_t first, uint32_t last, uint32_t most_rows, tw_error *error);
/* Refuses the row that was compared last, and leaves it out from now on. */
bool tw_dimension_bar(tw_step *step, const char *reason, tw_error *error);
/* The table has the first columns of the image, a tw_version_action, and whether Type 1 changes reach old versions. */
bool tw_dimension_stage_updates(tw_step *step, const tw_db_table *table, tw_error *error);
bool tw_dimension_infer(tw_step *step, tw_error *error);
/* The query gives the number after which surrogates go on, where an insert sets them. */
bool tw_dimension_read_last_surrogate(tw_step *step, const char *sql, tw_error *error);
/* Inserts the new versions in input order. */
bool tw_dimension_insert(tw_step *step, tw_error *error);
TW_FFI_END

#endif
