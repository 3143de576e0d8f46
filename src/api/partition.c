/* Sub-devices. */
#include "api/api.h"

#include "core/partition.h"

#include <string.h>

G_STATIC_ASSERT(sizeof(cl_device_partition_property) == sizeof(cl_properties));

cl_int socl_answer_about_partitions(socl_query query, const socl_device *device)
{
    static const cl_device_partition_property none = 0;
    static const cl_device_partition_property schemes[] = {CL_DEVICE_PARTITION_EQUALLY,
                                                           CL_DEVICE_PARTITION_BY_COUNTS,
                                                           CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN};
    gboolean divides = socl_device_is_divisible(device);
    cl_device_affinity_domain domains = socl_affinity_domains(device);
    size_t scheme_bytes = sizeof schemes - (domains ? 0 : sizeof *schemes);
    const socl_fact facts[] = {
        FACT(CL_DEVICE_PARENT_DEVICE, cl_device_id, device->parent),
        FACT(CL_DEVICE_REFERENCE_COUNT, cl_uint, device->object.handles),
        FACT(CL_DEVICE_PARTITION_MAX_SUB_DEVICES, cl_uint, divides ? device->range.count : 0),
        FACT_BYTES(CL_DEVICE_PARTITION_PROPERTIES, divides ? schemes : &none,
                   divides ? scheme_bytes : sizeof none),
        FACT(CL_DEVICE_PARTITION_AFFINITY_DOMAIN, cl_device_affinity_domain,
             domains ? domains | CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE : 0),
        FACT_BYTES(CL_DEVICE_PARTITION_TYPE,
                   device->parent ? (const void *)device->partition.items : &none,
                   device->parent ? device->partition.bytes : sizeof none),
    };
    return ANSWER(query, facts);
}

/* A partition, as the clusters of each sub-device and as the list that they will report. */
typedef struct {
    GArray *counts; /* of uint32_t */
    socl_properties properties;
} partition;

