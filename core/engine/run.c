/* A run's life, and the work that steps do in parallel between stages. Threads are started for a job and joined at its
 * end, which costs far less than the job and leaves nothing running behind a script's back. */
#include "core/engine/run.h"

#include <pthread.h>
#include <stdatomic.h>

#include "core/base/cpu.h"
#include "core/base/memory.h"

tw_run *tw_run_new(void) { return tw_alloc_zeroed(sizeof(tw_run)); }

void tw_run_free(tw_run *run) {
  tw_arena_free(&run->arena);
  tw_free(run);
}

tw_step *tw_run_add_step(tw_run *run) {
  tw_step *step = TW_NEW(&run->arena, tw_step);
  if (step) *step = (tw_step){.run = run, .number = ++run->step_count, .account = tw_account_open()};
  return step;
}

/* The list moves when its size is a power of two. Other threads may still be reading the old one, which stays valid. */
bool tw_run_add_origin(tw_run *run, const char *name) {
  uint32_t count = run->origin_count++;
  const char **names = run->origin_names;
  if (!(count & (count - 1))) {
    if (!(names = TW_TAKE_ARRAY(&run->arena, const char *, 2 * (size_t)count + 1))) return false;
    if (count) memcpy(names, run->origin_names, count * sizeof *names);
  }
  names[count] = name;
  __atomic_store_n(&run->origin_names, names, __ATOMIC_RELEASE);
  return true;
}

const char *tw_run_origin_name(const tw_run *run, uint64_t position) {
  return tw_origin_of(position) ? __atomic_load_n(&run->origin_names, __ATOMIC_ACQUIRE)[tw_origin_of(position) - 1]
                                : NULL;
}

void *tw_step_new_state(tw_step *step, size_t size, void (*release)(void *), tw_error *error) {
  step->state = tw_arena_zeroed(&step->run->arena, size);
  step->release = release;
  if (step->state && (!release || tw_arena_defer(&step->run->arena, release, step->state))) return step->state;
  tw_fail_memory(error);
  return NULL;
}

bool tw_run_has_room(const tw_run *run, size_t more) { return tw_memory_used() + more <= run->memory; }

bool tw_run_must_spill(const tw_run *run, size_t held, size_t more) {
  return held + more > run->memory / 16 && !tw_run_has_room(run, more);
}

static bool call_hook(tw_step *step, bool (*hook)(tw_step *, tw_error *), tw_error *error) {
  if (!hook) return true;
  double started = tw_clock();
  tw_account_use(step->account);
  bool succeeded = hook(step, error);
  tw_account_use(0);
  step->seconds += tw_clock() - started;
  if (!succeeded) error->step = step->number;
  return succeeded;
}

bool tw_step_end_input(tw_step *step, tw_error *error) {
  bool ended = call_hook(step, step->input_ended, error);
  step->current_input++;
  return ended;
}

void tw_step_finish(tw_step *step) {
  if (step->release && !step->sink) step->release(step->state);
}

bool tw_step_sync(tw_step *step, tw_error *error) { return !step->sink || call_hook(step, step->sink->sync, error); }

bool tw_step_publish(tw_step *step, tw_error *error) {
  return !step->sink || call_hook(step, step->sink->publish, error);
}

typedef struct {
  tw_task *task;
  void *context;
  uint32_t count, account;
  atomic_uint next_task, next_worker;
  pthread_mutex_t lock; /* guards the two below */
  uint32_t failed_task;
  tw_error *error;
} job;

static void *work_on(void *argument) {
  job *shared = argument;
  uint32_t worker = atomic_fetch_add(&shared->next_worker, 1), task;
  tw_error error;
  tw_account_use(shared->account);
  while ((task = atomic_fetch_add(&shared->next_task, 1)) < shared->count) {
    if (shared->task(shared->context, task, worker, &error)) continue;
    atomic_store(&shared->next_task, shared->count);
    pthread_mutex_lock(&shared->lock);
    if (task < shared->failed_task) {
      shared->failed_task = task;
      *shared->error = error;
    }
    pthread_mutex_unlock(&shared->lock);
  }
  return NULL;
}

bool tw_run_tasks(const tw_run *run, uint32_t count, tw_task *task, void *context, tw_error *error) {
  job shared = {task, context, count, tw_account_in_use(), 0, 0, PTHREAD_MUTEX_INITIALIZER, count, error};
  pthread_t helpers[TW_MOST_THREADS];
  uint32_t started = 0;
  while (started + 1 < TW_MIN(run->threads, count) && pthread_create(&helpers[started], NULL, work_on, &shared) == 0)
    started++;
  work_on(&shared);
  while (started) pthread_join(helpers[--started], NULL);
  return shared.failed_task == count;
}
