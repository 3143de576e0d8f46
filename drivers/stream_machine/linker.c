#include "stream_machine/linker.h"

#include "stream_machine/embedded.h"
#include "stream_machine/error.h"

#include <string.h>

#ifndef R_RISCV_PLT32
#define R_RISCV_PLT32 59
#endif

/* One object on its way into memory. */
typedef struct {
    machine_linker *linker;
    machine_elf elf;
    machine_image *image;
    uint32_t *offsets;      /* of each section in the image */
    uint32_t next_got;      /* the address of the next free entry of the global offset table */
    GHashTable *auipc_goal; /* the address of an AUIPC -> the distance that it helps to span */
    GError **error;
} loading;

#define refuse(self, ...)                                                                          \
    machine_fail((self)->error, STREAMOCL_ERROR_INVALID, "cannot load the object: " __VA_ARGS__)

void machine_linker_init(machine_linker *linker, uint8_t *memory, uint32_t end)
{
    *linker = (machine_linker){.memory = memory};
    machine_elf *elf = &linker->firmware;
    machine_elf_open(elf, machine_firmware, machine_firmware_end - machine_firmware, ET_EXEC, NULL);
    for (const Elf32_Shdr *s = elf->sections; s < elf->sections + elf->section_count; s++) {
        if (!(s->sh_flags & SHF_ALLOC) || s->sh_size == 0)
            continue;
        memcpy(memory + s->sh_addr, elf->bytes + s->sh_offset, s->sh_size);
        linker->library_data = s->sh_addr; /* firmware.ld puts the constants last */
        linker->library_end = s->sh_addr + s->sh_size;
    }
    machine_heap_init(&linker->heap, machine_align(linker->library_end, STREAMOCL_ALIGNMENT), end);
}

void machine_linker_clear(machine_linker *linker)
{
    machine_heap_clear(&linker->heap);
    machine_elf_clear(&linker->firmware);
}

/* ---- Layout ---- */

static gboolean is_loaded(const machine_elf *elf, uint32_t index)
{
    return index < elf->section_count && (elf->sections[index].sh_flags & SHF_ALLOC) &&
           !g_str_equal(machine_elf_section_name(elf, &elf->sections[index]), ".eh_frame");
}

/* The relocations that a section holds for a loaded one. */
static const Elf32_Rela *relocations_in(const machine_elf *elf, const Elf32_Shdr *section,
                                        uint32_t *count)
{
    gboolean wanted = section->sh_type == SHT_RELA && is_loaded(elf, section->sh_info);
    *count = wanted ? section->sh_size / sizeof(Elf32_Rela) : 0;
    return wanted ? (const Elf32_Rela *)(elf->bytes + section->sh_offset) : NULL;
}

static uint64_t count_got_entries(const machine_elf *elf)
{
    uint64_t entries = 0;
    for (uint32_t i = 0, count = 0; i < elf->section_count; i++) {
        const Elf32_Rela *relocations = relocations_in(elf, &elf->sections[i], &count);
        for (uint32_t r = 0; r < count; r++)
            entries += ELF32_R_TYPE(relocations[r].r_info) == R_RISCV_GOT_HI20;
    }
    return entries;
}

/* Appends the sections whose SHF_EXECINSTR flag equals `kind`, and returns the new size. */
static uint64_t place_sections(loading *self, uint32_t kind, uint64_t size)
{
    for (uint32_t i = 0; i < self->elf.section_count; i++) {
        const Elf32_Shdr *section = &self->elf.sections[i];
        if (is_loaded(&self->elf, i) && (section->sh_flags & SHF_EXECINSTR) == kind) {
            size = machine_align(size, section->sh_addralign <= 4 ? 4 : STREAMOCL_ALIGNMENT);
            self->offsets[i] = size;
            size += section->sh_size;
        }
    }
    return machine_align(size, 4);
}

