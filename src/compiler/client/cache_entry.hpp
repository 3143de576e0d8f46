// The compiler's results in the disk cache. Every request that can be answered from there is, so
// with a warm cache the compiler never starts.
#pragma once

#include "compiler/protocol/archive.hpp"

#include <glib.h>

#include <memory>

namespace socl {

class CacheEntry {
public:
    // `fields` hold all that the result depends on.
    CacheEntry(const char *kind, llvm::ArrayRef<llvm::StringRef> fields);

    template <class Value> std::optional<Value> load(Storage &storage) const
    {
        const std::optional<std::string> bytes = loadBytes();
        return bytes ? decode<Value>(*bytes, storage) : std::nullopt;
    }

    template <class Value> void store(const Value &value) const { storeBytes(encode(value)); }

    // The stored result, or else that of `compute`, which takes a GError ** and returns an
    // optional. A failure with SOCL_ERROR_CODEGEN is stored too, for as long as the limits stay the
    // same.
    template <class Compute> auto loadOr(Compute compute, Storage &storage, GError **error)
    {
        auto result = load<typename decltype(compute(error))::value_type>(storage);
        wasFound = result.has_value();
        if (result || hasFailed(error))
            return result;
        GError *failure = nullptr;
        result = compute(&failure);
        if (result)
            store(*result);
        else
            recordFailure(failure, error);
        return result;
    }

    // Its name among the items of an embedded object.
    std::string itemName() const;

    bool wasFound = false; // by loadOr()

    // If not null, this gets a copy of each result that the thread loads or stores.
    static thread_local std::map<std::string, std::string> *collection;

private:
    using Key = std::unique_ptr<GChecksum, decltype(&g_checksum_free)>;

    std::optional<std::string> loadBytes() const;
    void storeBytes(llvm::StringRef bytes) const;
    Key failureKey() const;
    bool hasFailed(GError **error) const;
    void recordFailure(GError *failure, GError **error) const;

    Key key;
};

} // namespace socl
