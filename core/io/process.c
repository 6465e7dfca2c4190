/* Captured output goes to files in memory, not pipes, so the program never waits for us. A program with a timeout leads
 * a process group of its own, so that its children end with it. Any other stays in ours, and hears Ctrl-C. */
#include "core/io/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "core/base/cpu.h"

enum { STREAMS = 2, NAP_NANOSECONDS = 2000000 };

static size_t length_of(const char **list) {
  size_t length = 0;
  while (list[length]) length++;
  return length;
}

static const char **environment_with(tw_arena *arena, const char **variables) {
  size_t given = length_of(variables), count = given;
  const char **all = TW_NEW_ARRAY(arena, const char *, given + length_of((const char **)environ) + 1);
  if (!all) return NULL;
  for (size_t i = 0; i < given; i++) all[i] = variables[i];
  for (char **ours = environ; *ours; ours++) {
    size_t i = 0, name_size = strcspn(*ours, "=") + 1;
    while (i < given && strncmp(all[i], *ours, name_size) != 0) i++;
    if (i == given) all[count++] = *ours;
  }
  return all;
}

/* These two return an error number, as posix_spawn does. */
static int arrange(const tw_process *process, const int *files, posix_spawn_file_actions_t *actions) {
  int cause = 0;
  for (int i = 0; i < STREAMS && process->capture && !cause; i++)
    cause = posix_spawn_file_actions_adddup2(actions, files[i], STDOUT_FILENO + i);
  if (!cause) cause = posix_spawn_file_actions_addopen(actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  if (!cause) cause = posix_spawn_file_actions_addclosefrom_np(actions, STDERR_FILENO + 1);
  if (!cause && process->folder) cause = posix_spawn_file_actions_addchdir_np(actions, process->folder);
  return cause;
}

static int start(const tw_process *process, const char **environment, const int *files, pid_t *child) {
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  sigset_t ignored_here;
  posix_spawn_file_actions_init(&actions);
  posix_spawnattr_init(&attributes);
  sigemptyset(&ignored_here);
  sigaddset(&ignored_here, SIGPIPE);
  sigaddset(&ignored_here, SIGXFSZ);
  posix_spawnattr_setsigdefault(&attributes, &ignored_here);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | (process->timeout > 0 ? POSIX_SPAWN_SETPGROUP : 0));
  fflush(stdout); /* what the script has printed comes first */
  int cause = arrange(process, files, &actions);
  if (!cause)
    cause = posix_spawnp(child, process->arguments[0], &actions, &attributes, (char **)process->arguments,
                         (char **)environment);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return cause;
}

static bool await(tw_process *process, pid_t child, tw_error *error) {
  double deadline = tw_clock() + process->timeout;
  int status = 0;
  for (;;) {
    pid_t ended = waitpid(child, &status, process->timeout > 0 && !process->timed_out ? WNOHANG : 0);
    if (ended == child) break;
    if (ended < 0 && errno != EINTR) return tw_fail_system(error, "cannot wait for it");
    if (ended < 0) continue;
    process->timed_out = tw_clock() >= deadline;
    if (process->timed_out)
      kill(-child, SIGKILL);
    else
      nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
  }
  process->status = WEXITSTATUS(status);
  process->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  return true;
}

static bool read_back(tw_arena *arena, int file, tw_text *text, tw_error *error) {
  off_t size = lseek(file, 0, SEEK_END);
  char *bytes = size < 0 ? NULL : tw_arena_take(arena, (size_t)size + 1);
  if (!bytes) return tw_fail_memory(error);
  *text = (tw_text){bytes, (size_t)size};
  return pread(file, bytes, (size_t)size, 0) == size || tw_fail(error, "its output is too long to capture");
}

bool tw_process_run(tw_arena *arena, tw_process *process, tw_error *error) {
  const char **environment = environment_with(arena, process->variables);
  if (!environment) return tw_fail_memory(error);
  int files[STREAMS] = {-1, -1}, cause = 0;
  for (int i = 0; i < STREAMS && process->capture; i++)
    if ((files[i] = memfd_create("output", MFD_CLOEXEC)) < 0) cause = errno;
  pid_t child = 0;
  if (!cause) cause = start(process, environment, files, &child);
  bool ran = cause ? tw_fail(error, "%s", strerror(cause)) : await(process, child, error);
  for (int i = 0; i < STREAMS; i++) {
    if (files[i] < 0) continue;
    ran = ran && read_back(arena, files[i], &process->captured[i], error);
    close(files[i]);
  }
  return ran;
}
