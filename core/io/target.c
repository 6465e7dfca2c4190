/* Atomic files. The bytes go to an unnamed file in the target's folder, which the kernel removes however the process
 * ends. Publishing links it in. A link cannot replace a file, so where there is an old one the new file has a hidden
 * name for the instant before a rename. That name follows from the target's, so that the next run can remove what a
 * kill in that instant left. On a file system without unnamed files it has a random hidden name from the start. */
#include "core/io/target.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/hash.h"
#include "core/io/encoding.h"
#include "core/io/gzip.h"
#include "core/io/old_text.h"

enum { WRITE_BACK_EVERY = 8 << 20, MOST_LINKS = 40 };

struct tw_target {
  const char *name; /* for messages */
  const char *path, *folder;
  const char *hidden_path, *usual_hidden_path; /* the first is random until the file takes the second */
  int descriptor;
  bool direct, has_hidden_name, gzip, appends;
  const char *encoding;   /* NULL for UTF-8 */
  struct stat old_status; /* zero if there was no file */
  tw_old_text old;
  tw_arena scratch;
  off_t written, written_back;
};

static void abandon(void *object) {
  tw_target *target = object;
  tw_arena_free(&target->scratch);
  if (target->has_hidden_name) unlink(target->hidden_path);
  if (target->descriptor >= 0) close(target->descriptor);
}

static const char *folder_of(tw_arena *arena, const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? tw_arena_copy(arena, path, (size_t)(slash - path) + 1) : "./";
}

static const char *base_name(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

const char *tw_target_resolve(tw_arena *arena, const char *path, tw_error *error) {
  char buffer[PATH_MAX];
  const char *real = path, *folder = folder_of(arena, path);
  ssize_t size; /* realpath alone would not follow a link to a file that is yet to be written */
  for (int links = 0; folder && links < MOST_LINKS && (size = readlink(real, buffer, sizeof buffer)) > 0; links++) {
    real = tw_arena_format(arena, "%s%.*s", buffer[0] == '/' ? "" : folder, (int)size, buffer);
    folder = real ? folder_of(arena, real) : NULL;
  }
  if (folder && !realpath(folder, buffer))
    return tw_fail_system(error, "cannot write %s in the folder %s", path, folder), NULL;
  real = folder ? tw_arena_format(arena, "%s/%s", buffer, base_name(real)) : NULL;
  if (!real) tw_fail_memory(error);
  return real;
}

static bool fail_to_write(const tw_target *target, tw_error *error) {
  return tw_fail_system(error, "cannot write %s", target->name);
}

/* A live run holds a lock on its file for as long as that has the name. */
static void remove_if_orphaned(const char *path) {
  int descriptor = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) return;
  struct stat held, named;
  if (flock(descriptor, LOCK_EX | LOCK_NB) == 0 && fstat(descriptor, &held) == 0 && lstat(path, &named) == 0 &&
      held.st_ino == named.st_ino)
    unlink(path);
  close(descriptor);
}

