#include "api/api.h"

typedef void CL_CALLBACK context_destructor_fn(cl_context context, void *data);

static cl_int check_properties(const cl_context_properties *properties)
{
    const cl_properties *list = (const cl_properties *)properties;
    for (const cl_properties *item = list; item && *item; item += 2) {
        REQUIRE(!socl_property_is_repeated(list, item), CL_INVALID_PROPERTY,
                "property 0x%lx is given twice", item[0]);
        if (item[0] == CL_CONTEXT_PLATFORM)
            REQUIRE(item[1] == (uintptr_t)socl_the_platform(), CL_INVALID_PLATFORM,
                    "CL_CONTEXT_PLATFORM is not this platform");
        else
            REQUIRE(item[0] == CL_CONTEXT_INTEROP_USER_SYNC && item[1] <= CL_TRUE,
                    CL_INVALID_PROPERTY, "property 0x%lx is unknown or has a bad value", item[0]);
    }
    return CL_SUCCESS;
}

/* `devices` is NULL if they are chosen by `type`. */
static cl_int create_context(const cl_context_properties *properties, cl_device_type type,
                             cl_uint count, const cl_device_id *devices, socl_notify_fn *notify,
                             void *data, cl_context *context)
{
    REQUIRE(!socl_forked, CL_DEVICE_NOT_AVAILABLE,
            "this process was forked after its parent had created a context");
    TRY(check_properties(properties));
    if (notify || data)
        TRY(socl_check_callback(notify != NULL));

    socl_device_list chosen;
    TRY(devices ? socl_check_devices(count, devices, NULL, &chosen)
                : socl_select_devices(type, &chosen));

    *context = socl_context_new(&chosen, properties, notify, data);
    return CL_SUCCESS;
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint num_devices,
                           const cl_device_id *devices, socl_notify_fn *pfn_notify, void *user_data,
                           cl_int *errcode_ret)
{
    ENTER();
    socl_the_platform();
    cl_context context = NULL;
    socl_set_status(errcode_ret, devices && num_devices > 0
                                     ? create_context(properties, 0, num_devices, devices,
                                                      pfn_notify, user_data, &context)
                                     : REJECT(CL_INVALID_VALUE, "the device list is empty"));
    return context;
}

cl_context clCreateContextFromType(const cl_context_properties *properties,
                                   cl_device_type device_type, socl_notify_fn *pfn_notify,
                                   void *user_data, cl_int *errcode_ret)
{
    ENTER();
    cl_context context = NULL;
    socl_set_status(errcode_ret, create_context(properties, device_type, 0, NULL, pfn_notify,
                                                user_data, &context));
    return context;
}

DEFINE_RETAIN_RELEASE(Context, CONTEXT, cl_context, context, socl_release)

cl_int clGetContextInfo(cl_context context, cl_context_info param_name, size_t param_value_size,
                        void *param_value, size_t *param_value_size_ret)
{
    ENTER();
    REQUIRE_VALID(CONTEXT, context);
    const socl_device_list *devices = &context->devices;
    const socl_fact facts[] = {
        FACT(CL_CONTEXT_REFERENCE_COUNT, cl_uint, context->object.handles),
        FACT(CL_CONTEXT_NUM_DEVICES, cl_uint, devices->count),
        FACT_BYTES(CL_CONTEXT_DEVICES, devices->items, devices->count * sizeof(cl_device_id)),
        FACT_BYTES(CL_CONTEXT_PROPERTIES, context->properties.items, context->properties.bytes),
    };
    return ANSWER(QUERY, facts);
}

static void call_destructor(const socl_destructor *destructor, void *context)
{
    ((context_destructor_fn *)destructor->function)(context, destructor->data);
}

cl_int clSetContextDestructorCallback(cl_context context, context_destructor_fn *pfn_notify,
                                      void *user_data)
{
    ENTER();
    REQUIRE_VALID(CONTEXT, context);
    TRY(socl_check_callback(pfn_notify != NULL));
    socl_object_add_destructor(
        context, (socl_destructor){call_destructor, (void (*)(void))pfn_notify, user_data});
    return CL_SUCCESS;
}
