#include "compiler/client/cache_entry.hpp"

#include "text/embedded.h"
#include "util/cache.h"
#include "util/error.h"
#include "util/settings.h"

namespace socl {
namespace {

std::optional<std::string> loadUnder(const GChecksum *key)
{
    g_autoptr(GBytes) entry = socl_cache_load(key);
    if (!entry)
        return std::nullopt;
    return llvm::StringRef(static_cast<const char *>(g_bytes_get_data(entry, nullptr)),
                           g_bytes_get_size(entry))
        .str();
}

void storeUnder(const GChecksum *key, llvm::StringRef bytes)
{
    g_autoptr(GBytes) entry = g_bytes_new_static(bytes.data(), bytes.size());
    socl_cache_store(key, entry);
}

} // namespace

thread_local std::map<std::string, std::string> *CacheEntry::collection;

CacheEntry::CacheEntry(const char *kind, llvm::ArrayRef<llvm::StringRef> fields)
    : key(socl_cache_key_new(kind), g_checksum_free)
{
    for (const llvm::StringRef field : fields)
        socl_cache_key_add(key.get(), field.data(), field.size());
}

std::string CacheEntry::itemName() const
{
    g_autofree char *text = socl_cache_key_text(key.get());
    return std::string(SOCL_ITEM_ENTRY) + text;
}

std::optional<std::string> CacheEntry::loadBytes() const
{
    std::optional<std::string> bytes = loadUnder(key.get());
    if (bytes && collection)
        (*collection)[itemName()] = *bytes;
    return bytes;
}

void CacheEntry::storeBytes(llvm::StringRef bytes) const
{
    if (collection)
        (*collection)[itemName()] = bytes;
    storeUnder(key.get(), bytes);
}

CacheEntry::Key CacheEntry::failureKey() const
{
    Key longer(g_checksum_copy(key.get()), g_checksum_free);
    const socl_settings &settings = *socl_settings_get();
    const uint64_t limits[] = {settings.compile_seconds, settings.compile_memory};
    socl_cache_key_add(longer.get(), limits, sizeof limits);
    return longer;
}

bool CacheEntry::hasFailed(GError **error) const
{
    const std::optional<std::string> reason = loadUnder(failureKey().get());
    if (reason)
        g_set_error(error, SOCL_ERROR, SOCL_ERROR_CODEGEN, "%s (remembered in the cache)",
                    reason->c_str());
    return reason.has_value();
}

void CacheEntry::recordFailure(GError *failure, GError **error) const
{
    if (failure->code == SOCL_ERROR_CODEGEN)
        storeUnder(failureKey().get(), failure->message);
    g_propagate_error(error, failure);
}

} // namespace socl
