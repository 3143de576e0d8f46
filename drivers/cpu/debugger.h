/* Tells gdb about loaded code, through its JIT interface. Thread-safe. */
#pragma once

#include <stddef.h>

typedef struct cpu_debugger_entry cpu_debugger_entry;

/* Takes `object`, from g_malloc: an ELF file whose sections have the addresses of their copies. */
cpu_debugger_entry *cpu_debugger_register(void *object, size_t size);

void cpu_debugger_unregister(cpu_debugger_entry *entry);
