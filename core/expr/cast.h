/* Casts, written or implied. Each is a short chain of nodes, and text is read and written by core/value/convert.h. */
#ifndef TW_CAST_H
#define TW_CAST_H

#include "core/expr/node.h"

tw_node *tw_cast(tw_compiler *compiler, tw_node *operand, tw_dt type);
/* Turns a DT_R4 into the DT_R8 that is written with the same digits: 0.1, not 0.10000000149. Others pass through. */
tw_node *tw_as_written(tw_compiler *compiler, tw_node *operand);
bool tw_code_page_exists(uint32_t code_page);

/* The parts of tw_cast. */

/* The same values under another type that is held the same way. */
tw_node *tw_relabel(tw_compiler *compiler, tw_node *operand, tw_dt type);
/* Between dates and times, and between dates and DT_R8. */
tw_node *tw_cast_moment(tw_compiler *compiler, tw_node *operand, tw_dt type);
/* UTC ticks on this machine's clock. */
int64_t tw_local_ticks(int64_t utc);
/* Text to the roomiest type of the family that `type` is in. */
tw_node *tw_read_text(tw_compiler *compiler, tw_node *operand, tw_dt type);
/* Anything to text of any length. */
tw_node *tw_write_text(tw_compiler *compiler, tw_node *operand);
/* Checks text or bytes against the length and the code page of `type`. */
tw_node *tw_fit_text(tw_compiler *compiler, tw_node *operand, tw_dt type);

#endif
