#include "stream_machine/steps.h"

static void append(machine_steps *steps, const machine_step *step)
{
    g_array_append_vals(steps->steps, step, 1);
    steps->length.of[step->ring]++;
}

/* A descriptor holds one wait. Any others go in front of it, as descriptors of their own. */
void machine_steps_add(machine_steps *steps, machine_step step, const machine_counts *after)
{
    machine_descriptor *descriptor = &step.descriptor;
    machine_counts *awaited = &steps->awaited[step.ring];
    for (uint32_t ring = 0; ring < MACHINE_MAX_RINGS; ring++) {
        if (ring == step.ring || after->of[ring] <= awaited->of[ring])
            continue;
        if (descriptor->wait_count != 0) {
            machine_descriptor wait = {.operation = MACHINE_WAIT,
                                       .wait_ring = descriptor->wait_ring,
                                       .wait_count = descriptor->wait_count};
            append(steps, &(machine_step){.descriptor = wait, .ring = step.ring});
        }
        descriptor->wait_ring = ring;
        descriptor->wait_count = awaited->of[ring] = after->of[ring];
    }
    append(steps, &step);
}
