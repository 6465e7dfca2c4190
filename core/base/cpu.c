/* What the processor can do, and how much of it is ours. */
#include "core/base/cpu.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static bool portable_only;

void tw_cpu_use_portable(bool portable) { portable_only = portable; }

bool tw_cpu_has_avx2(void) {
#ifdef TW_AVX2
  return !portable_only && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
         __builtin_cpu_supports("pclmul");
#else
  return false;
#endif
}

/* The file holds a quota and its period, or "max" for no quota. */
static uint32_t container_quota(void) {
  char line[64] = "", *rest;
  FILE *file = fopen("/sys/fs/cgroup/cpu.max", "re");
  if (!file) return UINT32_MAX;
  bool found = fgets(line, sizeof line, file);
  fclose(file);
  long quota = strtol(line, &rest, 10), period = strtol(rest, NULL, 10);
  return found && quota > 0 && period > 0 ? (uint32_t)((quota + period - 1) / period) : UINT32_MAX;
}

uint32_t tw_cpu_count(void) {
  cpu_set_t cores;
  uint32_t count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? (uint32_t)CPU_COUNT(&cores) : 1;
  uint32_t quota = container_quota();
  return TW_MIN(count, quota);
}

double tw_clock(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}
