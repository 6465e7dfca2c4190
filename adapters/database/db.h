/* A connection as Lua uses it, whatever its driver, and the source that reads a query. */
#ifndef TW_DB_H
#define TW_DB_H

#include "adapters/database/driver.h"

TW_FFI_BEGIN
void tw_db_close(tw_db *db);
tw_db_outcome tw_db_execute(tw_db *db, const tw_db_statement *statement, uint64_t *changed, tw_error *error);
bool tw_db_describe(tw_db *db, const tw_db_statement *query, tw_arena *arena, tw_db_shape *shape, tw_error *error);

/* Call order for a query: open, next until the work's capacity is 0, and finish, also after a failure. */
bool tw_db_open(tw_db *db, const tw_db_statement *query, tw_arena *arena, tw_db_shape *shape, tw_error *error);
bool tw_db_next(tw_db *db, const tw_db_shape *shape, tw_work *work, tw_field *fields, tw_error *error);
void tw_db_finish(tw_db *db);

typedef struct {
  tw_db *db; /* the caller closes it after the run */
  tw_db_statement query;
  tw_db_shape shape; /* as it was when the source was declared */
  const tw_intake *intake;
} tw_db_reading;

bool tw_db_source_init(tw_step *step, const tw_db_reading *options, tw_error *error);
TW_FFI_END

#endif
