/* Spools. A spool is read from end to end, which a file does almost as well as memory, so it never takes more than a
 * quarter of the budget and leaves the rest to the steps that need it. */
#include "core/store/spool.h"

void tw_spool_start(tw_spool *spool, const tw_run *run) {
  *spool = (tw_spool){.run = run, .file.folder = run->temp_folder};
}

bool tw_spool_add(tw_spool *spool, const tw_records *packed, tw_error *error) {
  bool in_memory =
      spool->arena.size + packed->size <= spool->run->memory / 4 && tw_run_has_room(spool->run, packed->size);
  tw_spool_block *block = tw_arena_take(&spool->arena, sizeof *block + (in_memory ? packed->size : 0));
  if (!block) return tw_fail_memory(error);
  *block = (tw_spool_block){.records = {NULL, packed->size, packed->count}};
  if (in_memory)
    block->records.bytes = memcpy(block + 1, packed->bytes, packed->size);
  else if (!tw_temp_file_append(&spool->file, packed->bytes, packed->size, &block->offset, error))
    return false;
  *(spool->last ? &spool->last->next : &spool->first) = block;
  spool->last = block;
  return true;
}

bool tw_spool_load(const tw_spool *spool, const tw_spool_block *block, tw_arena *arena, tw_records *packed,
                   tw_error *error) {
  *packed = block->records;
  if (packed->bytes) return true;
  if (!(packed->bytes = tw_arena_take(arena, packed->size))) return tw_fail_memory(error);
  return tw_temp_file_read(&spool->file, block->offset, packed->bytes, packed->size, error);
}

void tw_spool_free(tw_spool *spool) {
  tw_arena_free(&spool->arena);
  tw_temp_file_close(&spool->file);
  spool->first = spool->last = NULL;
}
