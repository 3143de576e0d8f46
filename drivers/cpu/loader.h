/* Links one relocatable ELF object into this process's memory. Thread-safe. */
#pragma once

#include "debugger.h"

#include <stdbool.h>
#include <streamocl/driver.h>

typedef struct {
    void *pages;
    size_t bytes;
    void *entry;
    size_t entry_bytes;
    char *name;                   /* the kernel's, which is that of the object's source file */
    cpu_debugger_entry *debugger; /* NULL unless the object has debug information */
} cpu_image;

/* `object` need not be aligned, and is checked before it is trusted. No page of the image is ever
 * both writable and executable. If `named`, its mapping gets the name where that is possible. */
streamocl_status cpu_image_load(const void *object, size_t size, const char *entry_symbol,
                                bool named, cpu_image *image, streamocl_error *error);

void cpu_image_unload(const cpu_image *image);
