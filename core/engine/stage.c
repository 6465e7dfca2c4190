/* The scheduler: decides which thread carries which packet.
 *
 * A thread claims a piece of input and carries it through the whole stage while it is in cache; there are no queues
 * between steps. A packet that is out of turn is parked, and the thread looks for other work: first the oldest parked
 * packet whose turn has come, then a new piece. The number of packets is bounded, and with it the stage's memory.
 *
 * One lock guards the slots and the claim. Turns pass without it, and each change that could give an idle thread work
 * raises `changes`. Most waits are shorter than a sleep would be, so an idle thread watches that for a moment first.
 * Helper threads start with the second piece, so a small job never pays for them. */
#include "core/engine/stage.h"

#include <pthread.h>
#include <time.h>

#include "core/base/cpu.h"
#include "core/base/memory.h"
#include "core/engine/packet.h"

enum { SPINS_BEFORE_SLEEP = 2000, PACKET_BYTES_PER_INPUT_BYTE = 16 };
static const double TICK_SECONDS = 0.1;

typedef enum { FREE, CARRIED, PARKED } slot_state;

typedef struct {
  tw_packet *packet; /* made on first use */
  slot_state state;
  uint32_t last_worker; /* whose cache holds the packet's memory */
} slot;

struct tw_stage {
  tw_course course;
  tw_error *error;
  atomic_uint changes, sleepers, next_worker;

  pthread_mutex_t lock; /* guards all that follows */
  pthread_cond_t changed;
  tw_arena arena;
  slot *slots;
  uint32_t slot_count, in_flight;
  uint64_t next_sequence;
  bool claiming, exhausted, stopped, failed;
  tw_stage_news news;
  double next_tick;
  pthread_t helpers[TW_MOST_THREADS];
  uint32_t helper_count;
};

static void announce_locked(tw_stage *stage) {
  atomic_fetch_add(&stage->changes, 1);
  pthread_cond_broadcast(&stage->changed);
}

static void announce(void *context) {
  tw_stage *stage = context;
  atomic_fetch_add(&stage->changes, 1);
  if (!atomic_load(&stage->sleepers)) return;
  pthread_mutex_lock(&stage->lock);
  pthread_cond_broadcast(&stage->changed);
  pthread_mutex_unlock(&stage->lock);
}

/* Waits until `changes` moves on from `seen`, or for one tick. */
static void wait_for_change(tw_stage *stage, unsigned seen) {
  pthread_mutex_unlock(&stage->lock);
  for (int spin = 0; spin < SPINS_BEFORE_SLEEP && atomic_load(&stage->changes) == seen; spin++) tw_cpu_relax();
  pthread_mutex_lock(&stage->lock);
  atomic_fetch_add(&stage->sleepers, 1);
  if (atomic_load(&stage->changes) == seen) {
    double until = tw_clock() + TICK_SECONDS;
    struct timespec deadline = {(time_t)until, (long)((until - (double)(time_t)until) * 1e9)};
    pthread_cond_clockwait(&stage->changed, &stage->lock, CLOCK_MONOTONIC, &deadline);
  }
  atomic_fetch_sub(&stage->sleepers, 1);
}

static bool is_over(const tw_stage *stage) { return stage->stopped || (stage->exhausted && !stage->in_flight); }

static slot *oldest_ready(tw_stage *stage, bool for_lua, uint64_t newest) {
  slot *oldest = NULL;
  for (slot *each = stage->slots; each < stage->slots + stage->slot_count; each++) {
    if (each->state != PARKED || each->packet->sequence > newest) continue;
    bool can_go = each->packet->progress == TW_FINISHING || tw_packet_has_turn(each->packet);
    if (can_go && tw_packet_needs_lua(each->packet) == for_lua) {
      oldest = each;
      newest = each->packet->sequence;
    }
  }
  return oldest;
}

static void release(tw_stage *stage, slot *done) {
  done->state = FREE;
  stage->in_flight--;
}

static void retire(tw_stage *stage, slot *done) {
  tw_course *course = &stage->course;
  const tw_packet *packet = done->packet;
  uint64_t rows = packet->visits[0].rows_given[TW_MAIN];
  pthread_mutex_unlock(&stage->lock);
  bool failed = !tw_packet_retire(done->packet, stage->error);
  pthread_mutex_lock(&stage->lock);
  stage->news.rows += rows;
  stage->news.fraction = packet->visits[0].call.fraction;
  stage->failed |= failed;
  stage->stopped |= failed || packet->is_last;
  if (!stage->stopped) atomic_store(&course->stops[course->count].turn, packet->sequence + 1);
  release(stage, done);
}

static void carry(tw_stage *stage, slot *taken, uint32_t worker) {
  taken->state = CARRIED;
  taken->last_worker = worker;
  pthread_mutex_unlock(&stage->lock);
  bool arrived = tw_packet_carry(taken->packet, worker);
  pthread_mutex_lock(&stage->lock);
  if (arrived)
    retire(stage, taken);
  else
    taken->state = PARKED;
  announce_locked(stage);
}

static slot *free_slot(tw_stage *stage, uint32_t worker) {
  slot *found = NULL;
  for (slot *each = stage->slots; each < stage->slots + stage->slot_count; each++) {
    if (each->state != FREE) continue;
    if (each->packet && each->last_worker == worker) return each;
    if (!found) found = each;
  }
  if (found && !found->packet) found->packet = tw_packet_new(&stage->course, &stage->arena);
  return found && found->packet ? found : NULL; /* short of memory, make do with the packets that there are */
}

