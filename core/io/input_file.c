/* Reads a file descriptor. A file that changes size while it is being read is an error, since its rows would be neither
 * the old file's nor the new one's. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/memory.h"
#include "core/io/input.h"

typedef struct {
  int descriptor;
  uint64_t size, bytes_read; /* the size is 0 if it is unknown */
  char name[];
} file;

static bool read_file(void *state, char *bytes, size_t size, size_t *got, tw_error *error) {
  file *self = state;
  ssize_t count = TEMP_FAILURE_RETRY(read(self->descriptor, bytes, size));
  if (count < 0) return tw_fail_system(error, "cannot read %s", self->name);
  self->bytes_read += *got = (size_t)count;
  if (!count && self->size && self->bytes_read != self->size)
    return tw_fail(error, "%s changed size while it was being read", self->name);
  return true;
}

static void close_file(void *state) {
  file *self = state;
  if (self->descriptor >= 0) close(self->descriptor);
  tw_free(self);
}

static double fraction(const void *state) {
  const file *self = state;
  return self->size ? TW_MIN(1, (double)self->bytes_read / (double)self->size) : 0;
}

tw_input *tw_input_open(const char *path, tw_error *error) {
  static const tw_byte_source source = {read_file, close_file, fraction};
  bool standard = strcmp(path, "-") == 0;
  const char *name = standard ? "standard input" : path;
  file *self = tw_alloc_zeroed(sizeof *self + strlen(name) + 1);
  if (!self) return tw_fail_memory(error), NULL;
  memcpy(self->name, name, strlen(name) + 1);
  self->descriptor = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3) : open(path, O_RDONLY | O_CLOEXEC);
  struct stat status;
  if (self->descriptor < 0 || fstat(self->descriptor, &status) != 0) {
    tw_fail_system(error, "cannot read %s", name);
    close_file(self);
    return NULL;
  }
  bool is_file = !standard && S_ISREG(status.st_mode);
  self->size = is_file ? (uint64_t)status.st_size : 0;
  return tw_input_new(&source, self, name, is_file, error);
}
