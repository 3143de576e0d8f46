// Builds the function behind RowCode::bounds, from comparisons that are linear along the row.
#pragma once

#include "compiler/backend/loops/nest.hpp"

#include <llvm/IR/IRBuilder.h>

#include <optional>

namespace socl {

// start + stride * t, with wrap-around, at the row's work-item t. `start` is in the bounds
// function.
struct Linear {
    llvm::Value *start = nullptr;
    int64_t stride = 0;
};

// moving `predicate` fixed, where `moving` may be extended to the width of `fixed`.
struct Comparison {
    llvm::CmpInst::Predicate predicate;
    Linear moving;
    llvm::Value *fixed;
    bool movingIsSigned;
    bool swapped; // `moving` was the right operand
};

class RowBounds {
public:
    RowBounds(llvm::Function &region, unsigned axis);

    // `start` is null if the value is not linear, or cannot be computed ahead of the row.
    Linear linear(llvm::Value *value);
    // Tries again what was not linear, since the region has changed.
    void forgetFailures();
    std::optional<Comparison> compare(llvm::CmpInst::Predicate predicate, llvm::Value *left,
                                      llvm::Value *right);

    // Narrows the range that starts with `begin`: the interior to where the comparison is sure to
    // hold, or the live range to where it may.
    void restrict(Bound begin, const Comparison &comparison);
    // For `!=`, as LLVM writes `x > 0`: takes the first work-item from the live range if it fails.
    void skipFirstIfEqual(const Comparison &comparison);
    // Empties both ranges unless `test` has this outcome. False if it is not fixed for the row.
    bool require(llvm::Value *test, bool outcome);
    // Likewise, but it empties only the interior.
    bool expect(llvm::Value *test, bool outcome);
    // Sets AlignedAt, if the store is contiguous.
    bool alignTo(llvm::StoreInst &store, unsigned lanes);

    // Whether anything so far depends on the group's state.
    bool readsState() const { return !param(*bounds, PreviousState)->use_empty(); }
    // Null if there is nothing to tell.
    llvm::Function *finish();

private:
    bool isFixedMemory(const llvm::Value *pointer) const;
    Linear evaluate(llvm::Instruction &instruction);
    llvm::Value *fails(llvm::Value *test, bool outcome);
    Linear approximate(llvm::Value *value);
    llvm::Value *number(int64_t value) { return builder.getInt64(value); }
    llvm::Value *least(llvm::Value *a, llvm::Value *b);
    llvm::Value *most(llvm::Value *a, llvm::Value *b);
    llvm::Value *extend(llvm::Value *value, bool isSigned);
    llvm::Value *divideDown(llvm::Value *dividend, int64_t divisor);

    llvm::Function &region;
    llvm::Function *bounds;
    llvm::IRBuilder<> builder;
    llvm::DenseMap<llvm::Value *, Linear> known;
    std::array<llvm::Value *, BoundCount> results{};
    bool informative = false;
};

} // namespace socl
