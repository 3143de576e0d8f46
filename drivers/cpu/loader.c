/* An image is one mapping with two parts:
 *
 *     slots, code and constants    read, execute
 *     variables, if there are any  read, write
 *
 * This takes microseconds, where linking a shared object and opening it takes milliseconds, a
 * temporary file and a folder that allows execution. */
#include "loader.h"

#include "executable.h"
#include "failure.h"
#include "relocation.h"
#include "symbols.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#if defined(__x86_64__)
static const cpu_machine *const machine = &cpu_machine_x86_64;
#else
static const cpu_machine *const machine = &cpu_machine_aarch64;
#endif

/* Small-model code cannot reach further. The bound also keeps sums of sizes from wrapping. */
static const size_t max_image_bytes = INT32_MAX;

typedef struct {
    const uint8_t *file;
    size_t file_bytes;
    Elf64_Shdr *sections;
    size_t section_count;
    size_t *offsets; /* of each loaded section, in the image */
    const Elf64_Shdr *symbols;
    size_t symbol_count;
    size_t section_table; /* its offset in the file */
    size_t section_names; /* the index of their section */

    uint8_t *image; /* starts with a slot for each symbol */
    size_t constant_bytes;
    size_t image_bytes;
    streamocl_error *error;
} loader;

#define reject(l, ...) cpu_fail((l)->error, STREAMOCL_ERROR_INVALID, "object code: " __VA_ARGS__)

static size_t round_up(size_t size, size_t unit)
{
    return (size + unit - 1) / unit * unit;
}

/* ---- Reading ---- */

static bool in_file(const loader *l, uint64_t offset, uint64_t bytes)
{
    return offset <= l->file_bytes && bytes <= l->file_bytes - offset;
}

static bool is_loaded(const loader *l, size_t section)
{
    return section < l->section_count && (l->sections[section].sh_flags & SHF_ALLOC);
}

static streamocl_status read_header(loader *l)
{
    Elf64_Ehdr header;
    if (!in_file(l, 0, sizeof header) || memcmp(l->file, ELFMAG, SELFMAG) != 0)
        return reject(l, "not an ELF file");
    memcpy(&header, l->file, sizeof header);
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB ||
        header.e_machine != machine->id)
        return reject(l, "compiled for another machine");
    if (header.e_type != ET_REL)
        return reject(l, "not a relocatable file");

    size_t table_bytes = header.e_shnum * sizeof(Elf64_Shdr);
    if (header.e_shentsize != sizeof(Elf64_Shdr) || table_bytes == 0 ||
        !in_file(l, header.e_shoff, table_bytes))
        return reject(l, "the section table is missing or cut short");
    l->sections = g_memdup2(l->file + header.e_shoff, table_bytes);
    l->section_count = header.e_shnum;
    l->section_table = header.e_shoff;
    l->section_names = header.e_shstrndx;
    l->offsets = g_new0(size_t, l->section_count);
    return STREAMOCL_OK;
}

static streamocl_status read_sections(loader *l)
{
    for (size_t i = 0; i < l->section_count; i++) {
        const Elf64_Shdr *section = &l->sections[i];
        if (section->sh_type != SHT_NOBITS && !in_file(l, section->sh_offset, section->sh_size))
            return reject(l, "section %zu is cut short", i);
        if ((section->sh_flags & SHF_TLS) || section->sh_type == SHT_INIT_ARRAY ||
            section->sh_type == SHT_REL)
            return reject(l, "section %zu is of a kind that kernels cannot have", i);
        if (section->sh_type == SHT_SYMTAB)
            l->symbols = section;
    }
    if (!l->symbols || l->symbols->sh_link >= l->section_count ||
        l->sections[l->symbols->sh_link].sh_type != SHT_STRTAB)
        return reject(l, "there is no symbol table");
    l->symbol_count = l->symbols->sh_size / sizeof(Elf64_Sym);
    return STREAMOCL_OK;
}

static Elf64_Sym symbol_at(const loader *l, size_t index)
{
    Elf64_Sym symbol;
    memcpy(&symbol, l->file + l->symbols->sh_offset + (index * sizeof symbol), sizeof symbol);
    return symbol;
}

/* "" if the string does not end within its table. */
static const char *string_at(const loader *l, size_t table, size_t offset)
{
    if (table >= l->section_count || l->sections[table].sh_type != SHT_STRTAB ||
        offset >= l->sections[table].sh_size)
        return "";
    const char *text = (const char *)l->file + l->sections[table].sh_offset + offset;
    return memchr(text, '\0', l->sections[table].sh_size - offset) ? text : "";
}

