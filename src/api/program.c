#include "api/api.h"

#include "core/program.h"
#include "util/error.h"

#include <string.h>

/* Lengths often include a terminator, which must not hide the strings that follow. */
static size_t length_of(const char **strings, const size_t *lengths, cl_uint i)
{
    return lengths && lengths[i] ? strnlen(strings[i], lengths[i]) : strlen(strings[i]);
}

static cl_int create_from_source(cl_context context, cl_uint count, const char **strings,
                                 const size_t *lengths, cl_program *program)
{
    REQUIRE_VALID(CONTEXT, context);
    REQUIRE(count > 0 && strings, CL_INVALID_VALUE, "there is no source");
    size_t bytes = 0;
    for (cl_uint i = 0; i < count; i++) {
        REQUIRE(strings[i], CL_INVALID_VALUE, "string %u is NULL", i);
        bytes += length_of(strings, lengths, i);
    }

    char *source = g_try_malloc0(bytes + 1);
    REQUIRE(source, CL_OUT_OF_HOST_MEMORY, "there is no room for %zu bytes of source", bytes);
    char *end = source;
    for (cl_uint i = 0; i < count; i++)
        end = mempcpy(end, strings[i], length_of(strings, lengths, i));
    *program = socl_program_new(context, &context->devices, source);
    return CL_SUCCESS;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *errcode_ret)
{
    ENTER();
    cl_program program = NULL;
    socl_set_status(errcode_ret, create_from_source(context, count, strings, lengths, &program));
    return program;
}

static cl_int load_binary(cl_program program, cl_device_id device, const unsigned char *binary,
                          size_t size)
{
    REQUIRE(binary && size > 0, CL_INVALID_VALUE, "the binary for %s is empty", device->name);
    g_autoptr(GError) error = NULL;
    cl_uint index = (cl_uint)socl_device_list_find(&program->devices, device);
    if (socl_program_load(program, index, binary, size, &error))
        return CL_SUCCESS;
    REQUIRE(error->code != SOCL_ERROR_NO_COMPILER, CL_OUT_OF_RESOURCES, "%s", error->message);
    return REJECT(CL_INVALID_BINARY, "%s", error->message);
}

static cl_int create_from_binaries(cl_context context, cl_uint count, const cl_device_id *devices,
                                   const size_t *lengths, const unsigned char **binaries,
                                   cl_int *statuses, cl_program *result)
{
    socl_device_list chosen;
    REQUIRE_VALID(CONTEXT, context);
    REQUIRE(count > 0 && devices, CL_INVALID_VALUE, "the device list is empty");
    TRY(socl_check_devices(count, devices, &context->devices, &chosen));
    REQUIRE(lengths && binaries, CL_INVALID_VALUE, "the lengths or the binaries are NULL");

    socl_program *program = socl_program_new(context, &chosen, NULL);
    cl_int first_failure = CL_SUCCESS;
    for (cl_uint i = 0; i < count; i++) {
        cl_int status = load_binary(program, devices[i], binaries[i], lengths[i]);
        if (statuses)
            statuses[i] = status;
        if (first_failure == CL_SUCCESS)
            first_failure = status;
    }
    if (first_failure == CL_SUCCESS)
        *result = program;
    else
        socl_unref(program);
    return first_failure;
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint num_devices,
                                     const cl_device_id *device_list, const size_t *lengths,
                                     const unsigned char **binaries, cl_int *binary_status,
                                     cl_int *errcode_ret)
{
    ENTER();
    cl_program program = NULL;
    socl_set_status(errcode_ret, create_from_binaries(context, num_devices, device_list, lengths,
                                                      binaries, binary_status, &program));
    return program;
}

DEFINE_RETAIN_RELEASE(Program, PROGRAM, cl_program, program, socl_release)

