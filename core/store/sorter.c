/* The external sorter.
 *
 * Records pile up in memory. To sort a pile, a radix pass on all threads first cuts it into groups of about a batch,
 * which are in order among themselves. Each group is finished only when it is wanted, by the thread that goes on to use
 * its records. So those come into the cache once, and a reader that stops early saves most of the work.
 *
 * A pile that reaches the budget is sorted and written out as a run, and in the end the runs are merged (merger.c). If
 * there are too many for their buffers to fit, neighbours are first merged into longer runs. */
#include "core/store/sorter.h"

#include "core/base/memory.h"
#include "core/store/merger.h"
#include "core/store/radix.h"

enum { LONG_RECORD = 128 }; /* on average; such records span cache lines that nothing else would fetch in time */
enum { SMALLEST_BUFFER = 16 << 10, LARGEST_BUFFER = 256 << 10, BYTES_PER_ENTRY = 2 * sizeof(tw_sort_entry) };

typedef struct {
  tw_records records;
  size_t first; /* the number of its first record in the pile */
} block;

typedef struct {
  tw_arena arena;
  tw_buffer blocks;
  size_t count, bytes;
  tw_sort_entry *entries, *spare;
  size_t group_size, claimed;
} pile;

struct tw_sorter {
  const tw_run *run;
  pile pile;
  uint64_t total, given;
  size_t largest_record;

  tw_temp_file file;
  tw_arena run_arena; /* for the extents and the merger */
  tw_buffer runs;
  tw_merger *merger;
};

#define ITEMS(buffer, type) ((type *)(void *)(buffer).bytes)
#define ITEM_COUNT(buffer, type) ((uint32_t)((buffer).size / sizeof(type)))

tw_sorter *tw_sorter_new(const tw_run *run) {
  tw_sorter *sorter = tw_alloc(sizeof *sorter);
  if (sorter) *sorter = (tw_sorter){.run = run, .file.folder = run->temp_folder};
  return sorter;
}

/* Keeps the arena's chunks, since the next pile will be as large. */
static void empty_pile(pile *heap) {
  tw_arena_rewind(&heap->arena, (tw_arena_mark){0});
  tw_buffer_free(&heap->blocks);
  tw_free(heap->entries);
  tw_free(heap->spare);
  *heap = (pile){.arena = heap->arena};
}

void tw_sorter_free(tw_sorter *sorter) {
  if (!sorter) return;
  empty_pile(&sorter->pile);
  tw_arena_free(&sorter->pile.arena);
  tw_arena_free(&sorter->run_arena);
  tw_buffer_free(&sorter->runs);
  tw_temp_file_close(&sorter->file);
  tw_free(sorter);
}

/* Sorting a pile */

static inline void prefetch_span(const char *bytes, size_t size) {
  for (size_t at = 0; at < size; at += 64) __builtin_prefetch(bytes + at);
}

static bool list_block(void *context, uint32_t number, uint32_t worker, tw_error *error) {
  (void)worker, (void)error;
  const pile *heap = context;
  const block *from = &ITEMS(heap->blocks, block)[number];
  const char *record = from->records.bytes;
  bool are_long = from->records.size / from->records.count > LONG_RECORD;
  for (size_t i = 0; i < from->records.count; i++, record += tw_record_size(record)) {
    prefetch_span(record + 2048, are_long ? tw_record_size(record) : 1);
    heap->entries[from->first + i] = (tw_sort_entry){tw_key_word(record, 0), record};
  }
  return true;
}

typedef struct {
  tw_buffer ranges;
  size_t group_size;
} grouping_job;

static bool defer_range(void *context, tw_sort_range range) {
  return tw_buffer_append(&((grouping_job *)context)->ranges, &range, sizeof range);
}

static bool group_range(void *context, uint32_t number, uint32_t worker, tw_error *error) {
  (void)worker, (void)error;
  const grouping_job *job = context;
  tw_radix_group(ITEMS(job->ranges, tw_sort_range)[number], &(tw_radix_grouping){.most = job->group_size});
  return true;
}

static bool group_pile(pile *heap, const tw_run *run, tw_error *error) {
  if (!heap->count) return true;
  heap->entries = tw_alloc(heap->count * sizeof *heap->entries);
  heap->spare = tw_alloc(heap->count * sizeof *heap->spare);
  if (!heap->entries || !heap->spare) return tw_fail_memory(error);
  heap->group_size = 1 + (size_t)run->block_size * 2 / (heap->bytes / heap->count + BYTES_PER_ENTRY);
  if (!tw_run_tasks(run, ITEM_COUNT(heap->blocks, block), list_block, heap, error)) return false;
  grouping_job job = {.group_size = heap->group_size};
  tw_radix_grouping grouping = {heap->group_size, heap->count / run->threads / 2, defer_range, &job};
  tw_radix_group((tw_sort_range){heap->entries, heap->spare, heap->count, 0}, &grouping);
  bool grouped = tw_run_tasks(run, ITEM_COUNT(job.ranges, tw_sort_range), group_range, &job, error);
  tw_buffer_free(&job.ranges);
  tw_free(heap->spare);
  heap->spare = NULL;
  return grouped;
}

