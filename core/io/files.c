#include "core/io/files.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/io/target.h"

enum { BLOCK = 64 << 10, OPEN_FOLDERS = 16 };

static bool fail(tw_error *error) { return tw_fail(error, "%s", strerror(errno)); }

int tw_path_kind(const char *path) {
  struct stat status;
  if (stat(path, &status) != 0) return TW_PATH_MISSING;
  return S_ISDIR(status.st_mode) ? TW_PATH_FOLDER : TW_PATH_FILE;
}

bool tw_path_same(const char *first, const char *second) {
  struct stat a, b;
  return stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static FILE *open_plain(const char *path, struct stat *status, tw_error *error) {
  if (stat(path, status) != 0) return fail(error), NULL;
  if (!S_ISREG(status->st_mode))
    return tw_fail(error, "only a plain file can be copied, or moved to another file system"), NULL;
  FILE *file = fopen(path, "rbe");
  if (!file) fail(error);
  return file;
}

static bool same_bytes(FILE *first, FILE *second) {
  char a[BLOCK], b[BLOCK];
  for (;;) {
    size_t size = fread(a, 1, BLOCK, first);
    if (fread(b, 1, BLOCK, second) != size || ferror(first) || ferror(second) || memcmp(a, b, size) != 0) return false;
    if (size < BLOCK) return true;
  }
}

bool tw_file_equal(const char *first, const char *second) {
  struct stat status;
  tw_error ignored;
  FILE *a = open_plain(first, &status, &ignored), *b = open_plain(second, &status, &ignored);
  bool equal = a && b && same_bytes(a, b);
  if (a) fclose(a);
  if (b) fclose(b);
  return equal;
}

static bool pour(FILE *file, tw_target *target, tw_error *error) {
  char block[BLOCK];
  for (size_t size = BLOCK; size == BLOCK;) {
    size = fread(block, 1, BLOCK, file);
    if (ferror(file)) return fail(error);
    if (!tw_target_put(target, (tw_text){block, size}, error)) return false;
  }
  return true;
}

bool tw_file_copy(const char *from, const char *to, tw_error *error) {
  struct stat status;
  FILE *file = open_plain(from, &status, error);
  if (!file) return false;
  tw_arena arena = {0};
  tw_target *target = tw_target_open(&arena, &(tw_target_options){.path = to}, error);
  bool copied = target && pour(file, target, error);
  if (copied) tw_target_resemble(target, &status);
  copied = copied && tw_target_sync(target, error) && tw_target_publish(target, error);
  tw_arena_free(&arena);
  fclose(file);
  return copied;
}

bool tw_file_move(const char *from, const char *to, tw_error *error) {
  if (rename(from, to) == 0) return true;
  if (errno != EXDEV) return fail(error);
  return tw_file_copy(from, to, error) &&
         (unlink(from) == 0 || tw_fail_system(error, "it is copied, but the original cannot be removed"));
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  return remove(path);
}

bool tw_file_remove(const char *path, bool recursive, tw_error *error) {
  int result = recursive ? nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT) : remove(path);
  if (result != 0 && errno == ENOTEMPTY && !recursive)
    return tw_fail(error, "the folder is not empty. Give { recursive = true } to remove all that it holds.");
  return result == 0 || fail(error);
}

bool tw_folder_make(const char *path, tw_error *error) {
  if (mkdir(path, 0777) == 0) return true;
  int cause = errno;
  return tw_path_kind(path) == TW_PATH_FOLDER || tw_fail(error, "%s: %s", path, strerror(cause));
}
