// The loop along one row, which chooses between the bodies of a region.
#pragma once

#include "compiler/backend/loops/nest.hpp"

#include <llvm/IR/IRBuilder.h>

namespace socl {

// Positions are counted in work-items from the row's start.
struct Row {
    llvm::SmallVector<llvm::Value *, 48> parameters; // for its first work-item
    llvm::Value *length = nullptr;
    std::array<llvm::Value *, Idle> bounds{}; // within the row
};

struct Stretch {
    llvm::Value *begin = nullptr;
    llvm::Value *end = nullptr;
};

// Each method emits code where the builder stands, and adds the calls to `calls`.
class RowLoop {
public:
    RowLoop(const RowCode &code, const Compilation &compilation, llvm::IRBuilder<> &builder,
            llvm::SmallVectorImpl<llvm::CallInst *> &calls);

    Row locate(llvm::ArrayRef<llvm::Value *> parameters, llvm::Value *length);
    // Leaves out what runSideBySide() has done.
    void run(const Row &row, Stretch done = {});
    // Runs the common part of two rows' interiors in one loop, if `wanted` and if they are alike.
    Stretch runSideBySide(const Row &upper, const Row &lower, llvm::Value *wanted);
    // Runs the rows whole with the jammed body, or goes to `otherwise` unless that is `wanted` and
    // they are whole vectors of their interiors.
    void runJammed(llvm::ArrayRef<Row> rows, llvm::Value *wanted, llvm::BasicBlock *otherwise);

private:
    llvm::Value *number(uint64_t value) const { return llvm::ConstantInt::get(size, value); }
    llvm::BasicBlock *newBlock() const;
    llvm::Value *call(llvm::Function *function, const Row &row, llvm::Value *offset,
                      llvm::Value *end);
    llvm::Value *misalignment(const Row &row, llvm::Value *position);
    llvm::Value *fits(llvm::Value *position, llvm::Value *end);
    llvm::Value *runVectors(const Body &body, llvm::ArrayRef<const Row *> rows, llvm::Value *start,
                            llvm::Value *lastStart);
    llvm::Value *runOverlapping(llvm::ArrayRef<const Row *> rows, llvm::Value *position,
                                llvm::Value *end);
    llvm::Value *runInterior(const Row &row, llvm::Value *position, llvm::BasicBlock *otherwise);
    llvm::Value *runGeneral(const Row &row, llvm::Value *position);

    const RowCode &code;
    const Compilation &compilation;
    llvm::IRBuilder<> &builder;
    llvm::SmallVectorImpl<llvm::CallInst *> &calls;
    llvm::Type *size;
};

} // namespace socl
