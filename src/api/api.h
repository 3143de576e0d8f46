/* What all entry points share: rejecting a call with a reason, and answering a query. */
#pragma once

#include "core/command.h"
#include "core/platform.h"

#include <CL/cl_ext.h>
#include <CL/cl_icd.h>

/* The ICD loader's table. Headers from before OpenCL 3.1 lack its last entry. */
typedef struct {
    cl_icd_dispatch declared;
#ifndef CL_API_SUFFIX__VERSION_3_1
    void *clGetKernelSuggestedLocalWorkSize;
#endif
} socl_dispatch_table;

extern const socl_dispatch_table socl_dispatch;

static inline socl_platform *socl_the_platform(void)
{
    return socl_platform_get(&socl_dispatch);
}

/* ---- Rejections ---- */

/* The entry point that this thread is in, for the log. */
extern _Thread_local const char *socl_entry_point;

#define ENTER() (socl_entry_point = __func__)

/* Logs why the current call fails with the error called `name`. */
G_GNUC_PRINTF(2, 3)
__attribute__((cold)) void socl_log_rejection(const char *name, const char *format, ...);

/* Gives `code`, after logging the reason. */
#define REJECT(code, ...) (socl_log_rejection(#code, __VA_ARGS__), (code))

/* Both of these return from the enclosing function on failure. */
#define REQUIRE(condition, code, ...)                                                              \
    do {                                                                                           \
        if (G_UNLIKELY(!(condition)))                                                              \
            return socl_log_rejection(#code, __VA_ARGS__), (code);                                 \
    } while (0)

#define TRY(call)                                                                                  \
    do {                                                                                           \
        cl_int try_status = (call);                                                                \
        if (G_UNLIKELY(try_status != CL_SUCCESS))                                                  \
            return try_status;                                                                     \
    } while (0)

/* REQUIRE_VALID(CONTEXT, context) */
#define REQUIRE_VALID(kind, handle)                                                                \
    do {                                                                                           \
        if (G_UNLIKELY(!socl_object_is(handle, SOCL_##kind)))                                      \
            return socl_log_bad_handle(SOCL_##kind, handle), SOCL_INVALID_##kind;                  \
    } while (0)

enum {
    SOCL_INVALID_PLATFORM = CL_INVALID_PLATFORM,
    SOCL_INVALID_DEVICE = CL_INVALID_DEVICE,
    SOCL_INVALID_CONTEXT = CL_INVALID_CONTEXT,
    SOCL_INVALID_QUEUE = CL_INVALID_COMMAND_QUEUE,
    SOCL_INVALID_EVENT = CL_INVALID_EVENT,
    SOCL_INVALID_MEM = CL_INVALID_MEM_OBJECT,
    SOCL_INVALID_SAMPLER = CL_INVALID_SAMPLER,
    SOCL_INVALID_PROGRAM = CL_INVALID_PROGRAM,
    SOCL_INVALID_KERNEL = CL_INVALID_KERNEL,
    SOCL_INVALID_COMMAND_BUFFER = CL_INVALID_COMMAND_BUFFER_KHR,
    SOCL_INVALID_RECORDED = CL_INVALID_MUTABLE_COMMAND_KHR,
};

__attribute__((cold)) void socl_log_bad_handle(socl_kind kind, const void *handle);

/* Defines clRetain<name> and clRelease<name>. */
#define DEFINE_RETAIN_RELEASE(name, kind, type, handle, release)                                   \
    cl_int clRetain##name(type handle)                                                             \
    {                                                                                              \
        ENTER();                                                                                   \
        REQUIRE_VALID(kind, handle);                                                               \
        socl_retain(handle);                                                                       \
        return CL_SUCCESS;                                                                         \
    }                                                                                              \
    cl_int clRelease##name(type handle)                                                            \
    {                                                                                              \
        ENTER();                                                                                   \
        REQUIRE_VALID(kind, handle);                                                               \
        if (release(handle))                                                                       \
            return CL_SUCCESS;                                                                     \
        socl_log_bad_handle(SOCL_##kind, handle);                                                  \
        return SOCL_INVALID_##kind;                                                                \
    }

/* Stores the status of a call that returns an object. */
static inline void socl_set_status(cl_int *errcode_ret, cl_int status)
{
    if (errcode_ret)
        *errcode_ret = status;
}

/* ---- Checks that several kinds of object need ---- */

/* `count` devices, all among `allowed` unless that is NULL. Stores each of them once. */
cl_int socl_check_devices(cl_uint count, const cl_device_id *devices,
                          const socl_device_list *allowed, socl_device_list *chosen);

/* The platform's devices of a type; at least one. */
cl_int socl_select_devices(cl_device_type type, socl_device_list *chosen);

/* The kernel, and an index among its arguments. */
cl_int socl_check_arg_index(cl_kernel kernel, cl_uint index);

/* Gathers the parameters that every clEnqueue function has. */
#define REQUEST(type, is_blocking)                                                                 \
    ((socl_request){command_queue, type, num_events_in_wait_list, event_wait_list, event,          \
                    .blocking = (is_blocking)})

/* The queue and the wait list. */
cl_int socl_check_request(const socl_request *request);

/* The status of an enqueue call, given the result of socl_enqueue(). */
cl_int socl_enqueued(gboolean succeeded);

/* For a call that registers a callback, or a destructor. */
cl_int socl_check_callback(gboolean is_given);

/* Whether the name at `item` occurs earlier in a property list. */
gboolean socl_property_is_repeated(const cl_properties *list, const cl_properties *item);

/* ---- Queries ---- */

/* One answer that a clGet*Info function can give. */
typedef struct {
    cl_uint name;
    const void *value;
    size_t size; /* SOCL_TEXT for a string, where NULL stands for the empty one */
} socl_fact;

#define SOCL_TEXT SIZE_MAX

/* clang-format off */
#define FACT(name, type, ...) {(name), &(type){__VA_ARGS__}, sizeof(type)}
#define FACT_ARRAY(name, type, ...) {(name), (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__})}
#define FACT_BYTES(name, data, size) {(name), (data), (size)}
#define FACT_TEXT(name, text) {(name), (text), SOCL_TEXT}
/* clang-format on */

/* The last four parameters of a clGet*Info function. */
typedef struct {
    cl_uint name;
    size_t capacity;
    void *value;
    size_t *size_ret;
} socl_query;

#define QUERY ((socl_query){param_name, param_value_size, param_value, param_value_size_ret})

const socl_fact *socl_find_fact(const socl_fact *facts, size_t count, cl_uint name);

/* Rejects the query if `fact` is NULL or does not fit. */
cl_int socl_answer(socl_query query, const socl_fact *fact);

#define ANSWER(query, facts)                                                                       \
    socl_answer(query, socl_find_fact(facts, G_N_ELEMENTS(facts), (query).name))

/* Answers with an array of socl_feature: as names between spaces, or as cl_name_version. */
cl_int socl_answer_features(socl_query query, const GArray *features, gboolean as_text);

/* Answers the queries from CL_DEVICE_PARENT_DEVICE to CL_DEVICE_REFERENCE_COUNT. */
cl_int socl_answer_about_partitions(socl_query query, const socl_device *device);
