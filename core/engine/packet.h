/* Private to the engine: packets, and the course that they travel.
 *
 * A packet is one piece of a source's input with all that is made from it. It owns that memory and knows how far it has
 * come, so any thread can carry it on, and one that must wait for its turn is simply put down. stage.c decides which
 * thread carries which packet, packet.c carries one, strays.c deals with the rows that nobody reads, and rejects.c
 * makes rows of those again. */
#ifndef TW_PACKET_H
#define TW_PACKET_H

#include <stdatomic.h>

#include "core/engine/stage.h"

/* Orders a stage's rows: the packet's sequence above 1 + the row's root. 0 is before the first row. */
typedef uint64_t tw_place;
#define TW_NO_PLACE UINT64_MAX

static inline tw_place tw_place_of(uint64_t sequence, uint32_t root) { return sequence << 32 | (root + 1); }

/* A step on the course. */
typedef struct {
  tw_route route;
  const tw_phases *phases;
  uint32_t end;              /* the stops from here up to `end` get their rows through this one */
  _Atomic uint64_t turn;     /* the sequence whose turn it is */
  _Atomic uint64_t fence;    /* packets after this sequence come after a failure, and pass by untouched */
  tw_place enough;           /* the step itself wants no rows after this */
  tw_place last_that_counts; /* neither it nor any step after it does */
} tw_stop;

typedef struct {
  tw_run *run;
  tw_stop *stops; /* and one more, with no step, where packets retire in turn */
  uint32_t count;
  uint32_t last_head; /* of a tree: the stop of the rejects, or else the source's */
  void (*turn_passed)(void *context);
  void *context;
} tw_course;

typedef enum { TW_ARRIVING, TW_WORKING, TW_WAITING, TW_FINISHING, TW_LEAVING } tw_progress;

/* A packet at a stop. */
typedef struct {
  tw_call call;
  struct tw_packet *packet;
  bool idle;            /* no rows came, or a phase failed */
  bool more;            /* the step has more to give for this packet */
  bool repeating;       /* and has given some already */
  tw_progress again_at; /* the phase that said so */
  tw_arena_mark mark;
  uint32_t outer_loop;
  uint64_t *rows_given;    /* by output */
  double seconds, lent_at; /* in the step so far; and when Lua was given the call */
  tw_error *samples;       /* in the packet's notes */
  uint32_t sample_count;
} tw_visit;

/* A row that reached an output nobody reads, or a failure. It counts when its packet is settled, unless it lies beyond
 * a satisfied limit. */
typedef struct {
  uint32_t root, serial, stop, output;
  uint64_t position;
  tw_fault fault;
  tw_text json;
  const tw_error *failure; /* if it fails the run */
} tw_stray;

typedef struct tw_packet {
  tw_course *course;
  tw_arena arena; /* rewound each time that a step gives more */
  tw_arena notes; /* for the strays, which must outlast that */
  uint64_t sequence;
  uint32_t stop;
  tw_progress progress;
  uint32_t loop; /* 1 + the innermost stop that has more to give; 0 if none has */
  tw_visit *visits;
  tw_stray *strays;
  uint32_t stray_count, stray_capacity;
  bool out_of_memory;
  tw_error error; /* lent to the steps */

  /* Known once it is settled. */
  const tw_stray *rejects;
  uint32_t reject_count;
  const tw_error *failure;
  bool is_over_limit; /* the failure is one reject too many */
  bool is_last;       /* no step wants a row of the packets after it */
} tw_packet;

bool tw_course_init(tw_course *course, tw_arena *arena, const tw_route *routes, uint32_t count);
/* Whether no step wants a row after `place`. */
bool tw_course_has_enough(const tw_course *course, tw_place place);

tw_packet *tw_packet_new(tw_course *course, tw_arena *arena);
/* Asks the source for its next piece: TW_DONE, TW_END, or TW_FAILED for a last packet that carries the failure. */
tw_flow tw_packet_claim(tw_packet *packet, uint64_t sequence, uint32_t worker);
/* Carries the packet on until it must wait for its turn or for Lua, or it is its turn to retire (true). */
bool tw_packet_carry(tw_packet *packet, uint32_t worker);
bool tw_packet_has_turn(const tw_packet *packet);
bool tw_packet_needs_lua(const tw_packet *packet);
/* Ends the turn that the packet is in. */
void tw_packet_end_turn(tw_packet *packet, tw_flow flow);
/* Judges what the packet met in the tree that starts at the stop `head`. Packets must come here in turn. */
void tw_packet_settle(tw_packet *packet, uint32_t head);
/* Settles the last tree and books the packet's counts. False if the run fails here. */
bool tw_packet_retire(tw_packet *packet, tw_error *error);

/* Notes the rows that the current stop has just sent to an output with the fate TW_FATAL or TW_REJECTS. */
void tw_strays_note_rows(tw_packet *packet, uint32_t output);
/* Notes the packet's error as the current stop's failure. */
void tw_strays_note_failure(tw_packet *packet, uint32_t root);
/* Notes the first rows that the current stop has just rejected, while its step has room for samples. */
void tw_strays_note_samples(tw_packet *packet, uint32_t output);
void tw_strays_book_samples(tw_visit *visit);
/* Turns the strays so far into the packet's rejects and its failure. */
void tw_strays_settle(tw_packet *packet);

#endif
