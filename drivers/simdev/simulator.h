/* A simulated stream machine, behind the same registers and memory as a real one. It runs while its
 * user waits for the interrupt, on that thread. Its timing depends on nothing outside it. */
#pragma once

#include "stream_machine/description.h"
#include "stream_machine/transport.h"

gboolean sim_open(const machine_description *description, machine_transport *transport,
                  GError **error);

/* As streamocl_driver::define_operation, for a transport from sim_open(). Until then, the
 * operation's instruction is illegal. */
gboolean sim_define_operation(const machine_transport *transport, uint32_t number,
                              const void *object, size_t size, GError **error);