static void partition_clear(partition *self)
{
    g_clear_pointer(&self->counts, g_array_unref);
    g_free(self->properties.items);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(partition, partition_clear)

static cl_int keep_list(partition *self, const cl_device_partition_property *list, size_t length)
{
    REQUIRE(list[length] == 0, CL_INVALID_VALUE, "the list names more than one scheme");
    self->properties.bytes = (length + 1) * sizeof *list;
    self->properties.items = g_memdup2(list, self->properties.bytes);
    return CL_SUCCESS;
}

static cl_int cut_equally(const socl_device *device, const cl_device_partition_property *list,
                          partition *self)
{
    REQUIRE(list[1] > 0, CL_INVALID_VALUE, "a sub-device cannot have %ld compute units", list[1]);
    REQUIRE(list[1] <= device->range.count, CL_INVALID_DEVICE_PARTITION_COUNT,
            "the device has %u compute units, not %ld", device->range.count, list[1]);
    REQUIRE(list[1] < device->range.count, CL_DEVICE_PARTITION_FAILED,
            "the one sub-device would be the whole device");
    uint32_t each = (uint32_t)list[1];
    self->counts = g_array_new(FALSE, FALSE, sizeof each);
    while (self->counts->len < device->range.count / each)
        g_array_append_val(self->counts, each);
    return keep_list(self, list, 2);
}

static cl_int cut_by_counts(const socl_device *device, const cl_device_partition_property *list,
                            partition *self)
{
    uint32_t left = device->range.count;
    size_t i = 1;
    self->counts = g_array_new(FALSE, FALSE, sizeof left);
    for (; list[i] != CL_DEVICE_PARTITION_BY_COUNTS_LIST_END; i++) {
        REQUIRE(list[i] > 0 && list[i] <= left, CL_INVALID_DEVICE_PARTITION_COUNT,
                "sub-device %zu is to have %ld compute units, and %u are left", i - 1, list[i],
                left);
        uint32_t count = (uint32_t)list[i];
        g_array_append_val(self->counts, count);
        left -= count;
    }
    REQUIRE(self->counts->len > 0, CL_INVALID_DEVICE_PARTITION_COUNT, "there are no counts");
    return keep_list(self, list, i + 1);
}

static cl_int cut_by_domain(const socl_device *device, const cl_device_partition_property *list,
                            partition *self)
{
    cl_device_affinity_domain known = socl_affinity_domains(device);
    cl_device_affinity_domain domain = (cl_device_affinity_domain)list[1];
    if (known && domain == CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE)
        domain = known & -known; /* the outermost, since their bits rise inwards */
    REQUIRE((domain & known) && !(domain & (domain - 1)), CL_INVALID_VALUE,
            "0x%lx is not an affinity domain that divides this device", domain);
    TRY(keep_list(self, list, 2));
    self->properties.items[1] = domain;
    self->counts = socl_count_by_domain(device, domain);
    return CL_SUCCESS;
}

static cl_int cut(const socl_device *device, const cl_device_partition_property *list,
                  partition *self)
{
    REQUIRE(socl_device_is_divisible(device), CL_INVALID_VALUE, "%s cannot be partitioned",
            device->name);
    switch (list ? list[0] : 0) {
    case CL_DEVICE_PARTITION_EQUALLY:
        return cut_equally(device, list, self);
    case CL_DEVICE_PARTITION_BY_COUNTS:
        return cut_by_counts(device, list, self);
    case CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN:
        return cut_by_domain(device, list, self);
    default:
        return REJECT(CL_INVALID_VALUE, "the list names no scheme of partitioning");
    }
}

static cl_int create_all(socl_device *parent, const partition *wanted, cl_device_id *devices)
{
    g_autoptr(GPtrArray) made = g_ptr_array_new_with_free_func(socl_unref);
    for (uint32_t i = 0, first = 0; i < wanted->counts->len; i++) {
        uint32_t count = g_array_index(wanted->counts, uint32_t, i);
        g_autoptr(GError) error = NULL;
        socl_device *device =
            socl_sub_device_new(parent, first, count, &wanted->properties, &error);
        REQUIRE(device, CL_OUT_OF_RESOURCES, "%s", error->message);
        g_ptr_array_add(made, device);
        first += count;
    }
    memcpy((void *)devices, (const void *)made->pdata, made->len * sizeof(cl_device_id));
    g_ptr_array_set_free_func(made, NULL);
    return CL_SUCCESS;
}

cl_int clCreateSubDevices(cl_device_id in_device, const cl_device_partition_property *properties,
                          cl_uint num_devices, cl_device_id *out_devices, cl_uint *num_devices_ret)
{
    ENTER();
    REQUIRE_VALID(DEVICE, in_device);
    g_auto(partition) wanted = {0};
    TRY(cut(in_device, properties, &wanted));
    if (out_devices) {
        REQUIRE(num_devices >= wanted.counts->len, CL_INVALID_VALUE,
                "the partition has %u sub-devices, but there is room for %u", wanted.counts->len,
                num_devices);
        REQUIRE(!socl_forked, CL_OUT_OF_RESOURCES,
                "this process was forked after its parent had created a context");
        TRY(create_all(in_device, &wanted, out_devices));
    }
    if (num_devices_ret)
        *num_devices_ret = wanted.counts->len;
    return CL_SUCCESS;
}

/* Root devices are not counted. */
cl_int clRetainDevice(cl_device_id device)
{
    ENTER();
    REQUIRE_VALID(DEVICE, device);
    if (device->parent)
        socl_retain(device);
    return CL_SUCCESS;
}

cl_int clReleaseDevice(cl_device_id device)
{
    ENTER();
    REQUIRE_VALID(DEVICE, device);
    REQUIRE(!device->parent || socl_release(device), CL_INVALID_DEVICE,
            "the device has been released");
    return CL_SUCCESS;
}