static const char *symbol_name(const loader *l, const Elf64_Sym *symbol)
{
    return string_at(l, l->symbols->sh_link, symbol->st_name);
}

static const char *source_name(const loader *l)
{
    for (size_t i = 0; i < l->symbol_count; i++) {
        Elf64_Sym symbol = symbol_at(l, i);
        if (ELF64_ST_TYPE(symbol.st_info) == STT_FILE)
            return symbol_name(l, &symbol);
    }
    return "kernel";
}

static bool has_section(const loader *l, const char *name)
{
    for (size_t i = 0; i < l->section_count; i++)
        if (g_str_equal(string_at(l, l->section_names, l->sections[i].sh_name), name))
            return true;
    return false;
}

/* ---- Placing ---- */

/* Appends the sections whose SHF_WRITE flag equals `write_flag`, and ends on a page boundary. */
static streamocl_status lay_out_part(loader *l, uint64_t write_flag)
{
    size_t page = getpagesize();
    for (size_t i = 0; i < l->section_count; i++) {
        const Elf64_Shdr *section = &l->sections[i];
        if (!is_loaded(l, i) || (section->sh_flags & SHF_WRITE) != write_flag)
            continue;
        if (section->sh_addralign > page)
            return reject(l, "section %zu is aligned to more than a page", i);
        l->offsets[i] = round_up(l->image_bytes, MAX(section->sh_addralign, 1));
        if (section->sh_size > max_image_bytes ||
            l->offsets[i] + section->sh_size > max_image_bytes)
            return reject(l, "larger than 2 GiB");
        l->image_bytes = l->offsets[i] + section->sh_size;
    }
    l->image_bytes = round_up(l->image_bytes, page);
    return STREAMOCL_OK;
}

static streamocl_status lay_out(loader *l)
{
    l->image_bytes = l->symbol_count * sizeof(cpu_slot);
    streamocl_status status = lay_out_part(l, 0);
    l->constant_bytes = l->image_bytes;
    return status == STREAMOCL_OK ? lay_out_part(l, SHF_WRITE) : status;
}

