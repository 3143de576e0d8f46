#include "core/program.h"

static void set_module(socl_build_state *build, socl_module *module)
{
    for (uint32_t i = 0; build->device_kernels && i < socl_module_kernel_count(build->module); i++)
        g_clear_pointer(&build->device_kernels[i], socl_device_kernel_unref);
    g_clear_pointer(&build->device_kernels, g_free);
    g_clear_pointer(&build->variables, socl_release);
    g_clear_pointer(&build->module, socl_module_unref);
    build->module = module;
}

static void destroy_program(void *object)
{
    socl_program *program = object;
    for (cl_uint i = 0; i < program->served.count; i++) {
        set_module(&program->builds[i], NULL);
        g_free(program->builds[i].options);
        g_free(program->builds[i].log);
    }
    g_free(program->builds);
    g_free(program->source);
    g_clear_pointer(&program->spirv, socl_spirv_free);
    socl_unref(program->context);
}

static socl_class program_class = {
    .kind = SOCL_PROGRAM,
    .size = sizeof(socl_program),
    .destroy = destroy_program,
};

static socl_device_list with_descendants(const socl_context *context,
                                         const socl_device_list *devices)
{
    socl_device_list all = *devices;
    for (cl_uint i = 0; i < context->devices.count; i++) {
        socl_device *device = context->devices.items[i];
        const socl_device *listed = device;
        while (listed && socl_device_list_find(devices, listed) < 0)
            listed = listed->parent;
        if (listed && listed != device)
            all.items[all.count++] = device;
    }
    return all;
}

socl_program *socl_program_new(socl_context *context, const socl_device_list *devices, char *source)
{
    socl_program *program = socl_object_new(&program_class);
    program->context = socl_ref(context);
    program->devices = *devices;
    program->served = with_descendants(context, devices);
    program->builds = g_new0(socl_build_state, program->served.count);
    program->source = source;
    for (cl_uint i = 0; i < program->served.count; i++)
        program->builds[i].status = CL_BUILD_NONE;
    return program;
}

static socl_build_state *build_for(socl_program *program, const socl_device *device)
{
    int index = socl_device_list_find(&program->served, device);
    return index < 0 ? NULL : &program->builds[index];
}

/* A sub-device without a build of its own uses that of its nearest ancestor that has one. */
static void pass_on_builds(socl_program *program)
{
    for (cl_uint i = 0; i < program->served.count; i++) {
        socl_build_state *heir = &program->builds[i];
        const socl_device *ancestor = program->served.items[i]->parent;
        const socl_build_state *own = NULL;
        for (; ancestor && !(own && own->is_own); ancestor = ancestor->parent)
            own = build_for(program, ancestor);
        if (heir->is_own || heir->status == CL_BUILD_IN_PROGRESS || !own || !own->is_own ||
            own->status == CL_BUILD_IN_PROGRESS)
            continue;
        heir->status = own->status;
        g_free(heir->options);
        heir->options = g_strdup(own->options);
        g_free(heir->log);
        heir->log = g_strdup(own->log);
        set_module(heir, own->module ? socl_module_ref(own->module) : NULL);
    }
}

gboolean socl_program_load(socl_program *program, cl_uint index, const void *binary, size_t size,
                           GError **error)
{
    const socl_target *target = &program->devices.items[index]->target;
    set_module(&program->builds[index], socl_module_from_binary(target, binary, size, error));
    program->builds[index].is_own = TRUE;
    pass_on_builds(program);
    return program->builds[index].module != NULL;
}

gboolean socl_program_begin_build(socl_program *program, const socl_device_list *devices)
{
    g_mutex_lock(&program->lock);
    gboolean is_free = program->kernel_objects == 0;
    for (cl_uint i = 0; i < devices->count; i++)
        is_free &= build_for(program, devices->items[i])->status != CL_BUILD_IN_PROGRESS;
    for (cl_uint i = 0; is_free && i < devices->count; i++)
        build_for(program, devices->items[i])->status = CL_BUILD_IN_PROGRESS;
    g_mutex_unlock(&program->lock);
    return is_free;
}

socl_module *socl_program_module(socl_program *program, const socl_device *device)
{
    g_mutex_lock(&program->lock);
    const socl_build_state *build = build_for(program, device);
    socl_module *module = build && build->module ? socl_module_ref(build->module) : NULL;
    g_mutex_unlock(&program->lock);
    return module;
}

socl_mem *socl_program_variables(socl_program *program, const socl_device *device)
{
    return build_for(program, device)->variables;
}

static socl_module *build_binary(socl_program *program, const socl_device *device,
                                 const char *options, GString *log, GError **error)
{
    if (!socl_check_build_options(options, error))
        return NULL;
    g_autoptr(socl_module) module = socl_program_module(program, device);
    if (socl_module_get_kind(module) == SOCL_MODULE_EXECUTABLE)
        return g_steal_pointer(&module);
    return socl_link(&device->target, &module, 1, NULL, log, error);
}

