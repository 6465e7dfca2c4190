/* Counted memory.
 *
 * Each block starts with a header that holds its size. Small blocks come from malloc. Large ones are mapped, so that
 * freeing them really shrinks the process, and the largest ask for huge pages. The first touch of a page costs more
 * than parsing what goes into it, so a few freed mappings are kept and handed out again. Any thread may call. */
#include "core/base/memory.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
  HEADER_SIZE = 64,
  PAGE = 4096,
  HUGE_PAGE = 2 << 20,
  SMALLEST_MAPPING = 64 << 10,
  MOST_SPARE_BYTES = 8 << 20,
  ACCOUNTS = 4096,
};

typedef struct header {
  size_t size; /* of the whole block */
  uint32_t account;
  struct header *next_spare;
} header;

typedef struct {
  _Atomic ptrdiff_t used, peak;
} meter;

static meter total, accounts[ACCOUNTS];
static _Thread_local uint32_t account_in_use;
static pthread_mutex_t spare_lock = PTHREAD_MUTEX_INITIALIZER;
static header *spares;
static size_t spare_bytes;

static size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

#ifdef __SANITIZE_ADDRESS__
static bool is_mapped(size_t size) { return size == SIZE_MAX; } /* the sanitizer guards only what malloc gives */
#else
static bool is_mapped(size_t size) { return size >= SMALLEST_MAPPING; }
#endif

static header *take_spare(size_t size) {
  pthread_mutex_lock(&spare_lock);
  header **link = &spares;
  while (*link && ((*link)->size < size || (*link)->size > size + size / 4)) link = &(*link)->next_spare;
  header *block = *link;
  if (block) {
    *link = block->next_spare;
    spare_bytes -= block->size;
  }
  pthread_mutex_unlock(&spare_lock);
  return block;
}

static bool keep_spare(header *block) {
  pthread_mutex_lock(&spare_lock);
  bool fits = spare_bytes + block->size <= MOST_SPARE_BYTES;
  if (fits) {
    block->next_spare = spares;
    spares = block;
    spare_bytes += block->size;
  }
  pthread_mutex_unlock(&spare_lock);
  return fits;
}

/* A huge page must start on a multiple of its size, so map more than is needed and trim both ends. */
static void *map(size_t size) {
  size_t margin = size >= HUGE_PAGE ? HUGE_PAGE : 0;
  char *start = mmap(NULL, size + margin, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) return NULL;
  if (!margin) return start;
  size_t before = round_up((uintptr_t)start, HUGE_PAGE) - (uintptr_t)start;
  if (before) munmap(start, before);
  munmap(start + before + size, margin - before);
  madvise(start + before, size, MADV_HUGEPAGE);
  return start + before;
}

static void count(meter *counted, ptrdiff_t change) {
  ptrdiff_t now = atomic_fetch_add(&counted->used, change) + change, highest = atomic_load(&counted->peak);
  while (now > highest && !atomic_compare_exchange_weak(&counted->peak, &highest, now)) continue;
}

static void book(const header *block, ptrdiff_t change) {
  count(&total, change);
  count(&accounts[block->account], change);
}

static void *allocate(size_t size, bool zeroed) {
  if (size > SIZE_MAX / 2) return NULL;
  size_t whole = round_up(HEADER_SIZE + size + TW_SLACK, HEADER_SIZE);
  bool mapped = is_mapped(whole);
  header *block = mapped ? take_spare(whole) : NULL;
  bool fresh_pages = mapped && !block;
  if (!block) {
    if (mapped) whole = round_up(whole, PAGE);
    block = mapped ? map(whole) : aligned_alloc(HEADER_SIZE, whole);
    if (!block) return NULL;
    block->size = whole;
  }
  block->account = account_in_use;
  book(block, (ptrdiff_t)block->size);
  char *memory = (char *)block + HEADER_SIZE;
  if (zeroed && !fresh_pages) memset(memory, 0, size);
  return memory;
}

void *tw_alloc(size_t size) { return allocate(size, false); }
void *tw_alloc_zeroed(size_t size) { return allocate(size, true); }

void tw_free(void *memory) {
  if (!memory) return;
  header *block = (header *)((char *)memory - HEADER_SIZE);
  book(block, -(ptrdiff_t)block->size);
  if (!is_mapped(block->size))
    free(block);
  else if (!keep_spare(block))
    munmap(block, block->size);
}

uint64_t tw_memory_available(void) {
  static const char *const limits[] = {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"};
  uint64_t least = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
  for (size_t i = 0; i < TW_COUNT(limits); i++) {
    char line[32] = "";
    FILE *file = fopen(limits[i], "re");
    uint64_t limit = file && fgets(line, sizeof line, file) ? strtoull(line, NULL, 10) : 0;
    if (file) fclose(file);
    if (limit) least = TW_MIN(least, limit);
  }
  return least;
}

size_t tw_memory_used(void) { return (size_t)atomic_load_explicit(&total.used, memory_order_relaxed); }
size_t tw_memory_peak(void) { return (size_t)atomic_load(&total.peak); }

uint32_t tw_account_open(void) {
  static atomic_uint opened;
  uint32_t account = 1 + atomic_fetch_add(&opened, 1) % (ACCOUNTS - 1);
  accounts[account].used = accounts[account].peak = 0;
  return account;
}

uint32_t tw_account_in_use(void) { return account_in_use; }
void tw_account_use(uint32_t account) { account_in_use = account; }
size_t tw_account_peak(uint32_t account) { return (size_t)atomic_load(&accounts[account].peak); }

void tw_memory_trim(void) {
  pthread_mutex_lock(&spare_lock);
  while (spares) {
    header *block = spares;
    spares = block->next_spare;
    munmap(block, block->size);
  }
  spare_bytes = 0;
  pthread_mutex_unlock(&spare_lock);
  atomic_store(&total.peak, atomic_load(&total.used));
}

char *tw_buffer_reserve(tw_buffer *buffer, size_t more) {
  if (!buffer->bytes || more > buffer->capacity - buffer->size) {
    size_t capacity = TW_MAX(buffer->size + more, buffer->capacity * 2);
    char *bytes = tw_alloc(capacity);
    if (!bytes) return NULL;
    if (buffer->bytes) memcpy(bytes, buffer->bytes, buffer->size);
    tw_free(buffer->bytes);
    buffer->bytes = bytes;
    buffer->capacity = capacity;
  }
  return buffer->bytes + buffer->size;
}

bool tw_buffer_append(tw_buffer *buffer, const void *bytes, size_t size) {
  char *room = tw_buffer_reserve(buffer, size);
  if (!room) return false;
  if (size) memcpy(room, bytes, size);
  buffer->size += size;
  return true;
}

void tw_buffer_free(tw_buffer *buffer) {
  tw_free(buffer->bytes);
  *buffer = (tw_buffer){0};
}
