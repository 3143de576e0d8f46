// An entry is the members of Relations one after another, as this build lays them out. Only this
// build finds it, and the cache detects damage.
#include "analysis/derive/stored.hpp"

#include "compiler/kernel_ir.hpp"
#include "util/cache.h"
#include "util/settings.h"

#include <cstring>

namespace socl::analysis {
namespace {

// What the analysis could do depends on the compiler's limits too.
GChecksum *cacheKey(const socl_kernel_ir &ir)
{
    GChecksum *key = socl_cache_key_new("relations");
    const llvm::StringRef identity = kernelIdentity(ir);
    const socl_settings &settings = *socl_settings_get();
    const uint64_t limits[] = {settings.compile_memory, settings.compile_seconds};
    socl_cache_key_add(key, identity.data(), identity.size());
    socl_cache_key_add(key, limits, sizeof limits);
    return key;
}

// Copies values to or from an entry. The bindings stop compiling if a structure gains a member.
class Archive {
public:
    Archive() = default;
    explicit Archive(llvm::StringRef entry) : unread(entry) {}

    template <class... Values> void copy(Values &...values) { (copyOne(values), ...); }

    std::string written;
    bool truncated = false;

private:
    void copyOne(Relations &all)
    {
        auto &[nodes, tests, loops, accesses, fallbacks, modes, strideLoops, groupCells, failure] =
            all;
        copy(nodes, tests, loops, accesses, fallbacks, modes, strideLoops, groupCells, failure);
    }

    void copyOne(Relation &relation)
    {
        auto &[arg, mode, offset, size, domain, exact, place] = relation;
        copy(arg, mode, offset, size, domain, exact, place.file, place.line);
    }

    void copyOne(Fallback &fallback)
    {
        auto &[arg, mode, reason, place] = fallback;
        std::string text = unread ? "" : reason;
        copy(arg, mode, text, place.file, place.line);
        reason = g_intern_string(text.c_str());
    }

    template <class Value> void copyOne(Value &value)
    {
        if constexpr (std::is_trivially_copyable_v<Value>) {
            copyBytes(&value, sizeof value);
        } else { // a vector or a string
            size_t count = value.size();
            copy(count);
            truncated |= unread && count > unread->size();
            value.resize(truncated ? 0 : count);
            for (auto &element : value)
                copy(element);
        }
    }

    void copyBytes(void *bytes, size_t size)
    {
        if (!unread) {
            written.append(static_cast<const char *>(bytes), size);
        } else if (size > unread->size()) {
            truncated = true;
        } else {
            std::memcpy(bytes, unread->data(), size);
            unread = unread->drop_front(size);
        }
    }

    std::optional<llvm::StringRef> unread; // absent while writing
};

} // namespace

std::optional<Relations> loadRelations(const socl_kernel_ir &ir)
{
    g_autoptr(GChecksum) key = cacheKey(ir);
    g_autoptr(GBytes) entry = socl_cache_load(key);
    if (!entry)
        return std::nullopt;
    Archive archive(
        {static_cast<const char *>(g_bytes_get_data(entry, nullptr)), g_bytes_get_size(entry)});
    Relations relations;
    archive.copy(relations);
    return archive.truncated ? std::nullopt : std::optional(std::move(relations));
}

void storeRelations(const socl_kernel_ir &ir, Relations relations)
{
    Archive archive;
    archive.copy(relations);
    g_autoptr(GChecksum) key = cacheKey(ir);
    g_autoptr(GBytes) entry = g_bytes_new_static(archive.written.data(), archive.written.size());
    socl_cache_store(key, entry);
}

} // namespace socl::analysis
