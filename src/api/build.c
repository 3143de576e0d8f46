/* Building, compiling and linking. Each is over, and has called its callback, when it returns. */
#include "api/api.h"

#include "core/program.h"
#include "util/error.h"

typedef void CL_CALLBACK build_notify_fn(cl_program program, void *data);

/* An empty list stands for all of `allowed`. */
static cl_int check_call(cl_uint count, const cl_device_id *devices,
                         const socl_device_list *allowed, build_notify_fn *notify, const void *data,
                         socl_device_list *chosen)
{
    REQUIRE((count > 0) == (devices != NULL), CL_INVALID_VALUE,
            "the device list is %s but its length is %u", devices ? "given" : "NULL", count);
    REQUIRE(notify || !data, CL_INVALID_VALUE, "there is user data but no callback");
    return devices ? socl_check_devices(count, devices, allowed, chosen)
                   : socl_check_devices(allowed->count, allowed->items, allowed, chosen);
}

static cl_int reject_failure(socl_build_step step, const GError *error)
{
    REQUIRE(!g_error_matches(error, SOCL_ERROR, SOCL_ERROR_NOT_EMBEDDED), CL_COMPILER_NOT_AVAILABLE,
            "%s", error->message);
    gboolean bad_options = g_error_matches(error, SOCL_ERROR, SOCL_ERROR_OPTIONS);
    switch (step) {
    case SOCL_STEP_COMPILE:
        return bad_options ? REJECT(CL_INVALID_COMPILER_OPTIONS, "%s", error->message)
                           : REJECT(CL_COMPILE_PROGRAM_FAILURE, "%s", error->message);
    case SOCL_STEP_LINK:
        return bad_options ? REJECT(CL_INVALID_LINKER_OPTIONS, "%s", error->message)
                           : REJECT(CL_LINK_PROGRAM_FAILURE, "%s", error->message);
    default:
        return bad_options ? REJECT(CL_INVALID_BUILD_OPTIONS, "%s", error->message)
                           : REJECT(CL_BUILD_PROGRAM_FAILURE, "%s", error->message);
    }
}

static cl_int run(cl_program program, const socl_build_request *request, build_notify_fn *notify,
                  void *data)
{
    REQUIRE(socl_program_begin_build(program, &request->devices), CL_INVALID_OPERATION,
            "the program is being built, or has kernel objects");
    g_autoptr(GError) error = NULL;
    cl_int status = socl_program_build(program, request, &error)
                        ? CL_SUCCESS
                        : reject_failure(request->step, error);
    if (notify && status != CL_INVALID_LINKER_OPTIONS)
        notify(program, data);
    return status;
}

cl_int clBuildProgram(cl_program program, cl_uint num_devices, const cl_device_id *device_list,
                      const char *options, build_notify_fn *pfn_notify, void *user_data)
{
    ENTER();
    socl_build_request request = {.step = SOCL_STEP_BUILD, .options = options};
    REQUIRE_VALID(PROGRAM, program);
    TRY(check_call(num_devices, device_list, &program->devices, pfn_notify, user_data,
                   &request.devices));
    REQUIRE(!program->is_linked, CL_INVALID_OPERATION, "the program came from clLinkProgram");
    return run(program, &request, pfn_notify, user_data);
}

cl_int clCompileProgram(cl_program program, cl_uint num_devices, const cl_device_id *device_list,
                        const char *options, cl_uint num_input_headers,
                        const cl_program *input_headers, const char **header_include_names,
                        build_notify_fn *pfn_notify, void *user_data)
{
    ENTER();
    socl_build_request request = {.step = SOCL_STEP_COMPILE, .options = options};
    REQUIRE_VALID(PROGRAM, program);
    TRY(check_call(num_devices, device_list, &program->devices, pfn_notify, user_data,
                   &request.devices));
    REQUIRE(num_input_headers > 0 ? input_headers && header_include_names
                                  : !input_headers && !header_include_names,
            CL_INVALID_VALUE, "the headers and their names do not match their number, %u",
            num_input_headers);
    REQUIRE(program->source || program->spirv, CL_INVALID_OPERATION,
            "the program has neither source nor SPIR-V");

    g_autofree socl_header *headers = g_new(socl_header, num_input_headers);
    for (cl_uint i = 0; i < num_input_headers; i++) {
        REQUIRE_VALID(PROGRAM, input_headers[i]);
        REQUIRE(input_headers[i]->context == program->context, CL_INVALID_CONTEXT,
                "header %u belongs to another context", i);
        REQUIRE(input_headers[i]->source && header_include_names[i], CL_INVALID_VALUE,
                "header %u has no source or no name", i);
        headers[i] = (socl_header){header_include_names[i], input_headers[i]->source};
    }
    request.headers = headers;
    request.header_count = num_input_headers;
    return run(program, &request, pfn_notify, user_data);
}

/* Keeps the devices for which every input has an object or a library. */
static cl_int select_linkable(socl_build_request *request)
{
    socl_device_list linkable = {0};
    for (cl_uint i = 0; i < request->devices.count; i++) {
        socl_device *device = request->devices.items[i];
        size_t usable = 0;
        for (size_t input = 0; input < request->input_count; input++) {
            g_autoptr(socl_module) module = socl_program_module(request->inputs[input], device);
            usable += module && socl_module_get_kind(module) != SOCL_MODULE_EXECUTABLE;
        }
        REQUIRE(usable == 0 || usable == request->input_count, CL_INVALID_OPERATION,
                "only %zu of the %zu inputs are compiled for %s", usable, request->input_count,
                device->name);
        if (usable)
            linkable.items[linkable.count++] = device;
    }
    REQUIRE(linkable.count > 0, CL_INVALID_OPERATION, "no input is an object or a library");
    request->devices = linkable;
    return CL_SUCCESS;
}

/* A link that fails still gives a program, which holds the log. */
static cl_int link_program(cl_context context, cl_uint count, const cl_device_id *devices,
                           socl_build_request *request, build_notify_fn *notify, void *data,
                           cl_program *program)
{
    REQUIRE_VALID(CONTEXT, context);
    TRY(check_call(count, devices, &context->devices, notify, data, &request->devices));
    REQUIRE(request->input_count > 0 && request->inputs, CL_INVALID_VALUE, "there are no inputs");
    for (size_t i = 0; i < request->input_count; i++) {
        REQUIRE_VALID(PROGRAM, request->inputs[i]);
        REQUIRE(request->inputs[i]->context == context, CL_INVALID_CONTEXT,
                "input %zu belongs to another context", i);
    }
    socl_device_list all = request->devices;
    TRY(select_linkable(request));

    *program = socl_program_new(context, &all, NULL);
    (*program)->is_linked = TRUE;
    cl_int status = run(*program, request, notify, data);
    if (status == CL_INVALID_LINKER_OPTIONS)
        g_clear_pointer(program, socl_unref);
    return status;
}

cl_program clLinkProgram(cl_context context, cl_uint num_devices, const cl_device_id *device_list,
                         const char *options, cl_uint num_input_programs,
                         const cl_program *input_programs, build_notify_fn *pfn_notify,
                         void *user_data, cl_int *errcode_ret)
{
    ENTER();
    socl_build_request request = {
        .step = SOCL_STEP_LINK,
        .options = options,
        .inputs = input_programs,
        .input_count = num_input_programs,
    };
    cl_program program = NULL;
    socl_set_status(errcode_ret, link_program(context, num_devices, device_list, &request,
                                              pfn_notify, user_data, &program));
    return program;
}
