/* Arenas: memory that is taken piece by piece and given back all at once.
 *
 * Nearly everything lives in one. Whatever is compiled for a run (steps, expressions, conversions) lives in the run's
 * arena and has no free function; whatever is made for a batch lives in its packet's arena, which is rewound and used
 * again. An arena serves one thread at a time. Zero one to begin. Every function returns NULL when memory runs out. */
#ifndef TW_ARENA_H
#define TW_ARENA_H

#include "core/base/base.h"

TW_FFI_BEGIN
typedef struct {
  char *next, *end;              /* the free part of the current chunk */
  struct tw_chunk *chunks;       /* in use, newest first */
  struct tw_chunk *spare_chunks; /* left by a rewind */
  struct tw_cleanup *cleanups;
  size_t size; /* of all chunks */
} tw_arena;

void *tw_arena_zeroed(tw_arena *arena, size_t size);
/* The copy has a terminator, which is not counted in `size`. */
char *tw_arena_copy(tw_arena *arena, const void *bytes, size_t size);
/* Runs the cleanups, frees the memory and leaves the arena ready for use. */
void tw_arena_free(tw_arena *arena);
TW_FFI_END

void *tw_arena_grow(tw_arena *arena, size_t size); /* private to tw_arena_take */

/* Takes `size` bytes, aligned to 16 and not cleared. */
static inline void *tw_arena_take(tw_arena *arena, size_t size) {
  size = (size + 15) & ~(size_t)15;
  if (TW_UNLIKELY(size >= (size_t)(arena->end - arena->next))) return tw_arena_grow(arena, size);
  char *memory = arena->next;
  arena->next += size;
  return memory;
}

/* Gives back the unused end of the latest piece. */
static inline void tw_arena_shrink(tw_arena *arena, const char *end_of_use) {
  arena->next -= (size_t)(arena->next - end_of_use) & ~(size_t)15;
}

#define TW_NEW(arena, type) ((type *)tw_arena_zeroed(arena, sizeof(type)))
#define TW_NEW_ARRAY(arena, type, count) ((type *)tw_arena_zeroed(arena, sizeof(type) * (count)))
#define TW_TAKE_ARRAY(arena, type, count) ((type *)tw_arena_take(arena, sizeof(type) * (count)))

char *tw_arena_string(tw_arena *arena, const char *string);
char *tw_arena_format(tw_arena *arena, const char *format, ...) TW_PRINTF(2);

/* Ties another library's object to the arena: `cleanup(object)` runs when the arena is freed or rewound past this
 * point, or at once if this call fails. */
bool tw_arena_defer(tw_arena *arena, void (*cleanup)(void *), void *object);

TW_FFI_BEGIN
typedef struct {
  char *next;
  struct tw_chunk *chunk;
  struct tw_cleanup *cleanups;
} tw_arena_mark;

tw_arena_mark tw_arena_here(const tw_arena *arena);
/* Forgets all that was taken since the mark, and keeps the chunks. A zeroed mark is the arena's start. */
void tw_arena_rewind(tw_arena *arena, tw_arena_mark mark);
TW_FFI_END

#endif
