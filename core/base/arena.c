/* Arenas. Chunks double in size up to a huge page, so a small plan costs little and a large table has few page faults.
 * A rewind stacks the chunks up in the order in which they were first taken, so the next batch, which asks for much the
 * same sizes, walks over the same warm memory. */
#include "core/base/arena.h"

#include <stdarg.h>
#include <stdio.h>

#include "core/base/memory.h"

enum {
  FIRST_CHUNK = 8 << 10,
  LARGEST_CHUNK = 2 << 20,
  CHUNK_OVERHEAD = 256, /* what tw_alloc adds, so that a chunk fills its pages exactly */
};

typedef struct tw_chunk {
  struct tw_chunk *older;
  size_t size;
  _Alignas(16) char bytes[];
} tw_chunk;

typedef struct tw_cleanup {
  struct tw_cleanup *older;
  void (*run)(void *);
  void *object;
} tw_cleanup;

static void free_spare_chunk(tw_arena *arena) {
  tw_chunk *chunk = arena->spare_chunks;
  arena->spare_chunks = chunk->older;
  arena->size -= chunk->size;
  tw_free(chunk);
}

void *tw_arena_grow(tw_arena *arena, size_t size) {
  size_t usual = FIRST_CHUNK;
  while (usual <= arena->size && usual < LARGEST_CHUNK) usual *= 2;
  while (arena->spare_chunks && arena->spare_chunks->size < size) free_spare_chunk(arena);
  tw_chunk *chunk = arena->spare_chunks;
  if (chunk) {
    arena->spare_chunks = chunk->older;
  } else {
    size_t room = TW_MAX(size + size / 8, usual - CHUNK_OVERHEAD); /* the eighth suits a slightly larger next batch */
    room &= ~(size_t)15;
    chunk = tw_alloc(sizeof *chunk + room);
    if (!chunk) return NULL;
    chunk->size = room;
    arena->size += room;
  }
  chunk->older = arena->chunks;
  arena->chunks = chunk;
  arena->next = chunk->bytes + size;
  arena->end = chunk->bytes + chunk->size;
  return chunk->bytes;
}

void *tw_arena_zeroed(tw_arena *arena, size_t size) {
  void *memory = tw_arena_take(arena, size);
  return memory ? memset(memory, 0, size) : NULL;
}

char *tw_arena_copy(tw_arena *arena, const void *bytes, size_t size) {
  char *copy = tw_arena_take(arena, size + 1);
  if (!copy) return NULL;
  if (size) memcpy(copy, bytes, size);
  copy[size] = '\0';
  return copy;
}

char *tw_arena_string(tw_arena *arena, const char *string) { return tw_arena_copy(arena, string, strlen(string)); }

char *tw_arena_format(tw_arena *arena, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int size = vsnprintf(NULL, 0, format, arguments);
  va_end(arguments);
  char *string = size < 0 ? NULL : tw_arena_take(arena, (size_t)size + 1);
  if (!string) return NULL;
  va_start(arguments, format);
  vsnprintf(string, (size_t)size + 1, format, arguments);
  va_end(arguments);
  return string;
}

bool tw_arena_defer(tw_arena *arena, void (*cleanup)(void *), void *object) {
  tw_cleanup *entry = TW_NEW(arena, tw_cleanup);
  if (!entry) {
    cleanup(object);
    return false;
  }
  *entry = (tw_cleanup){arena->cleanups, cleanup, object};
  arena->cleanups = entry;
  return true;
}

tw_arena_mark tw_arena_here(const tw_arena *arena) {
  return (tw_arena_mark){arena->next, arena->chunks, arena->cleanups};
}

void tw_arena_rewind(tw_arena *arena, tw_arena_mark mark) {
  for (; arena->cleanups != mark.cleanups; arena->cleanups = arena->cleanups->older)
    arena->cleanups->run(arena->cleanups->object);
  while (arena->chunks != mark.chunk) {
    tw_chunk *chunk = arena->chunks;
    arena->chunks = chunk->older;
    chunk->older = arena->spare_chunks;
    arena->spare_chunks = chunk;
  }
  arena->next = mark.next;
  arena->end = mark.chunk ? mark.chunk->bytes + mark.chunk->size : NULL;
}

void tw_arena_free(tw_arena *arena) {
  tw_arena_rewind(arena, (tw_arena_mark){0});
  while (arena->spare_chunks) free_spare_chunk(arena);
}
