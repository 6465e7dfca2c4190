/* Carries a packet along its course.
 *
 * The stops are in depth-first order, so the packet visits them from first to last, and each takes its input from a
 * visit that is already over. A step that has more to give opens a loop: when the packet has passed all that lies
 * behind that step, it goes back, and the memory of the round is used again.
 *
 * The rejects head a second tree, after the source's. What goes wrong there stems from earlier rows than the first
 * tree's failure, and so takes its place.
 *
 * Every packet takes every turn, with rows or without, and keeps it while a loop above it is open. So a packet only
 * ever waits for older ones, the oldest never waits, and no course can deadlock. */
#include "core/engine/packet.h"

#include "core/base/cpu.h"
#include "core/base/memory.h"

/* A step's rows count as long as it wants them and some step after it does. */
static void spread_limits(tw_course *course, uint32_t head) {
  for (uint32_t i = course->stops[head].end; i-- > head;) {
    tw_stop *stop = &course->stops[i];
    tw_place wanted = stop->end == i + 1 || stop->route.step->wants_it_all ? TW_NO_PLACE : 0;
    for (uint32_t child = i + 1; child < stop->end; child = course->stops[child].end)
      wanted = TW_MAX(wanted, course->stops[child].last_that_counts);
    stop->last_that_counts = TW_MIN(wanted, stop->enough);
  }
}

bool tw_course_init(tw_course *course, tw_arena *arena, const tw_route *routes, uint32_t count) {
  tw_stop *stops = course->stops = TW_NEW_ARRAY(arena, tw_stop, count + 1);
  if (!stops) return false;
  course->count = count;
  for (uint32_t i = count; i-- > 0;) {
    const tw_step *step = routes[i].step;
    stops[i].route = routes[i];
    stops[i].phases = i == 0 ? &step->source->produce : step->accept;
    stops[i].enough = i > 0 && step->has_enough ? 0 : TW_NO_PLACE;
    stops[i].fence = UINT64_MAX;
    stops[i].end = TW_MAX(stops[i].end, i + 1);
    stops[routes[i].parent].end = TW_MAX(stops[routes[i].parent].end, stops[i].end);
  }
  course->last_head = stops[0].end < count ? stops[0].end : 0;
  spread_limits(course, 0);
  spread_limits(course, course->last_head);
  return true;
}

bool tw_course_has_enough(const tw_course *course, tw_place place) {
  return course->stops[0].last_that_counts <= place;
}

static void free_arenas(void *object) {
  tw_packet *packet = object;
  tw_arena_free(&packet->arena);
  tw_arena_free(&packet->notes);
}

tw_packet *tw_packet_new(tw_course *course, tw_arena *arena) {
  tw_packet *packet = TW_NEW(arena, tw_packet);
  tw_visit *visits = TW_NEW_ARRAY(arena, tw_visit, course->count);
  if (!packet || !visits || !tw_arena_defer(arena, free_arenas, packet)) return NULL;
  packet->course = course;
  packet->visits = visits;
  for (uint32_t i = 0; i < course->count; i++) {
    tw_step *step = course->stops[i].route.step;
    visits[i].packet = packet;
    visits[i].call = (tw_call){.step = step, .error = &packet->error};
    visits[i].call.outputs = TW_NEW_ARRAY(arena, tw_batch, step->output_count);
    visits[i].rows_given = TW_NEW_ARRAY(arena, uint64_t, step->output_count + 1);
    if (!visits[i].call.outputs || !visits[i].rows_given) return NULL;
  }
  return packet;
}

/* The slot after a visit's outputs counts its input. */
static uint64_t *rows_taken(const tw_visit *visit) { return &visit->rows_given[visit->call.step->output_count]; }

static void begin_round(tw_packet *packet, tw_visit *visit) {
  tw_call *call = &visit->call;
  call->work = (tw_work){.arena = &packet->arena, .capacity = call->input.capacity};
  memset(call->outputs, 0, sizeof *call->outputs * call->step->output_count);
  visit->more = false;
}

static void arrive(tw_packet *packet) {
  const tw_route *route = &packet->course->stops[packet->stop].route;
  tw_visit *visit = &packet->visits[packet->stop];
  tw_call *call = &visit->call;
  bool is_head = route->parent == packet->stop;
  call->input = is_head ? (tw_batch){0} : packet->visits[route->parent].call.outputs[route->output];
  call->input.faults = NULL;
  call->state = NULL;
  call->sequence = packet->sequence;
  visit->idle = !is_head && !call->input.rows.count;
  visit->repeating = call->is_unwanted = false;
  *rows_taken(visit) += call->input.rows.count;
  begin_round(packet, visit);
}

