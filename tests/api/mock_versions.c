#include "mock_versions.h"

#include <streamocl/driver.h>

int mock_open_version_2(const void *driver, const void *host, void *device,
                        mock_description *description, void *error)
{
    streamocl_device_info info = {.size = sizeof info};
    *description = (mock_description){0};
    streamocl_status status = ((const streamocl_driver *)driver)->open(host, device, &info, error);
    if (status != STREAMOCL_OK)
        return (int)status;
#define GIVE(type, name) description->name = info.name;
    MOCK_DEVICE_MEMBERS(GIVE)
#define GIVE_FROM_TARGET(type, name) description->name = info.target->name;
    MOCK_TARGET_MEMBERS(GIVE_FROM_TARGET)
    return STREAMOCL_OK;
}