static gboolean place(loading *self)
{
    uint64_t data = place_sections(self, SHF_EXECINSTR, 0);
    uint64_t got = place_sections(self, 0, data);
    uint64_t size = got + (4 * count_got_entries(&self->elf));
    uint32_t address = machine_heap_take(&self->linker->heap, size);
    if (!address)
        return machine_fail(self->error, STREAMOCL_ERROR_MEMORY,
                            "no room for %" G_GUINT64_FORMAT " more bytes of code", size);
    *self->image =
        (machine_image){.address = address, .data = address + data, .end = address + size};
    self->next_got = address + got;

    uint8_t *bytes = memset(self->linker->memory + address, 0, size);
    for (uint32_t i = 0; i < self->elf.section_count; i++) {
        const Elf32_Shdr *section = &self->elf.sections[i];
        if (is_loaded(&self->elf, i) && section->sh_type != SHT_NOBITS)
            memcpy(bytes + self->offsets[i], self->elf.bytes + section->sh_offset,
                   section->sh_size);
    }
    return TRUE;
}

/* ---- Relocation ---- */

static gboolean resolve(loading *self, const Elf32_Sym *symbol, uint32_t *address)
{
    const char *name = machine_elf_symbol_name(&self->elf, symbol);
    if (symbol->st_shndx == SHN_UNDEF) {
        const Elf32_Sym *routine = machine_elf_find(&self->linker->firmware, name);
        if (!routine)
            return refuse(self, "the firmware has no '%.100s'", name);
        self->image->calls_library = TRUE;
        *address = routine->st_value;
    } else if (is_loaded(&self->elf, symbol->st_shndx)) {
        *address = self->image->address + self->offsets[symbol->st_shndx] + symbol->st_value;
    } else {
        return refuse(self, "'%.100s' lies in no loaded section", name);
    }
    return TRUE;
}

/* Bits `high` down to `low` of `value`, moved to start at bit `to`. */
static uint32_t move_bits(uint32_t value, int high, int low, int to)
{
    return ((value >> low) & ((2U << (high - low)) - 1)) << to;
}

static uint32_t with_upper(uint32_t word, uint32_t value)
{
    return (word & 0xfff) | ((value + 0x800) & 0xfffff000);
}

static uint32_t with_lower(uint32_t word, uint32_t value)
{
    return (word & 0xfffff) | (value << 20);
}

static uint32_t with_store_offset(uint32_t word, uint32_t value)
{
    return (word & 0x01fff07f) | move_bits(value, 11, 5, 25) | move_bits(value, 4, 0, 7);
}

static uint32_t with_branch_offset(uint32_t word, uint32_t value)
{
    return (word & 0x01fff07f) | move_bits(value, 12, 12, 31) | move_bits(value, 10, 5, 25) |
           move_bits(value, 4, 1, 8) | move_bits(value, 11, 11, 7);
}

static uint32_t with_jump_offset(uint32_t word, uint32_t value)
{
    return (word & 0xfff) | move_bits(value, 20, 20, 31) | move_bits(value, 10, 1, 21) |
           move_bits(value, 11, 11, 20) | move_bits(value, 19, 12, 12);
}

static gboolean reaches(loading *self, uint32_t distance, int bits)
{
    return distance + (1U << (bits - 1)) < (1U << bits) || refuse(self, "a jump is too long");
}

/* Changes `words`, which stand at `place`, to refer to `target`. */
static gboolean patch(loading *self, uint32_t type, uint32_t place, uint32_t target,
                      uint32_t words[2])
{
    uint32_t distance = target - place;
    void *goal = NULL;
    switch (type) {
    case R_RISCV_32:
        words[0] = target;
        return TRUE;
    case R_RISCV_32_PCREL:
    case R_RISCV_PLT32:
        words[0] = distance;
        return TRUE;
    case R_RISCV_ADD32:
        words[0] += target;
        return TRUE;
    case R_RISCV_SUB32:
        words[0] -= target;
        return TRUE;
    case R_RISCV_BRANCH:
        words[0] = with_branch_offset(words[0], distance);
        return reaches(self, distance, 13);
    case R_RISCV_JAL:
        words[0] = with_jump_offset(words[0], distance);
        return reaches(self, distance, 21);
    case R_RISCV_CALL:
    case R_RISCV_CALL_PLT:
        words[0] = with_upper(words[0], distance);
        words[1] = with_lower(words[1], distance);
        return TRUE;
    case R_RISCV_GOT_HI20:
        memcpy(self->linker->memory + self->next_got, &target, sizeof target);
        distance = self->next_got - place;
        self->next_got += sizeof target;
        G_GNUC_FALLTHROUGH;
    case R_RISCV_PCREL_HI20:
        g_hash_table_insert(self->auipc_goal, GUINT_TO_POINTER(place), GUINT_TO_POINTER(distance));
        words[0] = with_upper(words[0], distance);
        return TRUE;
    case R_RISCV_PCREL_LO12_I:
    case R_RISCV_PCREL_LO12_S:
        if (!g_hash_table_lookup_extended(self->auipc_goal, GUINT_TO_POINTER(target), NULL, &goal))
            return refuse(self, "half of an address has no other half");
        words[0] = type == R_RISCV_PCREL_LO12_I
                       ? with_lower(words[0], GPOINTER_TO_UINT(goal))
                       : with_store_offset(words[0], GPOINTER_TO_UINT(goal));
        return TRUE;
    default:
        return refuse(self, "relocations of type %u are not supported", type);
    }
}

