#include "stream_machine/elf_file.h"

#include "stream_machine/error.h"

#include <string.h>

static gboolean lies_within(size_t size, uint64_t offset, uint64_t bytes, uint32_t alignment)
{
    return offset % alignment == 0 && offset + bytes <= size;
}

static const Elf32_Shdr *string_table(const machine_elf *elf, uint32_t index)
{
    if (index >= elf->section_count)
        return NULL;
    const Elf32_Shdr *table = &elf->sections[index];
    gboolean valid = table->sh_type == SHT_STRTAB && table->sh_size > 0 &&
                     elf->bytes[table->sh_offset + table->sh_size - 1] == '\0';
    return valid ? table : NULL;
}

/* What makes the file unusable, or NULL. */
static const char *index_file(machine_elf *elf, size_t size, int type)
{
    const Elf32_Ehdr *header = (const Elf32_Ehdr *)elf->bytes;
    if (size < sizeof *header || size > INT32_MAX || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return "it is not an ELF file";
    if (header->e_ident[EI_CLASS] != ELFCLASS32 || header->e_ident[EI_DATA] != ELFDATA2LSB ||
        header->e_machine != EM_RISCV || header->e_type != type)
        return "it is not an object file for 32-bit RISC-V";
    if (header->e_flags & (EF_RISCV_RVC | EF_RISCV_FLOAT_ABI))
        return "it needs compressed instructions or floating-point registers";
    if (header->e_shentsize != sizeof(Elf32_Shdr) ||
        !lies_within(size, header->e_shoff, header->e_shnum * sizeof(Elf32_Shdr), 4))
        return "its section table is damaged";

    elf->sections = (const Elf32_Shdr *)(elf->bytes + header->e_shoff);
    elf->section_count = header->e_shnum;
    uint32_t symbol_names = 0;
    for (const Elf32_Shdr *s = elf->sections; s < elf->sections + elf->section_count; s++) {
        uint32_t alignment = s->sh_type == SHT_SYMTAB || s->sh_type == SHT_RELA ? 4 : 1;
        if (s->sh_type != SHT_NOBITS && !lies_within(size, s->sh_offset, s->sh_size, alignment))
            return "a section lies outside it";
        if (s->sh_type == SHT_SYMTAB) {
            elf->symbols = (const Elf32_Sym *)(elf->bytes + s->sh_offset);
            elf->symbol_count = s->sh_size / sizeof(Elf32_Sym);
            symbol_names = s->sh_link;
        }
    }
    elf->section_names = string_table(elf, header->e_shstrndx);
    elf->symbol_names = string_table(elf, symbol_names);
    return elf->section_names && elf->symbol_names ? NULL : "its symbols or names are damaged";
}

gboolean machine_elf_open(machine_elf *elf, const void *bytes, size_t size, int type,
                          GError **error)
{
    *elf = (machine_elf){.bytes = g_memdup2(bytes, size)};
    const char *defect = index_file(elf, size, type);
    return !defect ||
           machine_fail(error, STREAMOCL_ERROR_INVALID, "cannot load the object: %s", defect);
}

void machine_elf_clear(machine_elf *elf)
{
    g_clear_pointer(&elf->bytes, g_free);
}

static const char *name_at(const machine_elf *elf, const Elf32_Shdr *table, uint32_t offset)
{
    return offset < table->sh_size ? (const char *)elf->bytes + table->sh_offset + offset : "";
}

const char *machine_elf_section_name(const machine_elf *elf, const Elf32_Shdr *section)
{
    return name_at(elf, elf->section_names, section->sh_name);
}

const char *machine_elf_symbol_name(const machine_elf *elf, const Elf32_Sym *symbol)
{
    return name_at(elf, elf->symbol_names, symbol->st_name);
}

const Elf32_Sym *machine_elf_find(const machine_elf *elf, const char *name)
{
    for (const Elf32_Sym *s = elf->symbols; s < elf->symbols + elf->symbol_count; s++) {
        /* Linking has made libgcc's hidden symbols local. */
        gboolean shared = ELF32_ST_BIND(s->st_info) != STB_LOCAL || s->st_other == STV_HIDDEN;
        if (shared && s->st_shndx != SHN_UNDEF &&
            g_str_equal(machine_elf_symbol_name(elf, s), name))
            return s;
    }
    return NULL;
}