static void *help(void *argument);

static void claim(tw_stage *stage, slot *taken, uint32_t worker) {
  uint64_t sequence = stage->next_sequence++;
  taken->state = CARRIED;
  stage->in_flight++;
  stage->claiming = true;
  pthread_mutex_unlock(&stage->lock);
  tw_flow flow = tw_packet_claim(taken->packet, sequence, worker);
  pthread_mutex_lock(&stage->lock);
  stage->claiming = false;
  stage->exhausted = flow != TW_DONE;
  announce_locked(stage);
  if (flow == TW_END) {
    release(stage, taken);
    return;
  }
  while (sequence == 1 && stage->helper_count + 1 < stage->course.run->threads &&
         pthread_create(&stage->helpers[stage->helper_count], NULL, help, stage) == 0)
    stage->helper_count++;
  carry(stage, taken, worker);
}

/* Does one piece of work in C, or waits for some. Entered and left with the lock. */
static void work_once(tw_stage *stage, uint32_t worker, unsigned seen) {
  slot *taken = oldest_ready(stage, false, UINT64_MAX);
  if (taken)
    carry(stage, taken, worker);
  else if (!stage->claiming && !stage->exhausted && (taken = free_slot(stage, worker)))
    claim(stage, taken, worker);
  else
    wait_for_change(stage, seen);
}

static void *help(void *argument) {
  tw_stage *stage = argument;
  uint32_t worker = atomic_fetch_add(&stage->next_worker, 1);
  pthread_mutex_lock(&stage->lock);
  while (!is_over(stage)) work_once(stage, worker, atomic_load(&stage->changes));
  pthread_mutex_unlock(&stage->lock);
  return NULL;
}

/* Enough to keep the threads busy while some packets are parked, but no more than a third of the budget holds. */
static uint32_t packets_in_flight(const tw_run *run) {
  uint64_t affordable = run->memory / 3 / ((uint64_t)run->block_size * PACKET_BYTES_PER_INPUT_BYTE);
  return run->threads == 1 ? 1 : (uint32_t)TW_MIN(2 * run->threads + 2, TW_MAX(affordable, 3));
}

tw_stage *tw_stage_start(tw_run *run, const tw_route *routes, uint32_t count, tw_error *error) {
  tw_stage *stage = tw_alloc(sizeof *stage);
  if (!stage) return NULL;
  *stage = (tw_stage){
      .course = {.run = run, .turn_passed = announce, .context = stage},
      .error = error,
      .next_worker = 1,
      .lock = PTHREAD_MUTEX_INITIALIZER,
      .changed = PTHREAD_COND_INITIALIZER,
      .slot_count = packets_in_flight(run),
      .next_tick = tw_clock() + TICK_SECONDS,
  };
  stage->slots = TW_NEW_ARRAY(&stage->arena, slot, stage->slot_count);
  if (!stage->slots || !tw_course_init(&stage->course, &stage->arena, routes, count) || !free_slot(stage, 0)) {
    tw_stage_free(stage);
    return NULL;
  }
  stage->stopped = tw_course_has_enough(&stage->course, 0);
  return stage;
}

static tw_stage_status work_until_news(tw_stage *stage, uint64_t newest) {
  while (!is_over(stage)) {
    double now = tw_clock();
    if (now >= stage->next_tick) {
      stage->next_tick = now + TICK_SECONDS;
      return TW_STAGE_TICK;
    }
    unsigned seen = atomic_load(&stage->changes);
    slot *taken = oldest_ready(stage, true, newest);
    if (taken) {
      taken->state = CARRIED;
      stage->news.call = &taken->packet->visits[taken->packet->stop].call;
      return TW_STAGE_CALLS;
    }
    work_once(stage, 0, seen);
  }
  return stage->failed ? TW_STAGE_FAILED : TW_STAGE_SUCCEEDED;
}

tw_stage_status tw_stage_work(tw_stage *stage, uint64_t newest, tw_stage_news *news) {
  pthread_mutex_lock(&stage->lock);
  tw_stage_status status = work_until_news(stage, newest);
  *news = stage->news;
  news->satisfied = stage->stopped && !stage->failed;
  pthread_mutex_unlock(&stage->lock);
  if (status == TW_STAGE_CALLS) ((tw_visit *)news->call)->lent_at = tw_clock();
  return status;
}

void tw_stage_resume(tw_stage *stage, tw_call *call, tw_flow flow) {
  tw_visit *visit = (tw_visit *)call;
  tw_packet *packet = visit->packet;
  visit->seconds += tw_clock() - visit->lent_at;
  tw_packet_end_turn(packet, flow);
  pthread_mutex_lock(&stage->lock);
  slot *held = stage->slots;
  while (held->packet != packet) held++;
  held->state = PARKED;
  announce_locked(stage);
  pthread_mutex_unlock(&stage->lock);
}

void tw_stage_free(tw_stage *stage) {
  pthread_mutex_lock(&stage->lock);
  stage->stopped = true;
  announce_locked(stage);
  pthread_mutex_unlock(&stage->lock);
  for (uint32_t i = 0; i < stage->helper_count; i++) pthread_join(stage->helpers[i], NULL);
  tw_arena_free(&stage->arena);
  tw_free(stage);
}
