// What the files that expand builtins share.
#pragma once

#include "compiler/builtins/builtins.hpp"
#include "compiler/builtins/library.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

namespace socl {

// What a mangled name tells and LLVM's types do not. For a pointer, this is about what it points
// to. No builtin needs to know it of any parameter but the first.
struct Signature {
    llvm::StringRef name;
    bool isSigned = false;
    unsigned elementBits = 0;
    unsigned elements = 1;
    llvm::StringRef opaqueType; // "ocl_image2d_ro"
};

// One call to a builtin, and a builder placed before it with the call's fast-math flags.
class Call : public llvm::IRBuilder<>, public Signature {
public:
    Call(llvm::CallInst &call, const Signature &signature, Library &builtins);

    llvm::Value *operand(unsigned index) const { return site.getArgOperand(index); }
    // The operand, repeated for each element of the result if it is a scalar.
    llvm::Value *spread(unsigned index);
    llvm::Value *spreadLike(llvm::Value *value, llvm::Type *shape);
    // A scalar is its own only element.
    llvm::Value *element(llvm::Value *value, unsigned index);
    llvm::Value *withElement(llvm::Value *aggregate, unsigned index, llvm::Value *value);

    llvm::Value *magnitude(llvm::Value *x)
    {
        return CreateUnaryIntrinsic(llvm::Intrinsic::fabs, x);
    }
    llvm::Value *multiplyAdd(llvm::Value *a, llvm::Value *b, llvm::Value *c);
    // Of reals, these give `bound` if either is a NaN: one instruction on most processors.
    llvm::Value *atLeast(llvm::Value *x, llvm::Value *bound);
    llvm::Value *atMost(llvm::Value *x, llvm::Value *bound);
    llvm::Value *bitsOf(llvm::Value *x);

    llvm::CallInst &site;
    llvm::Module &ir;
    llvm::Type *const type; // of the result
    Library &library;
};

inline unsigned elementCount(const llvm::Type *type)
{
    const auto *vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
    return vector ? vector->getNumElements() : 1;
}

// Constants of the type of `like`.
inline llvm::Constant *real(const llvm::Value *like, double value)
{
    return llvm::ConstantFP::get(like->getType(), value);
}

inline llvm::Constant *integer(const llvm::Value *like, int64_t value)
{
    return llvm::ConstantInt::getSigned(like->getType(), value);
}

// Emits the builtin, and gives its result. That of a void builtin is ignored.
using Expander = llvm::Value *(*)(Call &call);

struct Builtin {
    llvm::StringLiteral name;
    Expander expand;
};

inline Expander findIn(llvm::ArrayRef<Builtin> table, llvm::StringRef name)
{
    const Builtin *found = llvm::find_if(table, [&](const Builtin &b) { return b.name == name; });
    return found == table.end() ? nullptr : found->expand;
}

// One for each file. Null if the builtin is not in that family.
Expander findAddressSpace(llvm::StringRef name);
Expander findAtomic(llvm::StringRef name);
Expander findBits(llvm::StringRef name);
Expander findConversion(llvm::StringRef name);
Expander findGeometric(llvm::StringRef name);
Expander findImage(llvm::StringRef name);
Expander findInteger(llvm::StringRef name);
Expander findMaths(llvm::StringRef name);
Expander findRelational(llvm::StringRef name);
Expander findSubGroup(llvm::StringRef name);
Expander findVector(llvm::StringRef name);
Expander findWorkGroup(llvm::StringRef name);

// approximate.cpp. If this is not null, it takes the place of the family's.
Expander findApproximation(const Call &call);

// Converts between floating-point types, rounding as the end of the call's name says.
llvm::Value *convertReal(Call &call, llvm::Value *x, llvm::Type *to);

// bits.cpp
llvm::Value *dotOfBytes(Call &call);

// work_group.cpp. `extent` is the primitive that gives a group's size in each dimension.
llvm::Type *sizeType(Call &call);
llvm::Value *groupSize(Call &call, llvm::StringRef extent);
llvm::Value *linearise(Call &call, llvm::StringRef extent,
                       llvm::function_ref<llvm::Value *(unsigned)> id);
llvm::Value *localLinearId(Call &call);
llvm::Value *callBarrier(Call &call);

} // namespace socl
