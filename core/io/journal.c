#include "core/io/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "core/base/hash.h"
#include "core/io/target.h"

static bool cannot_write(const char *path, tw_error *error) {
  return tw_fail(error, "cannot write %s: %s", path, strerror(errno));
}

bool tw_journal_lock(const char *folder, const char *path, bool *is_taken, tw_error *error) {
  if (mkdir(folder, 0700) != 0 && errno != EEXIST) return cannot_write(folder, error);
  int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor < 0) return cannot_write(path, error);
  if (flock(descriptor, LOCK_EX | LOCK_NB) == 0) return true;
  *is_taken = errno == EWOULDBLOCK;
  cannot_write(path, error);
  close(descriptor);
  return false;
}

bool tw_journal_replace(const char *path, const char *bytes, size_t size, tw_error *error) {
  tw_arena arena = {0};
  tw_target *target = tw_target_open(&arena, &(tw_target_options){.path = path}, error);
  bool done = target && tw_target_write(target, (tw_text){bytes, size}, error) && tw_target_sync(target, error) &&
              tw_target_publish(target, error);
  tw_arena_free(&arena);
  return done;
}

bool tw_journal_append(const char *path, const char *bytes, size_t size, tw_error *error) {
  int descriptor = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
  if (descriptor < 0) return cannot_write(path, error);
  off_t old_size = lseek(descriptor, 0, SEEK_END);
  ssize_t written = 0;
  while (size && (written = write(descriptor, bytes, size)) > 0) bytes += written, size -= (size_t)written;
  bool done = (size == 0 && fdatasync(descriptor) == 0) || cannot_write(path, error);
  /* Whatever is appended next must not continue half a text. */
  if (!done && ftruncate(descriptor, old_size) != 0) cannot_write(path, error);
  close(descriptor);
  return done;
}

void tw_fingerprint(const char *bytes, size_t size, char *digits) {
  XXH128_hash_t hash = XXH3_128bits(bytes, size);
  snprintf(digits, TW_FINGERPRINT_SIZE + 1, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
}

void tw_sleep(double seconds) {
  struct timespec span = {(time_t)seconds, (long)((seconds - (double)(time_t)seconds) * 1e9)};
  nanosleep(&span, NULL);
}