static gboolean relocate_one(loading *self, uint32_t section, const Elf32_Rela *relocation)
{
    uint32_t type = ELF32_R_TYPE(relocation->r_info);
    uint32_t symbol = ELF32_R_SYM(relocation->r_info);
    if (type == R_RISCV_NONE || type == R_RISCV_RELAX || type == R_RISCV_ALIGN)
        return TRUE; /* nothing is relaxed */

    size_t bytes = type == R_RISCV_CALL || type == R_RISCV_CALL_PLT ? 8 : 4;
    if (relocation->r_offset + bytes > self->elf.sections[section].sh_size ||
        symbol >= self->elf.symbol_count)
        return refuse(self, "a relocation is damaged");

    uint32_t place = self->image->address + self->offsets[section] + relocation->r_offset;
    uint32_t target = 0;
    uint32_t words[2] = {0};
    memcpy(words, self->linker->memory + place, bytes);
    if (!resolve(self, &self->elf.symbols[symbol], &target) ||
        !patch(self, type, place, target + relocation->r_addend, words))
        return FALSE;
    memcpy(self->linker->memory + place, words, bytes);
    return TRUE;
}

/* The lower half of an address refers to its upper half, which may come later in the file. */
static gboolean relocate(loading *self, gboolean lower_halves)
{
    for (uint32_t i = 0, count = 0; i < self->elf.section_count; i++) {
        const Elf32_Shdr *section = &self->elf.sections[i];
        const Elf32_Rela *relocations = relocations_in(&self->elf, section, &count);
        for (uint32_t r = 0; r < count; r++) {
            uint32_t type = ELF32_R_TYPE(relocations[r].r_info);
            gboolean lower = type == R_RISCV_PCREL_LO12_I || type == R_RISCV_PCREL_LO12_S;
            if (lower == lower_halves && !relocate_one(self, section->sh_info, &relocations[r]))
                return FALSE;
        }
    }
    return TRUE;
}

static gboolean find_entry(loading *self)
{
    const Elf32_Sym *entry = machine_elf_find(&self->elf, STREAMOCL_ENTRY_SYMBOL);
    return entry ? resolve(self, entry, &self->image->entry)
                 : refuse(self, "it does not define " STREAMOCL_ENTRY_SYMBOL);
}

gboolean machine_linker_load(machine_linker *linker, const void *object, size_t size,
                             machine_image *image, GError **error)
{
    g_auto(machine_elf) elf = {0};
    if (!machine_elf_open(&elf, object, size, ET_REL, error))
        return FALSE;

    g_autofree uint32_t *offsets = g_new0(uint32_t, elf.section_count);
    g_autoptr(GHashTable) auipc_goal = g_hash_table_new(NULL, NULL);
    loading self = {linker, elf, image, offsets, .auipc_goal = auipc_goal, .error = error};
    if (!place(&self))
        return FALSE;
    if (relocate(&self, FALSE) && relocate(&self, TRUE) && find_entry(&self))
        return TRUE;
    machine_linker_unload(linker, image);
    return FALSE;
}

void machine_linker_unload(machine_linker *linker, const machine_image *image)
{
    machine_heap_return(&linker->heap, image->address, image->end - image->address);
}