/* The answer to CL_PROGRAM_BINARIES is written through the pointers that the caller passes in. */
static cl_int answer_binaries(socl_query query, cl_program program)
{
    size_t sizes[SOCL_MAX_DEVICES] = {0};
    size_t bytes = program->devices.count * sizeof(size_t);
    unsigned char **targets = query.name == CL_PROGRAM_BINARIES ? query.value : NULL;
    REQUIRE(!targets || query.capacity >= bytes, CL_INVALID_VALUE,
            "there must be a pointer for each of the %u devices", program->devices.count);

    for (cl_uint i = 0; i < program->devices.count; i++) {
        g_autoptr(socl_module) module = socl_program_module(program, program->devices.items[i]);
        if (!module)
            continue;
        const void *binary = g_bytes_get_data(socl_binary_with_relations(module), &sizes[i]);
        if (targets && targets[i])
            memcpy(targets[i], binary, sizes[i]);
    }
    if (targets)
        query.value = NULL;
    return socl_answer(query, &(socl_fact)FACT_BYTES(query.name, sizes, bytes));
}

static cl_int answer_kernels(socl_query query, cl_program program)
{
    g_autoptr(socl_module) module = socl_program_executable(program);
    REQUIRE(module, CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built");

    g_autoptr(GString) names = g_string_new(NULL);
    uint32_t count = socl_module_kernel_count(module);
    for (uint32_t i = 0; i < count; i++)
        g_string_append_printf(names, "%s%s", i ? ";" : "", socl_module_kernel(module, i)->name);
    const socl_fact facts[] = {
        FACT(CL_PROGRAM_NUM_KERNELS, size_t, count),
        FACT_TEXT(CL_PROGRAM_KERNEL_NAMES, names->str),
    };
    return ANSWER(query, facts);
}

cl_int clGetProgramInfo(cl_program program, cl_program_info param_name, size_t param_value_size,
                        void *param_value, size_t *param_value_size_ret)
{
    ENTER();
    REQUIRE_VALID(PROGRAM, program);
    if (param_name == CL_PROGRAM_BINARY_SIZES || param_name == CL_PROGRAM_BINARIES)
        return answer_binaries(QUERY, program);
    if (param_name == CL_PROGRAM_NUM_KERNELS || param_name == CL_PROGRAM_KERNEL_NAMES)
        return answer_kernels(QUERY, program);

    size_t il_size = 0;
    const void *il = program->spirv ? socl_spirv_bytes(program->spirv, &il_size) : NULL;
    const socl_device_list *devices = &program->devices;
    const socl_fact facts[] = {
        FACT(CL_PROGRAM_REFERENCE_COUNT, cl_uint, program->object.handles),
        FACT(CL_PROGRAM_CONTEXT, cl_context, program->context),
        FACT(CL_PROGRAM_NUM_DEVICES, cl_uint, devices->count),
        FACT_BYTES(CL_PROGRAM_DEVICES, devices->items, devices->count * sizeof(cl_device_id)),
        FACT_TEXT(CL_PROGRAM_SOURCE, program->source),
        FACT_BYTES(CL_PROGRAM_IL, il, il_size),
        FACT(CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT, cl_bool, CL_FALSE),
        FACT(CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT, cl_bool, CL_FALSE),
    };
    return ANSWER(QUERY, facts);
}

cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device,
                             cl_program_build_info param_name, size_t param_value_size,
                             void *param_value, size_t *param_value_size_ret)
{
    static const cl_program_binary_type binary_types[] = {
        [SOCL_MODULE_OBJECT] = CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
        [SOCL_MODULE_LIBRARY] = CL_PROGRAM_BINARY_TYPE_LIBRARY,
        [SOCL_MODULE_EXECUTABLE] = CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
    };
    ENTER();
    REQUIRE_VALID(PROGRAM, program);
    int index = socl_device_list_find(&program->devices, device);
    REQUIRE(index >= 0, CL_INVALID_DEVICE, "the device is not one of the program's");

    g_mutex_lock(&program->lock);
    const socl_build_state *build = &program->builds[index];
    const socl_fact facts[] = {
        FACT(CL_PROGRAM_BUILD_STATUS, cl_build_status, build->status),
        FACT_TEXT(CL_PROGRAM_BUILD_OPTIONS, build->options),
        FACT_TEXT(CL_PROGRAM_BUILD_LOG, build->log),
        FACT(CL_PROGRAM_BINARY_TYPE, cl_program_binary_type,
             build->module ? binary_types[socl_module_get_kind(build->module)]
                           : CL_PROGRAM_BINARY_TYPE_NONE),
        FACT(CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE, size_t,
             build->module ? socl_module_variable_bytes(build->module) : 0),
    };
    cl_int status = ANSWER(QUERY, facts);
    g_mutex_unlock(&program->lock);
    return status;
}
