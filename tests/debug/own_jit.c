/* What a host has that contains a compiler of its own: gdb's JIT interface, with no entries. */
#include <stdint.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,misc-use-internal-linkage): gdb's names */
__attribute__((visibility("default"))) struct {
    uint32_t version;
    uint32_t action;
    void *relevant;
    void *first;
} __jit_debug_descriptor = {.version = 1};

__attribute__((visibility("default"))) void __jit_debug_register_code(void);

void __jit_debug_register_code(void)
{
    __builtin_trap(); /* the driver has its own */
}
/* NOLINTEND(bugprone-reserved-identifier,misc-use-internal-linkage) */
