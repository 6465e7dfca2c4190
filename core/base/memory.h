/* Counted memory. All of the engine's memory comes from here, directly or through an arena, so its use is always known.
 * The budget is advice: an allocation past it succeeds, and the steps that hold rows watch it and spill. */
#ifndef TW_MEMORY_H
#define TW_MEMORY_H

#include "core/base/base.h"

TW_FFI_BEGIN
/* The machine's memory, or its container's limit if that is lower. */
uint64_t tw_memory_available(void);
size_t tw_memory_used(void);
size_t tw_memory_peak(void);
/* Gives the blocks that are kept for reuse back to the system, and starts a new peak. */
void tw_memory_trim(void);
/* The most that an account has held. */
size_t tw_account_peak(uint32_t account);
TW_FFI_END

/* A block is booked to the account that its thread was using, until it is freed. Account 0 is for all that belongs to
 * nobody. The numbers come round again after some thousands, so an account needs no closing. */
uint32_t tw_account_open(void);
uint32_t tw_account_in_use(void);
void tw_account_use(uint32_t account);

/* The memory is aligned to 64 bytes and followed by TW_SLACK readable ones. NULL when the system has no more. */
void *tw_alloc(size_t size);
void *tw_alloc_zeroed(size_t size);
void tw_free(void *memory);

/* A growing array of bytes. Zero it to begin. */
typedef struct {
  char *bytes;
  size_t size, capacity;
} tw_buffer;

/* Makes room for `more` bytes after `size`, and returns where they go. The bytes may move. */
char *tw_buffer_reserve(tw_buffer *buffer, size_t more);
bool tw_buffer_append(tw_buffer *buffer, const void *bytes, size_t size);
void tw_buffer_free(tw_buffer *buffer);

#endif
