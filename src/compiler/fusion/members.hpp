// Writes the code of a recipe's members, for one fused work-item.
#pragma once

#include "compiler/fusion/cells.hpp"
#include "compiler/fusion/parameters.hpp"

namespace socl {

// A member that is a launch.
struct MemberCode {
    const socl_kernel_info *info = nullptr;
    llvm::Function *item = nullptr;      // as in backend/item.hpp; null for a consumer
    llvm::Function *signature = nullptr; // the canonical kernel, or a declaration like it
};

// A call of one of the primitives that take a dimension.
llvm::Value *askRange(llvm::IRBuilder<> &builder, llvm::StringRef primitive, unsigned dimension);

// One copy of all members but a consumer.
class Members {
public:
    Members(const socl_recipe &recipe, llvm::ArrayRef<MemberCode> code, Parameters &parameters,
            llvm::Instruction &end, llvm::ArrayRef<llvm::Value *> ids);

    // What a member passes for one of its buffers, where it accesses `bytes` at `offset` in a cell.
    llvm::Value *pointer(llvm::IRBuilder<> &builder, unsigned buffer, unsigned offset,
                         unsigned bytes);

    // Inlines the members and promotes the cells. False if one cannot be.
    bool finish(bool assumesStores);

private:
    struct Marker {
        llvm::Instruction *pointer;
        unsigned buffer, offset, bytes;
    };
    using Ids = std::array<llvm::Value *, 3>;

    llvm::Value *cellAddress(llvm::IRBuilder<> &builder, unsigned buffer);
    llvm::Value *rangeField(llvm::IRBuilder<> &builder, unsigned member, size_t field, unsigned d);
    llvm::Value *argument(llvm::IRBuilder<> &builder, unsigned member, unsigned copy, unsigned arg);
    llvm::Value *query(llvm::IRBuilder<> &builder, unsigned member, const Ids &ids, unsigned which);
    void emitLaunch(llvm::IRBuilder<> &builder, unsigned member, unsigned copy, const Ids &ids);
    void emitTransfer(llvm::IRBuilder<> &builder, unsigned member, unsigned copy, llvm::Value *id);
    void emit(unsigned member, unsigned copy);

    const socl_recipe &recipe;
    llvm::ArrayRef<MemberCode> code;
    Parameters &parameters;
    llvm::Instruction *begin;
    llvm::Instruction &end;
    Ids position;
    llvm::Value *linearId;
    llvm::SmallVector<llvm::CallInst *> calls;
    llvm::SmallVector<Marker> markers;
};

} // namespace socl
