/* Catches the signals that ask a process to end. */
#include "core/base/interrupt.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

static const int caught[] = {SIGINT, SIGTERM, SIGHUP, SIGALRM};
static struct sigaction before[TW_COUNT(caught)];
static atomic_int pending;
static atomic_bool held;
static int depth; /* a script component may start a run of its own */

static void die_of(int number) {
  signal(number, SIG_DFL);
  raise(number);
}

static void note(int number) {
  int first = 0;
  if (number != SIGALRM && atomic_compare_exchange_strong(&pending, &first, number))
    alarm(1);
  else if (!held && pending)
    die_of(pending);
}

void tw_interrupt_catch(void) {
  struct sigaction action = {.sa_handler = note, .sa_flags = SA_RESTART};
  if (depth++) return;
  for (size_t i = 0; i < TW_COUNT(caught); i++) {
    sigaction(caught[i], NULL, &before[i]);
    if (before[i].sa_handler != SIG_IGN) sigaction(caught[i], &action, NULL);
  }
}

int tw_interrupt_pending(void) { return pending; }

void tw_interrupt_hold(void) { held = true; }

void tw_interrupt_release(void) {
  held = false;
  if (--depth) return;
  for (size_t i = 0; i < TW_COUNT(caught); i++) sigaction(caught[i], &before[i], NULL);
  if (!pending) return;
  fflush(NULL);
  die_of(pending);
}