static socl_module *link_inputs(const socl_build_request *request, const socl_device *device,
                                GString *log, GError **error)
{
    g_autoptr(GPtrArray) modules =
        g_ptr_array_new_with_free_func((GDestroyNotify)socl_module_unref);
    for (size_t i = 0; i < request->input_count; i++) {
        socl_module *module = socl_program_module(request->inputs[i], device);
        if (module)
            g_ptr_array_add(modules, module);
    }
    return socl_link(&device->target, (socl_module *const *)modules->pdata, modules->len,
                     request->options, log, error);
}

static socl_module *run_step(socl_program *program, const socl_build_request *request,
                             const socl_device *device, GString *log, GError **error)
{
    const socl_target *target = &device->target;
    if (request->step == SOCL_STEP_LINK)
        return link_inputs(request, device, log, error);
    if (program->spirv)
        return socl_spirv_compile(target, program->spirv,
                                  request->step == SOCL_STEP_COMPILE ? SOCL_MODULE_OBJECT
                                                                     : SOCL_MODULE_EXECUTABLE,
                                  request->options, log, error);
    if (request->step == SOCL_STEP_COMPILE)
        return socl_compile(target, program->source, request->options, request->headers,
                            request->header_count, log, error);
    if (program->source)
        return socl_build(target, program->source, request->options, log, error);
    return build_binary(program, device, request->options, log, error);
}

static gboolean build_on(socl_program *program, const socl_build_request *request,
                         const socl_device *device, GError **error)
{
    GString *log = g_string_new(NULL);
    g_autoptr(GError) failure = NULL;
    socl_module *module = run_step(program, request, device, log, &failure);
    if (!module && log->len == 0)
        g_string_printf(log, "error: %s\n", failure->message);

    g_mutex_lock(&program->lock);
    socl_build_state *build = build_for(program, device);
    build->status = module ? CL_BUILD_SUCCESS : CL_BUILD_ERROR;
    g_free(build->options);
    build->options = g_strdup(request->options);
    g_free(build->log);
    build->log = g_string_free(log, FALSE);
    /* A program that came from a binary keeps it, and can be built again. */
    if (module || program->source || program->spirv)
        set_module(build, module);
    build->is_own = TRUE;
    pass_on_builds(program);
    g_mutex_unlock(&program->lock);

    if (!module)
        g_propagate_error(error, g_steal_pointer(&failure));
    return module != NULL;
}

gboolean socl_program_build(socl_program *program, const socl_build_request *request,
                            GError **error)
{
    gboolean succeeded = TRUE;
    for (cl_uint i = 0; i < request->devices.count; i++)
        succeeded &=
            build_on(program, request, request->devices.items[i], succeeded ? error : NULL);
    return succeeded;
}

/* An executable that was loaded as a binary has nothing left to build, and some programs skip that.
 */
static gboolean is_executable(const socl_build_state *build)
{
    return (build->status == CL_BUILD_SUCCESS || build->status == CL_BUILD_NONE) && build->module &&
           socl_module_get_kind(build->module) == SOCL_MODULE_EXECUTABLE;
}

socl_module *socl_program_executable(socl_program *program)
{
    socl_module *module = NULL;
    g_mutex_lock(&program->lock);
    for (cl_uint i = 0; i < program->devices.count && !module; i++) {
        if (is_executable(&program->builds[i]))
            module = socl_module_ref(program->builds[i].module);
    }
    g_mutex_unlock(&program->lock);
    return module;
}

static gboolean find_device_kernel(socl_build_state *build, socl_device *device, const char *name,
                                   socl_device_kernel **device_kernel, GError **error)
{
    uint32_t index = 0;
    if (!socl_module_find_kernel(build->module, name, &index))
        return TRUE;

    if (!build->device_kernels)
        build->device_kernels =
            g_new0(socl_device_kernel *, socl_module_kernel_count(build->module));
    if (!build->device_kernels[index])
        build->device_kernels[index] = socl_device_kernel_new(device, build->module, index, error);
    if (!build->device_kernels[index])
        return FALSE;
    *device_kernel = socl_device_kernel_ref(build->device_kernels[index]);
    return TRUE;
}

gboolean socl_program_find_device_kernels(socl_program *program, const char *name,
                                          socl_device_kernel **device_kernels, GError **error)
{
    const socl_device_list *devices = &program->context->devices;
    gboolean succeeded = TRUE;
    g_mutex_lock(&program->lock);
    for (cl_uint i = 0; i < devices->count && succeeded; i++) {
        socl_build_state *build = build_for(program, devices->items[i]);
        if (build && is_executable(build))
            succeeded =
                find_device_kernel(build, devices->items[i], name, &device_kernels[i], error);
    }
    g_mutex_unlock(&program->lock);
    return succeeded;
}
