/* Programs in an intermediate language, which is SPIR-V, and what devices say about it. */
#include "api/il.h"

#include "api/newer.h"
#include "core/program.h"
#include "util/error.h"

#define NO_TRANSLATOR                                                                              \
    "there is no SPIR-V translator; STREAMOCL_LOG=warning says where it was sought"

static cl_int create_from_il(cl_context context, const void *il, size_t length, cl_program *program)
{
    REQUIRE_VALID(CONTEXT, context);
    REQUIRE(socl_spirv_translator(), CL_INVALID_OPERATION, NO_TRANSLATOR);
    REQUIRE(il && length > 0, CL_INVALID_VALUE, "the module is empty");
    g_autoptr(GError) error = NULL;
    socl_spirv *spirv = socl_spirv_new(il, length, &error);
    REQUIRE(spirv || error->code != SOCL_ERROR_NO_COMPILER, CL_OUT_OF_RESOURCES, "%s",
            error->message);
    REQUIRE(spirv, CL_INVALID_VALUE, "%s", error->message);
    *program = socl_program_new(context, &context->devices, NULL);
    (*program)->spirv = spirv;
    return CL_SUCCESS;
}

cl_program clCreateProgramWithIL(cl_context context, const void *il, size_t length,
                                 cl_int *errcode_ret)
{
    ENTER();
    cl_program program = NULL;
    socl_set_status(errcode_ret, create_from_il(context, il, length, &program));
    return program;
}

cl_int clSetProgramSpecializationConstant(cl_program program, cl_uint spec_id, size_t spec_size,
                                          const void *spec_value)
{
    ENTER();
    REQUIRE_VALID(PROGRAM, program);
    REQUIRE(socl_spirv_translator(), CL_INVALID_OPERATION, NO_TRANSLATOR);
    REQUIRE(program->spirv, CL_INVALID_PROGRAM, "the program did not come from SPIR-V");
    const size_t size = socl_spirv_constant_size(program->spirv, spec_id);
    REQUIRE(size > 0, CL_INVALID_SPEC_ID, "the module has no specialisation constant %u", spec_id);
    REQUIRE(spec_size == size, CL_INVALID_VALUE, "the constant has %zu bytes, not %zu", size,
            spec_size);
    REQUIRE(spec_value, CL_INVALID_VALUE, "the value is NULL");
    socl_spirv_specialise(program->spirv, spec_id, spec_value);
    return CL_SUCCESS;
}

cl_version socl_opencl_version(void)
{
    return CL_MAKE_VERSION(3, socl_spirv_translator() ? 1 : 0, 0);
}

gboolean socl_query_depends_on_il(cl_device_info name)
{
    return name == CL_DEVICE_VERSION || name == CL_DEVICE_NUMERIC_VERSION ||
           name == CL_DEVICE_OPENCL_C_ALL_VERSIONS || name == CL_DEVICE_IL_VERSION ||
           name == CL_DEVICE_ILS_WITH_VERSION ||
           (name >= CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS &&
            name <= CL_DEVICE_SPIRV_CAPABILITIES);
}

cl_int socl_answer_il(socl_query query, const socl_device *device)
{
    static const cl_name_version languages[] = {
        {CL_MAKE_VERSION(1, 0, 0), "OpenCL C"}, {CL_MAKE_VERSION(1, 1, 0), "OpenCL C"},
        {CL_MAKE_VERSION(1, 2, 0), "OpenCL C"}, {CL_MAKE_VERSION(3, 0, 0), "OpenCL C"},
        {CL_MAKE_VERSION(3, 1, 0), "OpenCL C"},
    };
    static const char *const instruction_sets[] = {"OpenCL.std"};
    const gboolean has_il = socl_spirv_translator() != NULL;

    cl_name_version versions[SOCL_SPIRV_LAST_MINOR_VERSION + 1];
    g_autoptr(GString) names = g_string_new(NULL);
    for (cl_uint minor = 0; has_il && minor < G_N_ELEMENTS(versions); minor++) {
        versions[minor] = (cl_name_version){CL_MAKE_VERSION(1, minor, 0), "SPIR-V"};
        g_string_append_printf(names, "%sSPIR-V_1.%u", minor ? " " : "", minor);
    }
    g_autoptr(GPtrArray) extensions = socl_spirv_extensions(&device->target);
    g_autoptr(GArray) capabilities = socl_spirv_capabilities(&device->target);

    const socl_fact facts[] = {
        FACT_TEXT(CL_DEVICE_VERSION, has_il ? "OpenCL 3.1 StreamOCL" : "OpenCL 3.0 StreamOCL"),
        FACT(CL_DEVICE_NUMERIC_VERSION, cl_version, socl_opencl_version()),
        FACT_BYTES(CL_DEVICE_OPENCL_C_ALL_VERSIONS, languages,
                   sizeof languages - (has_il ? 0 : sizeof *languages)),
        FACT_TEXT(CL_DEVICE_IL_VERSION, names->str),
        FACT_BYTES(CL_DEVICE_ILS_WITH_VERSION, versions, has_il ? sizeof versions : 0),
        FACT_BYTES(CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS, instruction_sets,
                   has_il ? sizeof instruction_sets : 0),
        FACT_BYTES(CL_DEVICE_SPIRV_EXTENSIONS, extensions->pdata,
                   has_il ? extensions->len * sizeof(char *) : 0),
        FACT_BYTES(CL_DEVICE_SPIRV_CAPABILITIES, capabilities->data,
                   has_il ? capabilities->len * sizeof(cl_uint) : 0),
    };
    return ANSWER(query, facts);
}