static void take_result(tw_packet *packet, tw_flow flow) {
  tw_visit *visit = &packet->visits[packet->stop];
  if (visit->call.fails_at) {
    tw_strays_note_failure(packet, visit->call.fails_at - 1);
    visit->call.fails_at = 0;
  } else if (flow == TW_MORE) {
    visit->more = true;
    visit->again_at = packet->progress;
  } else if (flow == TW_FAILED) {
    const tw_batch *input = &visit->call.input;
    visit->idle = true;
    begin_round(packet, visit);
    tw_strays_note_failure(packet, input->rows.count ? tw_root_of(input, input->rows.index[0]) : 0);
  }
}

static tw_flow call_phase(tw_packet *packet, tw_phase phase, uint32_t worker) {
  tw_visit *visit = &packet->visits[packet->stop];
  if (!phase || visit->idle) return TW_DONE;
  visit->call.worker = worker;
  double started = tw_clock();
  tw_account_use(visit->call.step->account);
  tw_flow flow = phase(visit->call.step, &visit->call);
  tw_account_use(0);
  visit->seconds += tw_clock() - started;
  return flow;
}

tw_flow tw_packet_claim(tw_packet *packet, uint64_t sequence, uint32_t worker) {
  tw_arena_rewind(&packet->arena, (tw_arena_mark){0});
  tw_arena_rewind(&packet->notes, (tw_arena_mark){0});
  packet->sequence = sequence;
  packet->stop = packet->stray_count = packet->stray_capacity = 0;
  packet->progress = TW_WORKING;
  arrive(packet);
  tw_flow flow = call_phase(packet, packet->course->stops[0].route.step->source->claim, worker);
  take_result(packet, flow);
  return flow;
}

bool tw_packet_has_turn(const tw_packet *packet) {
  return atomic_load(&packet->course->stops[packet->stop].turn) == packet->sequence;
}

bool tw_packet_needs_lua(const tw_packet *packet) {
  const tw_stop *stop = &packet->course->stops[packet->stop];
  return packet->stop < packet->course->count && packet->progress == TW_WAITING && stop->phases->turn_in_lua &&
         !packet->visits[packet->stop].idle && !packet->visits[packet->stop].call.needs_no_lua &&
         packet->sequence <= atomic_load(&stop->fence);
}

void tw_packet_end_turn(tw_packet *packet, tw_flow flow) {
  const tw_course *course = packet->course;
  take_result(packet, flow);
  if (!packet->loop && !packet->visits[packet->stop].more) {
    atomic_store(&course->stops[packet->stop].turn, packet->sequence + 1);
    course->turn_passed(course->context);
  }
  packet->progress = TW_FINISHING;
}

static bool take_turn(tw_packet *packet, uint32_t worker) {
  const tw_stop *stop = &packet->course->stops[packet->stop];
  if (!stop->phases->in_turn && !stop->phases->turn_in_lua) return true;
  if (!tw_packet_has_turn(packet) || tw_packet_needs_lua(packet)) return false;
  tw_visit *visit = &packet->visits[packet->stop];
  if (packet->sequence > atomic_load(&stop->fence)) {
    visit->idle = true;
    begin_round(packet, visit);
  }
  tw_packet_end_turn(packet, call_phase(packet, stop->phases->in_turn, worker));
  return true;
}

/* Fills in ErrorLine, ErrorColumn and ErrorReason. */
static bool explain(tw_arena *arena, const tw_schema *schema, tw_batch *batch) {
  tw_work work = {.arena = arena, .capacity = batch->capacity};
  uint32_t first = schema->count - 3;
  if (!tw_batch_widen(arena, batch, first, schema->count)) return false;
  tw_vector *added = &batch->columns[first];
  for (uint32_t i = 0; i < 3; i++)
    if (!tw_vector_new(&work, schema->columns[first + i].type, &added[i]) ||
        !tw_vector_own_nulls(&work, &added[i], NULL))
      return false;
  const char *latest[3] = {0};
  tw_text copies[3] = {0}; /* neighbours mostly share their words, and one copy serves them all */
  TW_EACH_ROW (row, batch->rows) {
    added[0].integers[row] = (int64_t)tw_line_of(batch->positions[row]);
    added[0].nulls[row] = !added[0].integers[row];
    const char *words[3] = {NULL, batch->faults[row].column, batch->faults[row].reason};
    for (uint32_t i = 1; i < 3; i++) {
      if (words[i] && words[i] != latest[i]) {
        latest[i] = words[i];
        copies[i] = (tw_text){tw_arena_string(arena, words[i]), strlen(words[i])};
        if (!copies[i].bytes) return false;
      }
      added[i].texts[row] = copies[i];
      added[i].nulls[row] = !words[i];
    }
  }
  return true;
}

