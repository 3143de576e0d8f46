// socl_generate(): the back end, behind the disk cache, which keeps its failures too.
#include "compiler/client/ask.hpp"
#include "compiler/client/cache_entry.hpp"
#include "compiler/client/kernel.hpp"
#include "compiler/client/record.hpp"
#include "compiler/client/sources.hpp"
#include "text/embedded.h"
#include "util/clock.h"
#include "util/log.h"
#include "util/settings.h"

#include <cstdio>

namespace {

socl::Inspection readInspection()
{
    const socl_settings &settings = *socl_settings_get();
    socl::Inspection inspection = {{}, settings.verify_each != FALSE};
    for (char **pass = settings.print_after; pass && *pass; pass++)
        inspection.printAfter.emplace_back(*pass);
    return inspection;
}

socl_code *loadOrCompile(const socl_kernel_ir &ir, const socl_variant &variant, bool &cached,
                         GError **error)
{
    socl::Storage storage;
    const socl::Inspection inspection = readInspection();
    g_autoptr(GString) printed = g_string_new(nullptr);
    auto compile = [&](GError **failure) {
        return socl::ask(socl::generateService, {storage, failure, printed}, ir, variant,
                         inspection);
    };
    socl::CacheEntry entry("object", {socl::kernelIdentity(ir), socl::encode(variant)});
    const bool inspects = (inspection.verifyEach || !inspection.printAfter.empty()) &&
                          !socl_is_embedded() && !socl::CacheEntry::collection;
    std::optional<socl::Code> made =
        inspects ? compile(error) : entry.loadOr(compile, storage, error);
    if (printed->len != 0)
        std::fputs(printed->str, stderr);
    cached = entry.wasFound;
    if (!made)
        return nullptr;
    socl::recordVariant(ir, variant);
    socl::publishSources(*made);
    socl_code *code = g_new(socl_code, 1);
    *code = {g_bytes_new(made->object.data(), made->object.size()),
             g_strdup(made->remark.c_str()),
             made->scratchBytes,
             made->scratchBytesPerItem,
             made->wholeGroups,
             made->lanes,
             made->doubt};
    return code;
}

// Quick code gives the same results, and asks far less of LLVM. It is so much slower that the
// warning does not wait for a log level.
socl_code *fallBack(const socl_kernel_ir &ir, socl_variant variant, const GError &obstacle,
                    bool &cached, GError **error)
{
    variant.flags = SOCL_VARIANT_QUICK;
    variant.axis = 0;
    socl_code *code = loadOrCompile(ir, variant, cached, error);
    if (!code)
        return nullptr;
    g_free(code->remark);
    code->remark = g_strconcat("not optimised: ", obstacle.message, nullptr);
    std::fprintf(stderr, "streamocl: warning: kernel %s is %s\n", socl_kernel_ir_info(&ir)->name,
                 code->remark);
    return code;
}

socl_code *generate(const socl_kernel_ir *ir, const socl_variant *variant, bool mayFallBack,
                    GError **error)
{
    const uint64_t start = socl_now_ns();
    g_autoptr(GError) obstacle = nullptr;
    bool cached = false;
    socl_code *code = loadOrCompile(*ir, *variant, cached, mayFallBack ? &obstacle : error);
    if (obstacle)
        code = fallBack(*ir, *variant, *obstacle, cached, error);
    if (code)
        socl_log(SOCL_LOG_INFO, "kernel %s: %s (%s in %.1f ms)", socl_kernel_ir_info(ir)->name,
                 code->remark, cached ? "found" : "compiled",
                 static_cast<double>(socl_now_ns() - start) / 1e6);
    return code;
}

} // namespace

socl_code *socl_generate(const socl_kernel_ir *ir, const socl_variant *variant, GError **error)
{
    return generate(ir, variant, (variant->flags & SOCL_VARIANT_QUICK) == 0, error);
}

socl_code *socl_generate_exactly(const socl_kernel_ir *ir, const socl_variant *variant,
                                 GError **error)
{
    return generate(ir, variant, false, error);
}

void socl_code_free(socl_code *code)
{
    if (!code)
        return;
    g_bytes_unref(code->object);
    g_free(code->remark);
    g_free(code);
}
