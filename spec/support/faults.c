/* A library for spec/faults_spec.lua to preload into the command, which makes one thing go wrong.
 *
 * FAULT names the kind of event and FAULT_AT says which one, counting from 1. The file FAULT_COUNT is made as many
 * bytes long as there have been events, so a run with FAULT_AT=0 counts them, and any run shows whether it was hit.
 *
 *   allocate     the engine's nth request for memory fails
 *   write, sync  the nth on a file fails
 *   name         the nth link or rename fails
 *   full         the disk is full from the nth byte by which a file grows
 *   term, kill   the signal comes just before the nth of any of the calls above
 *   cut          the file FAULT_FILE loses its second half just before its nth read */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define REAL(name) (((__typeof__(&(name)))dlsym(RTLD_NEXT, #name)))

static const char *fault = "";
static long fault_at;
static int count_file = -1;
static struct stat victim;
static atomic_long events;

__attribute__((constructor)) static void start(void) {
  const char *kind = getenv("FAULT"), *at = getenv("FAULT_AT"), *count = getenv("FAULT_COUNT");
  const char *file = getenv("FAULT_FILE");
  if (!kind || !at || !count) return;
  fault = kind;
  fault_at = strtol(at, NULL, 10);
  count_file = open(count, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  if (file) stat(file, &victim);
}

static bool is(const char *kind) { return strcmp(fault, kind) == 0; }

static long count_events(long more) {
  long total = atomic_fetch_add(&events, more) + more;
  syscall(SYS_pwrite64, count_file, "", 1, total - 1);
  return total;
}

static bool fails(const char *kind, int reason) {
  if ((is("term") || is("kill")) && count_events(1) == fault_at) kill(getpid(), is("term") ? SIGTERM : SIGKILL);
  if (!is(kind) || count_events(1) != fault_at) return false;
  errno = reason;
  return true;
}

static bool allocation_fails(const void *caller) {
  Dl_info library;
  return *fault && dladdr(caller, &library) && strstr(library.dli_fname, "/lua/5.1/tideway/") &&
         fails("allocate", ENOMEM);
}

/* The last write that fits is a short one, as on a real disk. */
static bool write_fails(int descriptor, size_t *size, off_t offset) {
  struct stat status;
  if (descriptor <= STDERR_FILENO || !*size || fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode))
    return false;
  if (!is("full")) return fails("write", EIO);
  if (offset < 0) offset = fcntl(descriptor, F_GETFL) & O_APPEND ? status.st_size : lseek(descriptor, 0, SEEK_CUR);
  long growth = offset + (long)*size - status.st_size;
  long excess = growth > 0 ? count_events(growth) - (fault_at - 1) : 0;
  if (!fault_at || excess <= 0) return false;
  errno = ENOSPC;
  if (excess >= growth || excess >= (long)*size) return true;
  *size -= (size_t)excess;
  return false;
}

static void before_read(int descriptor) {
  struct stat status;
  if (!is("cut") || fstat(descriptor, &status) != 0 || status.st_ino != victim.st_ino) return;
  const char *file = getenv("FAULT_FILE");
  if (count_events(1) == fault_at && file) (void)!truncate(file, victim.st_size / 2);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
void *aligned_alloc(size_t alignment, size_t size) {
  return allocation_fails(__builtin_return_address(0)) ? NULL : REAL(aligned_alloc)(alignment, size);
}

void *mmap(void *address, size_t size, int protection, int flags, int descriptor, off_t offset) {
  if (allocation_fails(__builtin_return_address(0))) return MAP_FAILED;
  return REAL(mmap)(address, size, protection, flags, descriptor, offset);
}

ssize_t write(int descriptor, const void *bytes, size_t size) {
  return write_fails(descriptor, &size, -1) ? -1 : REAL(write)(descriptor, bytes, size);
}

ssize_t pwrite(int descriptor, const void *bytes, size_t size, off_t offset) {
  return write_fails(descriptor, &size, offset) ? -1 : REAL(pwrite)(descriptor, bytes, size, offset);
}

ssize_t pwrite64(int descriptor, const void *bytes, size_t size, off64_t offset) {
  return pwrite(descriptor, bytes, size, offset);
}

ssize_t read(int descriptor, void *bytes, size_t size) {
  before_read(descriptor);
  return REAL(read)(descriptor, bytes, size);
}

ssize_t pread(int descriptor, void *bytes, size_t size, off_t offset) {
  before_read(descriptor);
  return REAL(pread)(descriptor, bytes, size, offset);
}

size_t fread(void *items, size_t size, size_t count, FILE *file) {
  before_read(fileno(file));
  return REAL(fread)(items, size, count, file);
}

int fsync(int descriptor) { return fails("sync", EIO) ? -1 : REAL(fsync)(descriptor); }
int fdatasync(int descriptor) { return fails("sync", EIO) ? -1 : REAL(fdatasync)(descriptor); }
int rename(const char *from, const char *to) { return fails("name", EIO) ? -1 : REAL(rename)(from, to); }

int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags) {
  return fails("name", EIO) ? -1 : REAL(linkat)(from_folder, from, to_folder, to, flags);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
