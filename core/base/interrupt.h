/* Ctrl-C and SIGTERM during a run. The first only raises a flag, so that the run can stop in good order and clean up. A
 * script in a compiled loop never looks at it, so unless it is heeded within a second, the signal takes its usual
 * course. That is safe too: what is not published has no name. Only the main thread calls. */
#ifndef TW_INTERRUPT_H
#define TW_INTERRUPT_H

#include "core/base/base.h"

TW_FFI_BEGIN
void tw_interrupt_catch(void);
/* The signal that has come, or 0. */
int tw_interrupt_pending(void);
/* From here to the release there is no time limit: a commit must not be cut in half. */
void tw_interrupt_hold(void);
/* Gives the signals their usual meaning again. One that has come ends the process now. */
void tw_interrupt_release(void);
TW_FFI_END

#endif
