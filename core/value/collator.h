/* Text in a locale's order: the letters decide first, then accents, then case. Texts that ICU holds equal are in code
 * point order, so only identical texts are equal. A collator belongs to its locale, and serves any number of threads.
 */
#ifndef TW_COLLATOR_H
#define TW_COLLATOR_H

#include "core/base/arena.h"
#include "core/base/error.h"

typedef struct tw_collator tw_collator;

/* `id` is ICU's name for a locale. */
const tw_collator *tw_collator_new(tw_arena *arena, const char *id, tw_error *error);

/* Negative, zero or positive, as strcmp is. */
int tw_collator_compare(const tw_collator *collator, tw_text a, tw_text b);

/* Bytes, none of them zero, whose order is ICU's order of the texts; ties are left to the caller. `bytes` is NULL when
 * memory runs out. */
tw_text tw_collator_weights(const tw_collator *collator, tw_arena *arena, tw_text text);

#endif
