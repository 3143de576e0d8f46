/* Statistics for each kernel: its launches, its time, and why it did not stream behind its
 * producers. The scheduler knows most reasons. The ledger adds what only the API can see: that a
 * producer had finished because the application waited for it. Thread-safe. */
#pragma once

#include "core/kernel.h"
#include "text/json.h"

/* One launch, from its enqueueing until it is done. For g_free. */
typedef struct socl_posting socl_posting;

void socl_ledger_start(void);

/* Launches may be posted only if this holds. */
static inline gboolean socl_ledger_is_on(void)
{
    extern atomic_bool socl_ledger_started;
    return socl_ledger_started;
}

/* `mems` has the memory object of each of the work's bindings. */
socl_posting *socl_ledger_post(const socl_kernel *kernel, socl_routine *routine,
                               const socl_kernel_work *work, socl_mem *const *mems);
void socl_ledger_note_code(const socl_posting *posting, const socl_code *code);
void socl_ledger_settle(const socl_posting *posting, const socl_outcome *outcome);

/* STREAMOCL_CHECK has found a faulty access in the launch. */
void socl_ledger_note_fault(const socl_posting *posting);

/* The application is back from a wait. `call` is static: "clFinish", "blocking read". */
void socl_ledger_after_wait(const char *call);

/* Adds the member "kernels". */
void socl_ledger_print(socl_json *json);
