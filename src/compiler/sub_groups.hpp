// The primitives by which the work-items of a sub-group work together. Each concerns those that run
// it at the same time, which are *active*. Values are scalars.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <optional>

namespace socl {

enum class SubGroupOperation : uint8_t {
    Barrier,       // void ()
    Ballot,        // i64 (i1): a bit for each active work-item where that is true
    Shuffle,       // T (T, i32): the value of the work-item with that id, modulo the size
    Reduce,        // T (T, Combiner, identity, i32 cluster): over so many aligned neighbours
    InclusiveScan, // T (T, Combiner, identity)
    ExclusiveScan, // likewise
};

// Those with a sign also apply to floating-point types.
enum class Combiner : uint8_t { Add, Mul, Min, Max, UnsignedMin, UnsignedMax, And, Or, Xor };

llvm::CallInst *callSubGroup(llvm::IRBuilderBase &builder, unsigned size,
                             SubGroupOperation operation, llvm::Type *result,
                             llvm::ArrayRef<llvm::Value *> operands);

// Nothing unless `value` is a call of such a primitive.
std::optional<SubGroupOperation> subGroupOperationOf(const llvm::Value &value);

// The size for which the module's primitives were made, or 0 if it calls none.
unsigned subGroupSizeOf(const llvm::Module &ir);

llvm::Constant *identityOf(Combiner combiner, llvm::Type *type);
llvm::Value *combine(llvm::IRBuilderBase &builder, Combiner combiner, llvm::Value *a,
                     llvm::Value *b);

// Replaces the primitives in a function whose sub-groups have one work-item.
void dissolveSubGroups(llvm::Function &function);

} // namespace socl
