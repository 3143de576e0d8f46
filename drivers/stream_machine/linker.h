/* Puts the firmware and kernels into device memory. A kernel is one relocatable object, whose
 * undefined symbols are the firmware's. */
#pragma once

#include "stream_machine/elf_file.h"
#include "stream_machine/heap.h"

typedef struct {
    uint8_t *memory;
    machine_elf firmware;
    machine_heap heap;
    uint32_t library_data; /* where the firmware's constants begin */
    uint32_t library_end;
} machine_linker;

/* A kernel in device memory: its instructions, then its constants. */
typedef struct {
    uint32_t address;
    uint32_t data;
    uint32_t end;
    uint32_t entry;
    gboolean calls_library;
} machine_image;

/* Copies the firmware into `memory`. Kernels go between it and `end`. */
void machine_linker_init(machine_linker *linker, uint8_t *memory, uint32_t end);
void machine_linker_clear(machine_linker *linker);

/* Thread-safe. `object` is checked before it is trusted. */
gboolean machine_linker_load(machine_linker *linker, const void *object, size_t size,
                             machine_image *image, GError **error);
void machine_linker_unload(machine_linker *linker, const machine_image *image);
