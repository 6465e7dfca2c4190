/* Reads a file descriptor. A file that changes size while it is being read is an error, since its rows would be neither
 * the old file's nor the new one's. */
#include "core/io/input.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/memory.h"

struct tw_input {
  int descriptor;
  bool is_file, ended;
  uint64_t file_size, bytes_read;
  tw_buffer peeked;
  size_t peeked_used;
  char name[];
};

tw_input *tw_input_open(const char *path, tw_error *error) {
  bool standard = strcmp(path, "-") == 0;
  const char *name = standard ? "standard input" : path;
  tw_input *input = tw_alloc_zeroed(sizeof *input + strlen(name) + 1);
  if (!input) return tw_fail_memory(error), NULL;
  memcpy(input->name, name, strlen(name) + 1);
  input->descriptor = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3) : open(path, O_RDONLY | O_CLOEXEC);
  struct stat status;
  if (input->descriptor < 0 || fstat(input->descriptor, &status) != 0) {
    tw_fail_system(error, "cannot read %s", name);
    tw_input_close(input);
    return NULL;
  }
  input->is_file = !standard && S_ISREG(status.st_mode);
  input->file_size = input->is_file ? (uint64_t)status.st_size : 0;
  return input;
}

void tw_input_close(tw_input *input) {
  if (input->descriptor >= 0) close(input->descriptor);
  tw_buffer_free(&input->peeked);
  tw_free(input);
}

bool tw_input_can_reopen(const tw_input *input) { return input->is_file; }

static bool fill(tw_input *input, char *bytes, size_t size, size_t *got, tw_error *error) {
  while (*got < size && !input->ended) {
    ssize_t count = read(input->descriptor, bytes + *got, size - *got);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return tw_fail_system(error, "cannot read %s", input->name);
    *got += (size_t)count;
    input->bytes_read += (size_t)count;
    input->ended = count == 0;
  }
  if (input->ended && input->file_size && input->bytes_read != input->file_size)
    return tw_fail(error, "%s changed size while it was being read", input->name);
  return true;
}

bool tw_input_peek(tw_input *input, size_t size, tw_text *opening, tw_error *error) {
  tw_buffer *peeked = &input->peeked;
  if (size > peeked->size && !tw_buffer_reserve(peeked, size - peeked->size)) return tw_fail_memory(error);
  if (!fill(input, peeked->bytes, size, &peeked->size, error)) return false;
  *opening = (tw_text){peeked->bytes, peeked->size};
  return true;
}

void tw_input_skip(tw_input *input, size_t size) {
  input->peeked_used = TW_MIN(input->peeked_used + size, input->peeked.size);
}

bool tw_input_read(tw_input *input, char *bytes, size_t size, size_t *got, tw_error *error) {
  *got = TW_MIN(size, input->peeked.size - input->peeked_used);
  if (*got) memcpy(bytes, input->peeked.bytes + input->peeked_used, *got);
  input->peeked_used += *got;
  return *got == size || fill(input, bytes, size, got, error);
}

double tw_input_fraction(const tw_input *input) {
  return input->file_size ? TW_MIN(1, (double)input->bytes_read / (double)input->file_size) : 0;
}
