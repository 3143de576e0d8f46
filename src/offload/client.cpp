#include "offload/offload.h"

#include "compiler/client/ask.hpp"
#include "offload/service.hpp"

socl_offloaded *socl_offload(const char *path, const char *text, char *const *flags,
                             const char *binary, GString *log, GError **error)
{
    socl::offload::Input input{path, text, {}, binary ? binary : ""};
    while (*flags)
        input.flags.emplace_back(*flags++);
    socl::Storage storage;
    const auto output = socl::ask(socl::offloadService, {storage, error, log}, input);
    if (!output)
        return nullptr;
    auto *result = g_new0(socl_offloaded, 1);
    result->host = g_strdup(output->host.c_str());
    result->source = g_strdup(output->source.c_str());
    result->kernels = g_new(socl_offloaded_kernel, output->kernels.size());
    for (const auto &[name, line, parallelLoops] : output->kernels)
        result->kernels[result->kernel_count++] = {g_strdup(name.c_str()), line, parallelLoops};
    return result;
}

void socl_offloaded_free(socl_offloaded *offloaded)
{
    for (size_t i = 0; i < offloaded->kernel_count; i++)
        g_free(offloaded->kernels[i].name);
    g_free(offloaded->kernels);
    g_free(offloaded->source);
    g_free(offloaded->host);
    g_free(offloaded);
}