static bool open_beside(tw_target *target, tw_arena *arena, const struct stat *old, tw_error *error) {
  if (!(target->path = tw_target_resolve(arena, target->name, error))) return false;
  if (!(target->folder = folder_of(arena, target->path))) return tw_fail_memory(error);
  target->hidden_path = tw_arena_format(arena, "%s.tideway-%08x%08x", target->folder, arc4random(), arc4random());
  const char *base = base_name(target->path);
  target->usual_hidden_path =
      tw_arena_format(arena, "%s.tideway-%016llx", target->folder, (unsigned long long)XXH3_64bits(base, strlen(base)));
  if (!target->hidden_path || !target->usual_hidden_path) return tw_fail_memory(error);
  remove_if_orphaned(target->usual_hidden_path);
  if (old && access(target->path, W_OK) != 0) return fail_to_write(target, error);
  mode_t mode = old ? old->st_mode & 0777 : 0666;
  target->descriptor = open(target->folder, O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
  if (target->descriptor < 0 && (errno == EOPNOTSUPP || errno == EISDIR)) {
    target->descriptor = open(target->hidden_path, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
    target->has_hidden_name = target->descriptor >= 0;
  }
  if (target->descriptor < 0) return fail_to_write(target, error);
  /* The new file takes the old one's owner, or at least its group, and its mode, as far as we are allowed. */
  if (old && fchown(target->descriptor, old->st_uid, old->st_gid) != 0)
    (void)!fchown(target->descriptor, -1, old->st_gid);
  if (old) (void)fchmod(target->descriptor, mode);
  return true;
}

static bool open_directly(tw_target *target, bool standard, tw_error *error) {
  fflush(stdout); /* what the script has printed comes first */
  target->descriptor = standard ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3) : open(target->name, O_WRONLY | O_CLOEXEC);
  return target->descriptor >= 0 || fail_to_write(target, error);
}

static bool copy_old_file(tw_target *target, tw_error *error) {
  int old = open(target->path, O_RDONLY | O_CLOEXEC);
  if (old < 0) return fail_to_write(target, error);
  ssize_t count;
  while ((count = TEMP_FAILURE_RETRY(sendfile(target->descriptor, old, NULL, 1 << 30))) > 0) target->written += count;
  bool copied = count == 0 || fail_to_write(target, error);
  close(old);
  return copied;
}

/* Puts what comes before the new text: the old file's bytes, or a mark. */
static bool begin(tw_target *target, tw_arena *arena, const tw_target_options *options, tw_error *error) {
  tw_old_text *old = &target->old;
  if (target->appends && target->old_status.st_size && !tw_old_text_read(arena, options, old, error)) return false;
  const char *encoding = old->marked_encoding ? old->marked_encoding : options->encoding;
  target->encoding = encoding && strcmp(encoding, "UTF-8") != 0 ? encoding : NULL;
  if (old->opening.size)
    return copy_old_file(target, error) && (old->ends_in_line_end || options->has_no_lines ||
                                            tw_target_write(target, tw_target_old_line_end(target), error));
  return !(options->bom || old->marked_encoding) || tw_target_write(target, tw_text_of("\xEF\xBB\xBF"), error);
}

static bool is_direct(const struct stat *status) { return !S_ISREG(status->st_mode); }

bool tw_target_is_direct(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && is_direct(&status);
}

tw_target *tw_target_open(tw_arena *arena, const tw_target_options *options, tw_error *error) {
  const char *path = options->path;
  bool standard = strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
  tw_target *target = TW_NEW(arena, tw_target);
  if (target)
    *target = (tw_target){.name = standard ? "standard output" : path, .descriptor = -1, .gzip = options->gzip};
  if (!target || !tw_arena_defer(arena, abandon, target)) return tw_fail_memory(error), NULL;
  struct stat *old = &target->old_status;
  bool exists = !standard && stat(path, old) == 0;
  target->direct = standard || (exists && is_direct(old));
  target->appends = options->append && !target->direct;
  bool opened =
      target->direct ? open_directly(target, standard, error) : open_beside(target, arena, exists ? old : NULL, error);
  return opened && begin(target, arena, options, error) ? target : NULL;
}

bool tw_target_is_new(const tw_target *target) { return !target->old.opening.size; }
tw_text tw_target_old_opening(const tw_target *target) { return target->old.opening; }

tw_text tw_target_old_line_end(const tw_target *target) {
  static const char both[2 + TW_SLACK] = "\r\n";
  tw_text text = target->old.opening;
  for (size_t at = 0; at < text.size && text.bytes[at] != '\n'; at++)
    if (text.bytes[at] == '\r') return (tw_text){both, at + 1 < text.size && text.bytes[at + 1] == '\n' ? 2 : 1};
  return (tw_text){both + 1, 1};
}

bool tw_target_can_hold(const tw_target *target, tw_arena *arena, tw_text text, tw_error *error) {
  return !target->encoding || tw_encode(arena, target->encoding, &text, error);
}

bool tw_target_pack(const tw_target *target, tw_arena *arena, tw_text *bytes, tw_error *error) {
  if (!bytes->size) return true;
  if (target->encoding && !tw_encode(arena, target->encoding, bytes, error)) return false;
  return !target->gzip || tw_gzip(arena, bytes) || tw_fail_memory(error);
}

bool tw_target_write(tw_target *target, tw_text bytes, tw_error *error) {
  tw_arena_rewind(&target->scratch, (tw_arena_mark){0});
  return tw_target_pack(target, &target->scratch, &bytes, error) && tw_target_put(target, bytes, error);
}

bool tw_target_put(tw_target *target, tw_text packed, tw_error *error) {
  for (size_t done = 0; done < packed.size;) {
    ssize_t count = write(target->descriptor, packed.bytes + done, packed.size - done);
    if (count < 0 && errno != EINTR) return fail_to_write(target, error);
    if (count > 0) done += (size_t)count;
  }
  target->written += (off_t)packed.size;
  if (!target->direct && target->written - target->written_back >= WRITE_BACK_EVERY) {
    /* Lets the disk work while we do, so that little is left for the sync, which also reports any failure. */
    sync_file_range(target->descriptor, target->written_back, target->written - target->written_back,
                    SYNC_FILE_RANGE_WRITE);
    target->written_back = target->written;
  }
  return true;
}

/* Publishing over a file that someone else has added to since it was copied would lose their rows. */
static bool check_old_file(const tw_target *target, tw_error *error) {
  const struct stat *old = &target->old_status;
  struct stat now = {0};
  if (!target->appends) return true;
  (void)stat(target->path, &now);
  return (now.st_ino == old->st_ino && now.st_size == old->st_size && now.st_mtim.tv_sec == old->st_mtim.tv_sec &&
          now.st_mtim.tv_nsec == old->st_mtim.tv_nsec) ||
         tw_fail(error, "cannot append to %s: something else changed it during the run", target->name);
}

void tw_target_resemble(const tw_target *target, const struct stat *other) {
  if (target->direct) return;
  (void)fchmod(target->descriptor, other->st_mode & 0777);
  (void)futimens(target->descriptor, (struct timespec[]){other->st_atim, other->st_mtim});
}

bool tw_target_sync(tw_target *target, tw_error *error) {
  if (target->gzip && !target->written) { /* a file of no bytes is not a gzip file */
    tw_text nothing = tw_text_of("");
    if (!tw_gzip(&target->scratch, &nothing)) return tw_fail_memory(error);
    if (!tw_target_put(target, nothing, error)) return false;
  }
  if (!target->direct && fsync(target->descriptor) != 0) return fail_to_write(target, error);
  return check_old_file(target, error);
}

static bool link_as(const tw_target *target, const char *path) {
  char handle[32];
  snprintf(handle, sizeof handle, "/proc/self/fd/%d", target->descriptor);
  return linkat(AT_FDCWD, handle, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

static bool link_hidden(tw_target *target) {
  if (flock(target->descriptor, LOCK_EX | LOCK_NB) != 0 || !link_as(target, target->usual_hidden_path))
    return link_as(target, target->hidden_path);
  target->hidden_path = target->usual_hidden_path;
  return true;
}

/* Signals wait, since one that ended the process here would leave the hidden name behind. */
static bool replace(tw_target *target, tw_error *error) {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  target->has_hidden_name = target->has_hidden_name || link_hidden(target);
  bool done =
      (target->has_hidden_name && rename(target->hidden_path, target->path) == 0) || fail_to_write(target, error);
  if (done) target->has_hidden_name = false;
  flock(target->descriptor, LOCK_UN);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return done;
}

bool tw_target_publish(tw_target *target, tw_error *error) {
  if (target->direct) return true;
  if (!check_old_file(target, error)) return false;
  if ((target->has_hidden_name || !link_as(target, target->path)) && !replace(target, error)) return false;
  /* The file is in place, so a folder that cannot be synced is no reason to say that the run failed. */
  int folder = open(target->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder >= 0) {
    fsync(folder);
    close(folder);
  }
  return true;
}
