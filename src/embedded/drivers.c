/* The drivers, which are linked in, and so is all that kernels call. */
#include "cpu/failure.h"
#include "cpu/symbols.h"
#include "text/embedded.h"

/* meson.build gives each driver's table one of these names. A build may lack the stream machine. */
extern const streamocl_driver socl_cpu_driver;
SOCL_IF_EMBEDDED extern const streamocl_driver socl_simdev_driver, socl_streamfpga_driver;

const streamocl_driver *const socl_embedded_drivers[] = {
    &socl_cpu_driver,
    &socl_simdev_driver,
    &socl_streamfpga_driver,
    NULL,
};

/* In place of the cpu driver's own, which opens libraries. */
streamocl_status cpu_symbol_resolve(const char *name, void **address, streamocl_error *error)
{
    const socl_embedded_item *symbol = socl_embedded_search(SOCL_ITEM_SYMBOL, name);
    if (!symbol)
        return cpu_fail(error, STREAMOCL_ERROR_INVALID,
                        "the kernel refers to the undefined symbol %s", name);
    *address = (void *)symbol->data;
    return STREAMOCL_OK;
}
