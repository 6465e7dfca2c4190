/* Private to write_dimension: its input rows, which dimension_write.c holds and dimension_compare.c plays. */
#ifndef TW_DIMENSION_ROWS_H
#define TW_DIMENSION_ROWS_H

#include "adapters/database/dimension_members.h"

typedef struct {
  const char *record;
  const tw_fault *fault; /* if it is refused */
  tw_member *member;     /* NULL if it was refused on arrival */
  uint32_t earlier;      /* 1 + the ordinal of the member's row before this one */
  bool is_barred;        /* the database refused it */
} tw_held_row;

static inline tw_held_row *tw_held_rows(const tw_members *self) { return (tw_held_row *)self->rows.bytes; }

/* Keeps a copy of the fault. False when memory runs out. */
bool tw_held_row_refuse(tw_members *self, tw_held_row *held, tw_fault fault);

#endif
