/* Runs another program to its end, for tw.exec. No shell is involved, and its standard input is empty. */
#ifndef TW_PROCESS_H
#define TW_PROCESS_H

#include "core/base/arena.h"
#include "core/base/error.h"

TW_FFI_BEGIN
typedef struct {
  const char **arguments; /* ends in NULL; the first is looked for on the PATH */
  const char **variables; /* NAME=VALUE, on top of our environment; ends in NULL */
  const char *folder;     /* NULL for ours */
  double timeout;         /* in seconds; 0 for none */
  bool capture;

  int status, signal; /* the signal that ended it, or 0 */
  bool timed_out;
  tw_text captured[2]; /* standard output and standard error, in the arena */
} tw_process;

/* False only if the program could not be run or watched. */
bool tw_process_run(tw_arena *arena, tw_process *process, tw_error *error);
TW_FFI_END

#endif
