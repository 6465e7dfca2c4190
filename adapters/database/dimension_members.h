/* What writing a dimension and looking up in one share: the members, their way to and from the database, and the spool
 * in which the input waits. See dimension.h. A function that fails with a blank error has run out of memory. */
#ifndef TW_DIMENSION_MEMBERS_H
#define TW_DIMENSION_MEMBERS_H

#include "adapters/database/dimension.h"
#include "core/store/groups.h"
#include "core/store/spool.h"

enum { TW_DIMENSION_CHUNK = 2048, TW_DIMENSION_LOAD = 16384 }; /* the rows that are compared, and sent, at once */

typedef struct tw_version {
  struct tw_version *next; /* in no order */
  const char *record;
  int64_t from, to; /* in ticks; an open end is the least or the greatest number */
  bool is_live;
} tw_version;

typedef struct tw_member {
  tw_version *versions;
  struct tw_member *same_as; /* another spelling of the key, which stands for this one */
  uint32_t last_row;         /* 1 + the ordinal of the last input row that names it, when writing */
  uint8_t reading;           /* which reading gave its versions, from 1 */
  bool has_live, is_stranger;
} tw_member;

typedef struct {
  tw_member *member;
  const char *record;
} tw_stranger;

typedef struct {
  tw_dimension *plan;
  int32_t places[TW_ROLES]; /* of the columns whose role is theirs alone; -1 for none */
  tw_groups members;
  tw_arena arena, scratch;
  uint8_t readings;
  int64_t last_surrogate;
  tw_buffer strangers;     /* tw_stranger, in input order */
  tw_buffer inserts;       /* records of the image, in input order; a NULL is passed over */
  tw_buffer rows;          /* what is known of each input row, when writing */
  tw_buffer updates;       /* records of the image, when writing */
  tw_arena results;        /* holds those of the latest comparison */
  uint32_t linked, latest; /* how many rows are chained to their members, and the one that was compared last */
  tw_schema waiting;       /* the input, as it is spooled */
  tw_spool spool;
  const tw_spool_block *unread;
  uint32_t given;
} tw_members;

/* An input batch, made ready for its turn. */
typedef struct {
  tw_batch image; /* of the rows without a fault */
  tw_group_keys keys;
  tw_records waiting;
  const char **records; /* by row */
  tw_member **members;  /* by row */
} tw_arrival;

/* A block of the spool, on its way out. */
typedef struct {
  const tw_spool_block *block;
  uint32_t first; /* the ordinal of its first row */
} tw_departure;

static inline tw_member *tw_member_itself(tw_member *member) {
  while (member->same_as) member = member->same_as;
  return member;
}

tw_members *tw_members_start(tw_step *step, tw_dimension *plan, tw_error *error);
/* The ticks of a date or a timestamp; `otherwise` if it is NULL or no column has the role. */
int64_t tw_members_ticks(const tw_members *self, const tw_vector *image, tw_role role, uint32_t row, int64_t otherwise);
/* Gives the input the form of the image. A row that does not fit gets a fault, and is left out. */
bool tw_members_image(const tw_members *self, tw_call *call, const tw_batch *input, tw_arrival *arrival);
/* Packs the image's rows into the arena, and lists them by row. */
const char **tw_members_pack(const tw_members *self, tw_work *work, tw_arena *arena, const tw_batch *image);
bool tw_members_note_stranger(tw_members *self, tw_member *member, const char *record);
/* Loads the batch's first columns. */
bool tw_members_load(const tw_members *self, const tw_db_table *table, tw_work *work, const tw_batch *batch,
                     tw_error *error);
/* A `claim` whose state is a tw_departure, and the batch that it stands for. */
tw_flow tw_members_claim(tw_step *step, tw_call *call);
bool tw_members_departing(const tw_members *self, tw_call *call, tw_batch *batch);

static inline bool tw_explained(bool succeeded, tw_error *error) {
  return succeeded || (!error->reason[0] && tw_fail_memory(error));
}

#endif
