/* What shared virtual memory and Intel's unified shared memory have in common. */
#pragma once

#include "api/memory.h"

/* Each of these takes a valid object. */
cl_int socl_check_sharing(const socl_context *context);
cl_int socl_check_sharing_request(const socl_request *request);

/* These make all checks but those of the context. */
cl_int socl_allocate_shared(socl_context *context, size_t size, cl_uint alignment,
                            socl_sharing sharing, void **pointer);

/* And these make all. */
cl_int socl_free_shared(cl_context context, const void *pointer, gboolean blocking);
cl_int socl_copy_between_pointers(const socl_request *request, void *target, const void *source,
                                  size_t size);
cl_int socl_fill_at_pointer(const socl_request *request, void *target, const void *pattern,
                            size_t pattern_size, size_t size);
cl_int socl_set_pointer_argument(cl_kernel kernel, cl_uint index, const void *pointer);
