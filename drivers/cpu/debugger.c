/* gdb looks in each library for two symbols. It keeps a breakpoint in the function, and reads the
 * descriptor when that is hit, or when it attaches or opens a core dump. */
#include "debugger.h"

#include <dlfcn.h>
#include <glib.h>
#include <link.h>
#include <stdint.h>

/* These three are laid out as gdb's manual says. */
typedef enum { NO_ACTION, REGISTER, UNREGISTER } jit_action;

struct cpu_debugger_entry {
    cpu_debugger_entry *next;
    cpu_debugger_entry *previous;
    void *object;
    uint64_t size;
};

typedef struct {
    uint32_t version;
    uint32_t action;
    cpu_debugger_entry *relevant;
    cpu_debugger_entry *first;
} jit_descriptor;

/* Exported, so that they survive stripping. Protected, so that this file never uses those of an
 * LLVM in the host, which guards its list with a lock of its own. */
#define FOR_GDB __attribute__((visibility("protected"), used))

/* NOLINTBEGIN(bugprone-reserved-identifier,misc-use-internal-linkage): gdb's names */
FOR_GDB jit_descriptor __jit_debug_descriptor = {.version = 1};
FOR_GDB void __jit_debug_register_code(void);

__attribute__((noinline)) void __jit_debug_register_code(void)
{
    __asm__ volatile("" : : : "memory"); /* or the call would be dropped */
}
/* NOLINTEND(bugprone-reserved-identifier,misc-use-internal-linkage) */

G_LOCK_DEFINE_STATIC(descriptor);

/* If the executable has a descriptor too, gdb takes that for a relocated copy of ours. */
static jit_descriptor *descriptor_that_gdb_reads(void)
{
    jit_descriptor *other = dlsym(RTLD_DEFAULT, "__jit_debug_descriptor");
    Dl_info info;
    struct link_map *owner = NULL;
    gboolean in_executable =
        other && dladdr1(other, &info, (void **)&owner, RTLD_DL_LINKMAP) && !owner->l_prev;
    return in_executable ? other : &__jit_debug_descriptor;
}

/* Only a debugger reads these two members, so the executable's compiler is not disturbed. */
static void announce(jit_descriptor *other, jit_action action, cpu_debugger_entry *entry)
{
    __jit_debug_descriptor.action = other->action = action;
    __jit_debug_descriptor.relevant = other->relevant = entry;
    __jit_debug_register_code();
}

cpu_debugger_entry *cpu_debugger_register(void *object, size_t size)
{
    cpu_debugger_entry *entry = g_new(cpu_debugger_entry, 1);
    jit_descriptor *other = descriptor_that_gdb_reads();
    G_LOCK(descriptor);
    *entry = (cpu_debugger_entry){__jit_debug_descriptor.first, NULL, object, size};
    if (entry->next)
        entry->next->previous = entry;
    __jit_debug_descriptor.first = entry;
    announce(other, REGISTER, entry);
    G_UNLOCK(descriptor);
    return entry;
}

void cpu_debugger_unregister(cpu_debugger_entry *entry)
{
    jit_descriptor *other = descriptor_that_gdb_reads();
    G_LOCK(descriptor);
    *(entry->previous ? &entry->previous->next : &__jit_debug_descriptor.first) = entry->next;
    if (entry->next)
        entry->next->previous = entry->previous;
    announce(other, UNREGISTER, entry);
    G_UNLOCK(descriptor);
    g_free(entry->object);
    g_free(entry);
}
