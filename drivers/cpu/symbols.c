#include "symbols.h"

#include "failure.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>

typedef struct {
    const char *prefix; /* of the names that it may define */
    const char *file;   /* NULL for this driver, whose search covers what it was linked with */
    void *handle;       /* opened on first use, and never closed */
} library;

static library libraries[] = {
    {"Sleef_", NULL, NULL},
    {"", LIBM_SO, NULL}, /* a search of libm covers libc, which it depends on */
    {"__", LIBGCC_S_SO, NULL},
};

static void *open_library(const library *l)
{
    if (l->file)
        return dlopen(l->file, RTLD_LAZY | RTLD_LOCAL);
    Dl_info driver = {0};
    dladdr(l, &driver);
    return dlopen(driver.dli_fname, RTLD_LAZY | RTLD_LOCAL | RTLD_NOLOAD);
}

streamocl_status cpu_symbol_resolve(const char *name, void **address, streamocl_error *error)
{
    for (library *l = libraries; l < libraries + G_N_ELEMENTS(libraries); l++) {
        if (!g_str_has_prefix(name, l->prefix))
            continue;

        void *handle = g_atomic_pointer_get(&l->handle);
        if (!handle) {
            handle = open_library(l);
            if (!handle)
                return cpu_fail(error, STREAMOCL_ERROR_INVALID, "the kernel calls %s, but: %s",
                                name, dlerror());
            g_atomic_pointer_set(&l->handle, handle);
        }
        *address = dlsym(handle, name);
        if (*address)
            return STREAMOCL_OK;
    }
    return cpu_fail(error, STREAMOCL_ERROR_INVALID, "the kernel refers to the undefined symbol %s",
                    name);
}