static void leave(tw_packet *packet) {
  tw_visit *visit = &packet->visits[packet->stop];
  const tw_step *step = visit->call.step;
  for (uint32_t i = step->output_count; i-- > 0;) { /* side outputs first: a fatal row cuts the others short */
    const tw_output *output = &step->outputs[i];
    tw_batch *batch = &visit->call.outputs[i];
    if (!batch->rows.count) continue;
    visit->rows_given[i] += batch->rows.count;
    if (step->samples && i != TW_MAIN && batch->faults) tw_strays_note_samples(packet, i);
    if (output->fate == TW_FATAL || output->fate == TW_REJECTS)
      tw_strays_note_rows(packet, i);
    else if (output->fate == TW_READ && output->explains && !explain(&packet->arena, &output->schema, batch))
      take_result(packet, TW_FAILED);
  }
  if (visit->more) {
    if (!visit->repeating) visit->mark = tw_arena_here(&packet->arena);
    visit->repeating = true;
    visit->outer_loop = packet->loop;
    packet->loop = packet->stop + 1;
  }
  packet->stop++;
  packet->progress = TW_ARRIVING;
}

/* Whether the loop's step need give no more, since all the steps after it are satisfied or have failed. */
static bool loop_is_pointless(const tw_packet *packet, uint32_t at) {
  const tw_course *course = packet->course;
  const tw_stop *stop = &course->stops[at];
  if (packet->out_of_memory) return true;
  if (stop->route.step->wants_it_all || stop->end == at + 1) return false;
  for (uint32_t child = at + 1; child < stop->end; child = course->stops[child].end)
    if (!packet->visits[child].call.enough && atomic_load(&course->stops[child].fence) > packet->sequence &&
        !loop_is_pointless(packet, child))
      return false;
  return true;
}

static void go_back(tw_packet *packet) {
  packet->stop = packet->loop - 1;
  tw_visit *visit = &packet->visits[packet->stop];
  packet->loop = visit->outer_loop;
  packet->progress = visit->again_at;
  /* An empty last round still passes the turns on. A script is in the middle of its own, and must get it back. */
  visit->call.is_unwanted = loop_is_pointless(packet, packet->stop);
  visit->idle = visit->call.is_unwanted && !packet->course->stops[packet->stop].phases->turn_in_lua;
  tw_arena_rewind(&packet->arena, visit->mark);
  begin_round(packet, visit);
}

bool tw_packet_carry(tw_packet *packet, uint32_t worker) {
  const tw_course *course = packet->course;
  for (;;) {
    if (packet->loop && packet->stop == course->stops[packet->loop - 1].end) go_back(packet);
    if (packet->stop == course->count) return tw_packet_has_turn(packet);
    const tw_phases *phases = course->stops[packet->stop].phases;
    switch (packet->progress) {
      case TW_ARRIVING:
        arrive(packet);
        packet->progress = TW_WORKING;
        break;
      case TW_WORKING:
        take_result(packet, call_phase(packet, phases->work, worker));
        packet->progress = TW_WAITING;
        break;
      case TW_WAITING:
        if (!take_turn(packet, worker)) return false;
        packet->progress = TW_FINISHING;
        break;
      case TW_FINISHING:
        take_result(packet, call_phase(packet, phases->after, worker));
        packet->progress = TW_LEAVING;
        break;
      case TW_LEAVING: leave(packet); break;
    }
  }
}

void tw_packet_settle(tw_packet *packet, uint32_t head) {
  tw_course *course = packet->course;
  bool limits_moved = false;
  for (uint32_t i = head; i < course->stops[head].end; i++) {
    tw_call *call = &packet->visits[i].call;
    if (call->enough && !call->step->has_enough) {
      course->stops[i].enough = tw_place_of(packet->sequence, call->enough - 1);
      call->step->has_enough = limits_moved = true;
    }
    call->enough = 0;
  }
  if (limits_moved) spread_limits(course, head);
  if (head == 0) packet->is_last = tw_course_has_enough(course, tw_place_of(packet->sequence + 1, 0) - 1);
  tw_strays_settle(packet);
}

static void book(uint64_t *total, uint64_t *count) {
  *total += *count;
  *count = 0;
}

bool tw_packet_retire(tw_packet *packet, tw_error *error) {
  const tw_course *course = packet->course;
  tw_packet_settle(packet, course->last_head);
  for (uint32_t i = 0; i < course->count; i++) {
    tw_visit *visit = &packet->visits[i];
    tw_step *step = visit->call.step;
    book(&step->rows_read, rows_taken(visit));
    for (uint32_t k = 0; k < step->output_count; k++) book(&step->outputs[k].rows, &visit->rows_given[k]);
    for (uint32_t k = 0; k < TW_TALLIES; k++) book(&step->tallies[k], &visit->call.tallies[k]);
    step->seconds += visit->seconds;
    visit->seconds = 0;
    tw_strays_book_samples(visit);
  }
  if (packet->out_of_memory) return tw_fail_memory(error);
  if (packet->failure) *error = *packet->failure;
  course->run->has_too_many_rejects = packet->is_over_limit;
  return !packet->failure;
}