/* As many of the next groups as make a batch. */
static tw_sorter_piece claim_groups(pile *heap) {
  size_t start = heap->claimed;
  while (heap->claimed < heap->count && heap->claimed - start + heap->entries[heap->claimed].word <= heap->group_size)
    heap->claimed += heap->entries[heap->claimed].word;
  return (tw_sorter_piece){.entries = heap->count ? heap->entries + start : NULL,
                           .count = (uint32_t)(heap->claimed - start)};
}

const char **tw_sorter_order(tw_arena *arena, tw_sorter_piece piece) {
  if (piece.merged) return tw_records_list(arena, &(tw_records){.bytes = piece.merged, .count = piece.count});
  tw_sort_entry *spare = TW_TAKE_ARRAY(arena, tw_sort_entry, piece.count);
  if (!spare) return NULL;
  tw_radix_sort((tw_sort_range){piece.entries, spare, piece.count, 0});
  const char **records = (const char **)spare;
  for (uint32_t i = 0; i < piece.count; i++) records[i] = piece.entries[i].record;
  if (piece.count && tw_record_size(records[0]) > LONG_RECORD)
    for (uint32_t i = 0; i < piece.count; i++) prefetch_span(records[i], tw_record_size(records[i]));
  return records;
}

/* Spilling */

typedef struct {
  tw_temp_file *file;
  tw_buffer pieces;
  tw_extent *extents;
  tw_arena scratch[TW_MOST_THREADS];
  size_t largest_record[TW_MOST_THREADS];
} spill_job;

static bool write_piece(void *context, uint32_t number, uint32_t worker, tw_error *error) {
  spill_job *job = context;
  tw_arena *scratch = &job->scratch[worker];
  tw_sorter_piece piece = ITEMS(job->pieces, tw_sorter_piece)[number];
  tw_arena_rewind(scratch, (tw_arena_mark){0});
  const char **records = tw_sorter_order(scratch, piece);
  size_t size = 0;
  size_t largest = job->largest_record[worker];
  for (uint32_t i = 0; records && i < piece.count; i++) {
    size += tw_record_size(records[i]);
    largest = TW_MAX(largest, tw_record_size(records[i]));
  }
  job->largest_record[worker] = largest;
  char *bytes = records ? tw_arena_take(scratch, size) : NULL, *out = bytes;
  if (!bytes) return tw_fail_memory(error);
  for (uint32_t i = 0; i < piece.count; i++) out = mempcpy(out, records[i], tw_record_size(records[i]));
  job->extents[number].size = size;
  return tw_temp_file_append(job->file, bytes, size, &job->extents[number].offset, error);
}

static bool write_run(tw_sorter *sorter, spill_job *job, tw_error *error) {
  for (tw_sorter_piece piece; (piece = claim_groups(&sorter->pile)).count;)
    if (!tw_buffer_append(&job->pieces, &piece, sizeof piece)) return tw_fail_memory(error);
  uint32_t count = ITEM_COUNT(job->pieces, tw_sorter_piece);
  tw_sorted_run written = {job->extents = TW_TAKE_ARRAY(&sorter->run_arena, tw_extent, count), count};
  if (!written.extents || !tw_buffer_append(&sorter->runs, &written, sizeof written)) return tw_fail_memory(error);
  return tw_run_tasks(sorter->run, count, write_piece, job, error);
}

static bool spill_pile(tw_sorter *sorter, tw_error *error) {
  spill_job job = {.file = &sorter->file};
  bool spilled = group_pile(&sorter->pile, sorter->run, error) && write_run(sorter, &job, error);
  tw_buffer_free(&job.pieces);
  for (uint32_t i = 0; i < sorter->run->threads; i++) {
    tw_arena_free(&job.scratch[i]);
    sorter->largest_record = TW_MAX(sorter->largest_record, job.largest_record[i]);
  }
  empty_pile(&sorter->pile);
  return spilled;
}

