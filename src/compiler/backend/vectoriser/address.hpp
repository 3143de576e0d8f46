// An address as a variable part and a constant, which shows when two accesses are neighbours.
#pragma once

#include <llvm/ADT/SmallVector.h>

#include <tuple>

namespace llvm {
class DataLayout;
class Value;
} // namespace llvm

namespace socl {

struct Address {
    const llvm::Value *base = nullptr;
    // Each index, with the opcode that extends it (or 0) and its scale.
    llvm::SmallVector<std::tuple<const llvm::Value *, unsigned, int64_t>, 2> terms;
    int64_t offset = 0;

    // Whether the two lie `offset - other.offset` bytes apart, if both are accessed.
    bool isNear(const Address &other) const { return base == other.base && terms == other.terms; }
};

// `narrowBuffers` rules out that a 32-bit subscript wraps between two accesses.
Address splitAddress(llvm::Value *pointer, const llvm::DataLayout &layout, bool narrowBuffers);

// Whether it is a part of an address, such as `a + shift` of `a[key + shift]`. That may lie further
// from the buffer than the 32 bits that a gather counts, so the vectoriser must see how it is made.
bool mayLeaveBuffer(const llvm::Value &value);

} // namespace socl
