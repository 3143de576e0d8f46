// socl_generate(): the pipeline, behind the disk cache, which keeps its failures too.
#include "compiler/backend/pipeline.hpp"
#include "compiler/guard/guard.hpp"
#include "compiler/kernel_ir.hpp"
#include "compiler/target.hpp"
#include "util/cache.h"
#include "util/clock.h"
#include "util/error.h"
#include "util/log.h"
#include "util/settings.h"

#include <cstdio>
#include <cstring>

namespace {

// Scratch sizes, whole_groups, lanes, remark, object.
constexpr const char *entryFormat = "(ttbus@ay)";
constexpr const char *entryType = "(ttbusay)";

GChecksum *cacheKey(const char *kind, const socl_kernel_ir &ir, const socl_variant &variant)
{
    GChecksum *key = socl_cache_key_new(kind);
    const std::string target = socl::describeTarget(socl::kernelTarget(ir));
    for (const llvm::StringRef field : {socl::kernelIdentity(ir), llvm::StringRef(target)})
        socl_cache_key_add(key, field.data(), field.size());
    socl_cache_key_add(key, &variant, sizeof variant);
    return key;
}

bool load(const GChecksum *key, socl_code &code)
{
    g_autoptr(GBytes) bytes = socl_cache_load(key);
    if (!bytes)
        return false;
    g_autoptr(GVariant) entry =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(entryType), bytes, FALSE));
    g_autoptr(GVariant) object = nullptr;
    g_variant_get(entry, entryFormat, &code.scratch_bytes, &code.scratch_bytes_per_item,
                  &code.whole_groups, &code.lanes, &code.remark, &object);
    // A copy, since an ELF file must be aligned.
    code.object = g_bytes_new(g_variant_get_data(object), g_variant_get_size(object));
    return true;
}

void store(const GChecksum *key, const socl_code &code)
{
    g_autoptr(GVariant) entry = g_variant_ref_sink(g_variant_new(
        entryFormat, code.scratch_bytes, code.scratch_bytes_per_item, code.whole_groups, code.lanes,
        code.remark, g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, code.object, TRUE)));
    g_autoptr(GBytes) bytes = g_variant_get_data_as_bytes(entry);
    socl_cache_store(key, bytes);
}

// A failure says nothing about other limits.
GChecksum *failureKey(const socl_kernel_ir &ir, const socl_variant &variant)
{
    GChecksum *key = cacheKey("failure", ir, variant);
    const socl_settings &settings = *socl_settings_get();
    const uint64_t limits[] = {settings.compile_seconds, settings.compile_memory};
    socl_cache_key_add(key, limits, sizeof limits);
    return key;
}

// Fails at once if an earlier attempt has, unless that was for want of the host's resources.
bool compile(const socl_kernel_ir &ir, const socl_variant &variant, socl_code &code, GError **error)
{
    g_autoptr(GChecksum) key = failureKey(ir, variant);
    g_autoptr(GBytes) known = socl_cache_load(key);
    if (known) {
        size_t size = 0;
        const auto *reason = static_cast<const char *>(g_bytes_get_data(known, &size));
        g_set_error(error, SOCL_ERROR, SOCL_ERROR_CODEGEN, "%.*s (remembered in the cache)",
                    static_cast<int>(size), reason);
        return false;
    }

    GError *failure = nullptr;
    bool hostRanShort = false;
    auto work = [&] { return socl::compileKernel(ir, variant, code, &failure); };
    if (socl::runGuarded(work, &failure, &hostRanShort))
        return true;
    if (!hostRanShort) {
        g_autoptr(GBytes) reason = g_bytes_new(failure->message, std::strlen(failure->message));
        socl_cache_store(key, reason);
    }
    g_propagate_error(error, failure);
    return false;
}

socl_code *loadOrCompile(const socl_kernel_ir &ir, const socl_variant &variant, bool &cached,
                         GError **error)
{
    g_autoptr(GChecksum) key = cacheKey("object", ir, variant);
    g_autoptr(socl_code) code = g_new0(socl_code, 1);
    cached = load(key, *code);
    if (!cached) {
        if (!compile(ir, variant, *code, error))
            return nullptr;
        store(key, *code);
    }
    return static_cast<socl_code *>(g_steal_pointer(&code));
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

} // namespace

socl_code *socl_generate(const socl_kernel_ir *ir, const socl_variant *variant, GError **error)
{
    const uint64_t start = socl_now_ns();
    const bool isQuick = (variant->flags & SOCL_VARIANT_QUICK) != 0;
    g_autoptr(GError) obstacle = nullptr;
    bool cached = false;
    socl_code *code = loadOrCompile(*ir, *variant, cached, isQuick ? error : &obstacle);
    if (obstacle)
        code = fallBack(*ir, *variant, *obstacle, cached, error);
    if (code)
        socl_log(SOCL_LOG_INFO, "kernel %s: %s (%s in %.1f ms)", socl_kernel_ir_info(ir)->name,
                 code->remark, cached ? "found" : "compiled",
                 static_cast<double>(socl_now_ns() - start) / 1e6);
    return code;
}

void socl_code_free(socl_code *code)
{
    if (!code)
        return;
    g_bytes_unref(code->object);
    g_free(code->remark);
    g_free(code);
}
