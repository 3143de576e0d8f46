// Scalar promotion: keeps one fused work-item's cell of a buffer in variables.
#pragma once

#include "compiler/backend/vectoriser/address.hpp"
#include "compiler/fusion.h"

#include <llvm/IR/IRBuilder.h>

namespace socl {

// The loads and stores through `pointer`, or nothing if it has any other use, or if one of them is
// not plain or may go through another pointer.
std::optional<llvm::SmallVector<llvm::Instruction *>> findPlainAccesses(llvm::Value &pointer);

// Accesses at constant distances from each other, and the bytes from the first to the end of the
// last.
struct Run {
    Address address; // of the first
    int64_t bytes;
};

std::optional<Run> findRun(llvm::ArrayRef<llvm::Instruction *> accesses,
                           const llvm::Value &pointer);

// The parts in order, as one value of `type`, and part `index` of `whole`.
llvm::Value *joinParts(llvm::IRBuilder<> &builder, llvm::ArrayRef<llvm::Value *> parts,
                       llvm::Type *type);
llvm::Value *takePart(llvm::IRBuilder<> &builder, llvm::Value *whole, unsigned index,
                      llvm::Type *type);

// A type of so many bytes, made of the elements of `model` if they fit.
llvm::Type *typeOfSize(uint64_t bytes, llvm::Type *model);

class Cell {
public:
    explicit Cell(const socl_recipe_buffer &buffer) : buffer(buffer) {}

    // Takes over the accesses through `pointer`, which are known to stay within the `bytes` at
    // `offset` in the cell. If some are narrower, the launch is known to touch the first and the
    // last of those. False if it cannot tell where each lies.
    bool add(llvm::Value &pointer, unsigned offset, unsigned bytes);

    // Replaces them. They all come between `begin` and `end`. `address` is the cell's, if it is in
    // memory. If it `assumesStores`, paths on which a load finds nothing stored are unreachable.
    void promote(llvm::Instruction &begin, llvm::Instruction &end, llvm::Value *address,
                 bool assumesStores);

private:
    struct Access {
        llvm::Instruction *instruction;
        unsigned offset;
        unsigned bytes;
    };
    struct Part {
        llvm::AllocaInst *value;
        llvm::AllocaInst *isStored;
    };

    void createParts(llvm::Instruction &begin);
    llvm::Value *place(llvm::IRBuilder<> &builder, unsigned offset) const;
    void replaceStore(const Access &access);
    void replaceLoad(const Access &access, bool assumesStores);
    void writeBack(llvm::Instruction &end);

    const socl_recipe_buffer &buffer;
    llvm::SmallVector<Access> accesses;
    llvm::SmallVector<Part> parts; // no access begins or ends inside one
    llvm::Type *partType = nullptr;
    unsigned partBytes = 0;
    llvm::Value *address = nullptr;
    llvm::Align alignment{STREAMOCL_ALIGNMENT}; // of the cell, as far as all accesses promise
};

} // namespace socl
