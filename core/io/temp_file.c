/* Temporary files. An append first takes its range of the file, so threads write side by side without a lock. */
#include "core/io/temp_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool fail(const tw_temp_file *file, tw_error *error) {
  tw_fail_system(error, "cannot keep the rows that do not fit in memory in the temporary folder %s", file->folder);
  size_t used = strlen(error->reason);
  snprintf(error->reason + used, sizeof error->reason - used,
           "\nFree some space, name another folder with tw.settings { temp = ... }, or raise --memory.");
  return false;
}

static bool open_once(tw_temp_file *file) {
  if (atomic_load(&file->descriptor)) return true;
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/tideway-XXXXXX", file->folder);
  int opened = open(file->folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600), none = 0;
  if (opened < 0 && (opened = mkostemp(path, O_CLOEXEC)) >= 0) unlink(path);
  if (opened == 0) { /* standard input was closed */
    opened = fcntl(0, F_DUPFD_CLOEXEC, 3);
    close(0);
  }
  if (opened > 0 && !atomic_compare_exchange_strong(&file->descriptor, &none, opened)) close(opened);
  return opened > 0;
}

bool tw_temp_file_append(tw_temp_file *file, const void *bytes, size_t size, uint64_t *offset, tw_error *error) {
  if (!open_once(file)) return fail(file, error);
  *offset = atomic_fetch_add(&file->size, size);
  for (size_t done = 0; done < size;) {
    ssize_t count = pwrite(file->descriptor, (const char *)bytes + done, size - done, (off_t)(*offset + done));
    if (count < 0 && errno != EINTR) return fail(file, error);
    if (count > 0) done += (size_t)count;
  }
  return true;
}

bool tw_temp_file_read(const tw_temp_file *file, uint64_t offset, void *bytes, size_t size, tw_error *error) {
  for (size_t done = 0; done < size;) {
    ssize_t count = pread(file->descriptor, (char *)bytes + done, size - done, (off_t)(offset + done));
    if (count == 0) errno = EIO;
    if (count <= 0 && errno != EINTR) return fail(file, error);
    if (count > 0) done += (size_t)count;
  }
  return true;
}

void tw_temp_file_close(tw_temp_file *file) {
  if (file->descriptor) close(file->descriptor);
  *file = (tw_temp_file){.folder = file->folder};
}
