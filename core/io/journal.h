/* A small file that must survive a crash, such as a checkpoint, and the lock that gives it to one process.
 *
 * Call order: lock, then replace or append any number of times. The lock lasts until the process ends, however it
 * ends. Each call returns once its bytes are on the disk. A crash leaves all of a replacement or none, and may leave
 * the start of an appended text, which the reader must recognise. */
#ifndef TW_JOURNAL_H
#define TW_JOURNAL_H

#include "core/base/error.h"

TW_FFI_BEGIN
enum { TW_FINGERPRINT_SIZE = 32 };

/* Makes the lock file and its folder if need be. `is_taken` tells another holder from any other failure. */
bool tw_journal_lock(const char *folder, const char *path, bool *is_taken, tw_error *error);
bool tw_journal_replace(const char *path, const char *bytes, size_t size, tw_error *error);
bool tw_journal_append(const char *path, const char *bytes, size_t size, tw_error *error);

/* Hex digits that tell one text from another. They are stored, so they must stay the same in every release. */
void tw_fingerprint(const char *bytes, size_t size, char *digits);
void tw_sleep(double seconds);
TW_FFI_END

#endif
