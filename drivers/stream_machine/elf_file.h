/* A checked view of a 32-bit RISC-V ELF file. */
#pragma once

#include <elf.h>
#include <glib.h>
#include <stdint.h>

typedef struct {
    uint8_t *bytes; /* an aligned copy */
    const Elf32_Shdr *sections;
    uint32_t section_count;
    const Elf32_Sym *symbols;
    uint32_t symbol_count;
    const Elf32_Shdr *section_names;
    const Elf32_Shdr *symbol_names;
} machine_elf;

/* Checks that the file is of `type` (ET_*), and that every section lies within it. The view must be
 * cleared even after a failure. */
gboolean machine_elf_open(machine_elf *elf, const void *bytes, size_t size, int type,
                          GError **error);
void machine_elf_clear(machine_elf *elf);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(machine_elf, machine_elf_clear)

/* Empty if the file has no valid name for it. */
const char *machine_elf_section_name(const machine_elf *elf, const Elf32_Shdr *section);
const char *machine_elf_symbol_name(const machine_elf *elf, const Elf32_Sym *symbol);

/* The global symbol that the file defines under `name`, or NULL. */
const Elf32_Sym *machine_elf_find(const machine_elf *elf, const char *name);
