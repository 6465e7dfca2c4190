/* The loader: the step through which rows reach a database.
 *
 * It types each batch to the table's columns and encodes it on any thread. In its turn it gathers a chunk, and loads
 * that under a savepoint. When the database refuses a chunk it goes back and tries shorter runs of rows, so good rows
 * still go in bulk and each bad one gets the database's own reason. Refused rows wait in a sorter, and come out of the
 * side output in a later stage, in input order. If they would fail the run, the first does so at once.
 *
 * Rows are numbered from 0 as they come. A staging table gets that ordinal as its last column, so that whoever applies
 * the table later can refuse rows by it.
 *
 * Call order: tw_loader_init; tw_loader_aim, before the first row; the input, to its end; tw_loader_refuse, for staged
 * rows; tw_loader_conclude; the step produces. All that it is given must last as long as the run. */
#ifndef TW_LOADER_H
#define TW_LOADER_H

#include "adapters/database/driver.h"
#include "core/steps/typing.h"

TW_FFI_BEGIN
typedef struct {
  tw_db *db;
  const char *set_savepoint, *undo_savepoint, *release_savepoint;
  tw_typing typing;    /* one entry for each column that is loaded; `conversion` is NULL if there is nothing to do */
  tw_db_table direct;  /* `name` is NULL to stage every row */
  tw_db_table staging; /* `name` is NULL for none. With both, rows are staged once many have been refused */
  bool is_statement;   /* the name of `direct` is SQL to execute for each row */
} tw_load_plan;

enum { TW_TALLY_LOADED = 1, TW_TALLY_STAGED };

bool tw_loader_init(tw_step *step, tw_error *error);
void tw_loader_aim(tw_step *step, const tw_load_plan *plan);
/* Refuses a staged row; the first reason for a row stands. `column` may be NULL. False when memory runs out. */
bool tw_loader_refuse(tw_step *step, uint64_t ordinal, const char *column, const char *reason);
bool tw_loader_conclude(tw_step *step, tw_error *error);
/* How many rows have come, which is one more than the last ordinal. */
uint64_t tw_loader_rows(const tw_step *step);
TW_FFI_END

/* Has only `encode` and `load`, which executes the table's name once for each row. */
extern const tw_db_driver tw_row_by_row;

#endif
