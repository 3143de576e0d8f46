// Plain data as bytes, for the compiler's socket and for the disk cache. Values follow one another
// as this build lays them out. No other build ever reads them, except one of the same sources for
// another processor, which may get them in an embedded object.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Allocator.h>

#include <cstring>
#include <map>
#include <optional>
#include <string>
#include <vector>

// Lists the members of a structure that holds pointers or containers, in namespace socl. It stops
// compiling if the structure gains a member.
#define SOCL_ARCHIVE_MEMBERS(Type, ...)                                                            \
    inline void copyMembers(Archive &archive, Type &whole)                                         \
    {                                                                                              \
        auto &[__VA_ARGS__] = whole;                                                               \
        archive.copy(__VA_ARGS__);                                                                 \
    }

namespace socl {

// Holds what the pointers of decoded values point to.
using Storage = llvm::BumpPtrAllocator;

// Copies values to its bytes, which never changes them, or from its bytes.
class Archive {
public:
    Archive() = default;
    Archive(llvm::StringRef bytes, Storage &pointees) : unread(bytes), storage(&pointees) {}

    template <class... Values> void copy(Values &...values) { (copyOne(values), ...); }

    template <class Element, class Count> void copyArray(const Element *&elements, Count &count)
    {
        const size_t copied = copyCount(count);
        auto *place = const_cast<Element *>(elements);
        if (storage) {
            count = copied;
            elements = place = storage->Allocate<Element>(count);
            std::uninitialized_value_construct_n(place, count);
        }
        copyElements(place, count);
    }

    void copyBytes(void *bytes, size_t size)
    {
        if (!storage) {
            written.append(static_cast<const char *>(bytes), size);
        } else if (size > unread.size()) {
            truncated = true;
        } else if (size != 0) {
            std::memcpy(bytes, unread.data(), size);
            unread = unread.drop_front(size);
        }
    }

    std::string written;
    bool truncated = false;

private:
    template <class Value>
    using ListsMembers = decltype(copyMembers(std::declval<Archive &>(), std::declval<Value &>()));

    template <class Value> void copyOne(Value &value)
    {
        if constexpr (llvm::is_detected<ListsMembers, Value>::value) {
            copyMembers(*this, value);
        } else if constexpr (std::is_trivially_copyable_v<Value>) {
            static_assert(!std::is_pointer_v<Value>);
            copyBytes(&value, sizeof value);
        } else { // a vector or a string
            if (const size_t count = copyCount(value.size()); storage)
                value.resize(count);
            copyElements(value.data(), value.size());
        }
    }

    void copyOne(const char *&text) // or null
    {
        size_t size = text && !storage ? std::strlen(text) + 1 : 0;
        copyArray(text, size);
        if (storage && size == 0)
            text = nullptr;
    }

    void copyOne(llvm::StringRef &text)
    {
        const char *bytes = text.data();
        size_t size = text.size();
        copyArray(bytes, size);
        if (storage)
            text = {bytes, size};
    }

    template <class Element> void copyOne(llvm::ArrayRef<Element> &array)
    {
        const Element *elements = array.data();
        size_t count = array.size();
        copyArray(elements, count);
        if (storage)
            array = {elements, count};
    }

    template <class First, class Second> void copyOne(std::pair<First, Second> &pair)
    {
        copy(pair.first, pair.second);
    }

    template <class Key, class Value> void copyOne(std::map<Key, Value> &map)
    {
        std::vector<std::pair<Key, Value>> pairs(map.begin(), map.end());
        copy(pairs);
        if (storage)
            map.insert(pairs.begin(), pairs.end());
    }

    size_t copyCount(size_t count)
    {
        copy(count);
        truncated |= storage && count > unread.size();
        return truncated ? 0 : count;
    }

    template <class Element> void copyElements(Element *elements, size_t count)
    {
        if constexpr (std::is_arithmetic_v<Element>)
            copyBytes(elements, count * sizeof(Element));
        else
            for (size_t i = 0; i < count; i++)
                copy(elements[i]);
    }

    llvm::StringRef unread;
    Storage *storage = nullptr; // null while writing
};

template <class... Values> std::string encode(const Values &...values)
{
    Archive archive;
    archive.copy(const_cast<Values &>(values)...);
    return std::move(archive.written);
}

// Nothing if there are too few bytes.
template <class Value> std::optional<Value> decode(llvm::StringRef bytes, Storage &storage)
{
    Archive archive(bytes, storage);
    Value value{};
    archive.copy(value);
    return archive.truncated ? std::nullopt : std::optional(std::move(value));
}

} // namespace socl