static bool pile_is_full(const tw_sorter *sorter, const tw_records *packed) {
  const pile *heap = &sorter->pile;
  size_t bytes = heap->bytes + packed->size, to_take = (heap->count + packed->count) * BYTES_PER_ENTRY;
  if (bytes > heap->arena.size) to_take += bytes - heap->arena.size;
  return heap->count + packed->count > UINT32_MAX || tw_run_must_spill(sorter->run, heap->bytes, to_take);
}

bool tw_sorter_add(tw_sorter *sorter, const tw_records *packed, tw_error *error) {
  pile *heap = &sorter->pile;
  if (!packed->count) return true;
  if (heap->count && pile_is_full(sorter, packed) && !spill_pile(sorter, error)) return false;
  block added = {{tw_arena_copy(&heap->arena, packed->bytes, packed->size), packed->size, packed->count}, heap->count};
  if (!added.records.bytes || !tw_buffer_append(&heap->blocks, &added, sizeof added)) return tw_fail_memory(error);
  heap->count += packed->count;
  heap->bytes += packed->size;
  sorter->total += packed->count;
  return true;
}

/* Merging */

static size_t buffer_size(const tw_sorter *sorter, uint32_t run_count) {
  size_t share = sorter->run->memory / 4 / run_count;
  return TW_MAX(TW_MIN(share, LARGEST_BUFFER), TW_MAX(sorter->largest_record, SMALLEST_BUFFER));
}

/* Merges some runs into one in another file. Being written in one go, it has a single extent. */
static bool merge_into(tw_sorter *sorter, const tw_sorted_run *runs, uint32_t count, tw_temp_file *file,
                       tw_extent *merged, tw_error *error) {
  tw_arena arena = {0};
  tw_merger *merger = tw_merger_new(&arena, &sorter->file, runs, count, buffer_size(sorter, count), error);
  tw_arena_mark mark = tw_arena_here(&arena);
  *merged = (tw_extent){file->size, 0};
  tw_records taken;
  uint64_t offset;
  bool fine = merger;
  while (fine && (fine = tw_merger_take(merger, &arena, LARGEST_BUFFER, &taken, error)) && taken.count) {
    fine = tw_temp_file_append(file, taken.bytes, taken.size, &offset, error);
    merged->size += taken.size;
    tw_arena_rewind(&arena, mark);
  }
  tw_arena_free(&arena);
  return fine;
}

static bool merge_neighbours(tw_sorter *sorter, uint32_t at_once, tw_error *error) {
  tw_sorted_run *runs = ITEMS(sorter->runs, tw_sorted_run);
  uint32_t count = ITEM_COUNT(sorter->runs, tw_sorted_run), merged_count = 0;
  tw_temp_file file = {.folder = sorter->file.folder};
  bool fine = true;
  for (uint32_t first = 0; fine && first < count; first += at_once) {
    tw_extent *extent = TW_NEW(&sorter->run_arena, tw_extent);
    fine = extent ? merge_into(sorter, runs + first, TW_MIN(at_once, count - first), &file, extent, error)
                  : tw_fail_memory(error);
    runs[merged_count++] = (tw_sorted_run){extent, 1};
  }
  sorter->runs.size = merged_count * sizeof *runs;
  tw_temp_file_close(&sorter->file);
  sorter->file = file;
  return fine;
}

bool tw_sorter_finish(tw_sorter *sorter, tw_error *error) {
  if (!sorter->runs.size) return group_pile(&sorter->pile, sorter->run, error);
  if (sorter->pile.count && !spill_pile(sorter, error)) return false;
  tw_arena_free(&sorter->pile.arena);
  uint64_t affordable = sorter->run->memory / 4 / buffer_size(sorter, UINT32_MAX);
  while (ITEM_COUNT(sorter->runs, tw_sorted_run) > TW_MAX(affordable, 4))
    if (!merge_neighbours(sorter, (uint32_t)TW_MAX(affordable, 4), error)) return false;
  uint32_t count = ITEM_COUNT(sorter->runs, tw_sorted_run);
  sorter->merger = tw_merger_new(&sorter->run_arena, &sorter->file, ITEMS(sorter->runs, tw_sorted_run), count,
                                 buffer_size(sorter, count), error);
  return sorter->merger;
}

bool tw_sorter_claim(tw_sorter *sorter, tw_arena *arena, tw_sorter_piece *piece, tw_error *error) {
  tw_records taken;
  if (sorter->merger && !tw_merger_take(sorter->merger, arena, sorter->run->block_size, &taken, error)) return false;
  *piece =
      sorter->merger ? (tw_sorter_piece){.merged = taken.bytes, .count = taken.count} : claim_groups(&sorter->pile);
  sorter->given += piece->count;
  piece->fraction = piece->count ? (double)sorter->given / (double)sorter->total : 1;
  return true;
}
