/* The errors of the machine's shared code. */
#pragma once

#include <glib.h>
#include <streamocl/driver.h>

/* The codes of this domain are those of streamocl_status. */
#define MACHINE_ERROR g_quark_from_static_string("streamocl-machine")

/* Sets a GError and evaluates to false. */
#define machine_fail(error, status, ...) (g_set_error(error, MACHINE_ERROR, status, __VA_ARGS__), 0)

/* What a hook returns after `failure`, which may be NULL. */
static inline streamocl_status machine_status(const GError *failure, streamocl_error *error)
{
    if (!failure)
        return STREAMOCL_OK;
    g_strlcpy(error->message, failure->message, sizeof error->message);
    return failure->domain == MACHINE_ERROR ? (streamocl_status)failure->code
                                            : STREAMOCL_ERROR_INVALID;
}
