/* Vector code is chosen at run time. A function marked TW_AVX2 is called only if tw_cpu_has_avx2(), and always has a
 * portable twin that gives the same result. */
#ifndef TW_CPU_H
#define TW_CPU_H

#include "core/base/base.h"

#ifdef __x86_64__
#include <immintrin.h>
#define TW_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt,pclmul")))
#endif

TW_FFI_BEGIN
/* Makes tw_cpu_has_avx2 say no, so that the portable paths can be tested. Not during a run. */
void tw_cpu_use_portable(bool portable);
/* The cores that this process may use, within its container's quota. */
uint32_t tw_cpu_count(void);
/* Seconds on a clock that never goes back. */
double tw_clock(void);
TW_FFI_END

bool tw_cpu_has_avx2(void);

/* Tells the core that this thread is only waiting. */
static inline void tw_cpu_relax(void) {
#ifdef __x86_64__
  _mm_pause();
#endif
}

#endif
