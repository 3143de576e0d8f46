// What a generic pointer points to.
#include "compiler/builtins/call.hpp"
#include "compiler/kernel_ir.hpp"

using namespace llvm;

namespace socl {
namespace {

Value *pointsTo(Call &c, AddressSpace space)
{
    Value *generic = c.CreateAddrSpaceCast(c.operand(0), c.getPtrTy());
    Function *query = declarePure(c.ir, primitive::spaceOf, c.getInt32Ty(), generic->getType());
    return c.CreateICmpEQ(c.CreateCall(query, generic), c.getInt32(space));
}

template <AddressSpace space> Value *castTo(Call &c)
{
    Value *fits = pointsTo(c, space);
    return c.CreateSelect(fits, c.CreateAddrSpaceCast(c.operand(0), c.type),
                          Constant::getNullValue(c.type));
}

Value *fenceFor(Call &c)
{
    constexpr int localFence = 1;
    constexpr int globalFence = 2;
    return c.CreateSelect(pointsTo(c, LocalSpace), c.getInt32(localFence), c.getInt32(globalFence));
}

// Clang has names of its own for the first three.
constexpr Builtin builtins[] = {
    {"__to_global", castTo<GlobalSpace>},
    {"__to_local", castTo<LocalSpace>},
    {"__to_private", castTo<PrivateSpace>},
    {"get_fence", fenceFor},
};

} // namespace

Expander findAddressSpace(StringRef name)
{
    return findIn(builtins, name);
}

} // namespace socl