static streamocl_status copy_sections(loader *l)
{
    void *pages =
        mmap(NULL, l->image_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return cpu_fail(l->error, STREAMOCL_ERROR_MEMORY, "cannot map %zu bytes for a kernel: %s",
                        l->image_bytes, g_strerror(errno));
    l->image = pages;

    for (size_t i = 0; i < l->section_count; i++) {
        const Elf64_Shdr *section = &l->sections[i];
        if (is_loaded(l, i) && section->sh_type != SHT_NOBITS)
            memcpy(l->image + l->offsets[i], l->file + section->sh_offset, section->sh_size);
    }
    return STREAMOCL_OK;
}

/* ---- Linking ---- */

static cpu_slot *slot_at(const loader *l, size_t symbol)
{
    return (cpu_slot *)l->image + symbol;
}

/* Slots are filled on first use, so a symbol that nothing refers to need not exist. */
static streamocl_status bind_symbol(loader *l, size_t index)
{
    cpu_slot *slot = slot_at(l, index);
    if (slot->address)
        return STREAMOCL_OK;
    memcpy(slot->stub, machine->stub, sizeof slot->stub);

    Elf64_Sym symbol = symbol_at(l, index);
    if (symbol.st_shndx == SHN_UNDEF) {
        void *address = NULL;
        streamocl_status status = cpu_symbol_resolve(symbol_name(l, &symbol), &address, l->error);
        slot->address = (uintptr_t)address;
        return status;
    }
    if (!is_loaded(l, symbol.st_shndx) || symbol.st_value > l->sections[symbol.st_shndx].sh_size)
        return reject(l, "the symbol '%s' lies in no section", symbol_name(l, &symbol));
    slot->address = (uintptr_t)l->image + l->offsets[symbol.st_shndx] + symbol.st_value;
    return STREAMOCL_OK;
}

static streamocl_status apply_relocation(loader *l, size_t section, const Elf64_Rela *entry)
{
    static const char *const problems[] = {
        [CPU_RELOCATION_UNKNOWN] = "is not one of position-independent, small-model code",
        [CPU_RELOCATION_TRUNCATED] = "lies outside its section",
        [CPU_RELOCATION_OVERFLOW] = "is out of reach",
    };
    size_t index = ELF64_R_SYM(entry->r_info);
    size_t section_bytes = l->sections[section].sh_size;
    if (index >= l->symbol_count || entry->r_offset > section_bytes)
        return reject(l, "a relocation of section %zu is damaged", section);
    streamocl_status status = bind_symbol(l, index);
    if (status != STREAMOCL_OK)
        return status;

    uint8_t *place = l->image + l->offsets[section] + entry->r_offset;
    cpu_relocation_result result =
        cpu_relocate(machine, entry, slot_at(l, index), place, section_bytes - entry->r_offset);
    if (result == CPU_RELOCATED)
        return STREAMOCL_OK;
    Elf64_Sym symbol = symbol_at(l, index);
    return reject(l, "a relocation of type %u against '%s' %s",
                  (unsigned)ELF64_R_TYPE(entry->r_info), symbol_name(l, &symbol), problems[result]);
}

static streamocl_status relocate(loader *l)
{
    for (const Elf64_Shdr *table = l->sections; table < l->sections + l->section_count; table++) {
        if (table->sh_type != SHT_RELA || !is_loaded(l, table->sh_info))
            continue;
        for (size_t i = 0; i < table->sh_size / sizeof(Elf64_Rela); i++) {
            Elf64_Rela entry;
            memcpy(&entry, l->file + table->sh_offset + (i * sizeof entry), sizeof entry);
            streamocl_status status = apply_relocation(l, table->sh_info, &entry);
            if (status != STREAMOCL_OK)
                return status;
        }
    }
    return STREAMOCL_OK;
}

static streamocl_status find_function(const loader *l, const char *name, cpu_image *image)
{
    for (size_t i = 0; i < l->symbol_count; i++) {
        Elf64_Sym symbol = symbol_at(l, i);
        if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && is_loaded(l, symbol.st_shndx) &&
            symbol.st_value < l->sections[symbol.st_shndx].sh_size &&
            g_str_equal(symbol_name(l, &symbol), name)) {
            image->entry = l->image + l->offsets[symbol.st_shndx] + symbol.st_value;
            image->entry_bytes = symbol.st_size;
            return STREAMOCL_OK;
        }
    }
    return reject(l, "there is no function %s", name);
}

/* The debugger itself relocates its information, once it knows where the sections lie. */
static cpu_debugger_entry *show_to_debugger(loader *l)
{
    for (size_t i = 0; i < l->section_count; i++)
        if (is_loaded(l, i))
            l->sections[i].sh_addr = (uintptr_t)l->image + l->offsets[i];
    uint8_t *copy = g_memdup2(l->file, l->file_bytes);
    memcpy(copy + l->section_table, l->sections, l->section_count * sizeof *l->sections);
    return cpu_debugger_register(copy, l->file_bytes);
}

static streamocl_status finish(loader *l, const char *entry_symbol, bool named, cpu_image *image)
{
    image->name = g_strdup(source_name(l));
    streamocl_status status = find_function(l, entry_symbol, image);
    if (status == STREAMOCL_OK)
        status = cpu_make_executable(l->image, l->constant_bytes, image->name, named, l->error);
    if (status == STREAMOCL_OK && has_section(l, ".debug_info"))
        image->debugger = show_to_debugger(l);
    return status;
}

streamocl_status cpu_image_load(const void *object, size_t size, const char *entry_symbol,
                                bool named, cpu_image *image, streamocl_error *error)
{
    static streamocl_status (*const steps[])(loader *) = {
        read_header, read_sections, lay_out, copy_sections, relocate,
    };
    loader l = {.file = object, .file_bytes = size, .error = error};
    streamocl_status status = STREAMOCL_OK;
    for (size_t i = 0; i < G_N_ELEMENTS(steps) && status == STREAMOCL_OK; i++)
        status = steps[i](&l);

    cpu_image loaded = {.pages = l.image, .bytes = l.image_bytes};
    if (status == STREAMOCL_OK)
        status = finish(&l, entry_symbol, named, &loaded);
    if (status == STREAMOCL_OK)
        *image = loaded;
    else if (loaded.pages)
        cpu_image_unload(&loaded);
    g_free(l.sections);
    g_free(l.offsets);
    return status;
}

void cpu_image_unload(const cpu_image *image)
{
    if (image->debugger)
        cpu_debugger_unregister(image->debugger);
    munmap(image->pages, image->bytes);
    g_free(image->name);
}
