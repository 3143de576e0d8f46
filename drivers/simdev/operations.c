/* Custom operations. Each body runs on a private machine of one core, outside simulated time. All
 * that it can read there is its own constants, and all that it can write is its stack. */
#include "simdev/simulator.h"
#include "simdev/state.h"
#include "stream_machine/error.h"
#include "stream_machine/linker.h"

#include <string.h>

enum { RA = 1, SP = 2, A0 = 10, ECALL = 0x73, STACK_KIB = 64, MEMORY_MIB = 1 };

static gboolean load_body(sim_body *body, const void *object, size_t size, GError **error)
{
    sim_machine *machine = body->transport.self;
    machine_linker linker;
    machine_image image;
    machine_linker_init(&linker, body->transport.memory, body->transport.memory_bytes);
    gboolean loaded = machine_linker_load(&linker, object, size, &image, error);
    if (loaded) {
        body->entry = image.entry;
        machine->readable = image.calls_library ? linker.library_data : image.data;
        machine->writable = machine->memory_bytes = image.end;
        /* No job starts here, so the firmware's first word can be where the body returns. */
        memcpy(body->transport.memory + MACHINE_RESET_PC, &(uint32_t){ECALL}, 4);
    }
    machine_linker_clear(&linker);
    return loaded;
}

gboolean sim_define_operation(const machine_transport *transport, uint32_t number,
                              const void *object, size_t size, GError **error)
{
    sim_machine *machine = transport->self;
    if (number >= machine_operation_count(&machine->description) || machine->bodies[number].entry)
        return machine_fail(error, STREAMOCL_ERROR_INVALID, "operation %u needs no body", number);

    machine_description description = machine_description_defaults(1);
    description.clusters = description.cores = 1;
    description.local_memory_kib = STACK_KIB;
    description.srf.kib = 4;
    description.srf.ways = 1;
    description.dram.mib = MEMORY_MIB;

    sim_body body = {0};
    if (!sim_open(&description, &body.transport, error))
        return FALSE;
    if (!load_body(&body, object, size, error)) {
        body.transport.close(body.transport.self);
        return FALSE;
    }
    machine->bodies[number] = body;
    return TRUE;
}

machine_fault_cause sim_body_run(const sim_body *body, uint32_t words[3], uint64_t *steps)
{
    sim_machine *machine = body->transport.self;
    sim_core *core = &machine->cores[0];
    sim_core_start(machine, core, &(machine_descriptor){0}, core->time);

    uint32_t top = machine->local_bytes - 16;
    memcpy(core->local + top, words, 3 * sizeof *words);
    core->pc = body->entry;
    core->deadline = UINT64_MAX;
    core->stack_limit = core->local_base;
    core->x[RA] = MACHINE_RESET_PC;
    core->x[SP] = core->x[A0] = core->local_base + top;

    *steps = sim_core_execute(machine, core, MACHINE_MAX_BODY_INSTRUCTIONS);
    memcpy(words, core->local + top, sizeof *words);
    return core->stopped ? core->cause : MACHINE_FAULT_WATCHDOG;
}
