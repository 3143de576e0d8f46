#include "stream_machine/fault.h"

#include <glib.h>

static char *explain_body(machine_fault_cause cause, const char *name)
{
    g_autofree char *endless =
        g_strdup_printf("did not end within %d instructions", MACHINE_MAX_BODY_INSTRUCTIONS);
    const char *const deeds[MACHINE_FAULT_COUNT] = {
        [MACHINE_FAULT_LOAD] = "read memory outside its own variables and constants",
        [MACHINE_FAULT_STORE] = "wrote memory outside its own variables",
        [MACHINE_FAULT_ALIGNMENT] = "used a misaligned address",
        [MACHINE_FAULT_STACK] = "overflowed its stack",
        [MACHINE_FAULT_WATCHDOG] = endless,
    };
    const char *deed = cause < MACHINE_FAULT_COUNT ? deeds[cause] : NULL;
    return g_strdup_printf("the body of the custom operation '%s' %s", name,
                           deed ? deed : "reached undefined behaviour");
}

char *machine_explain_fault(machine_fault_cause cause, uint32_t value, const streamocl_core *core)
{
    static const char *const causes[MACHINE_FAULT_COUNT] = {
        [MACHINE_FAULT_INSTRUCTION] = "illegal instruction or trap",
        [MACHINE_FAULT_FETCH] = "jump to the bad address",
        [MACHINE_FAULT_LOAD] = "load from the bad address",
        [MACHINE_FAULT_STORE] = "store to the bad address",
        [MACHINE_FAULT_ALIGNMENT] = "access to the misaligned address",
        [MACHINE_FAULT_STACK] = "stack overflow at the address",
        [MACHINE_FAULT_OPERATION] = "failure of the unknown custom operation",
    };
    if (cause == MACHINE_FAULT_WATCHDOG)
        return g_strdup_printf("the watchdog ended a job after %u cycles", value);
    if (cause == MACHINE_FAULT_OPERATION && value % 256 < core->operation_count)
        return explain_body(value / 256, core->operations[value % 256].name);
    return g_strdup_printf("%s 0x%08x", causes[cause], value);
}
