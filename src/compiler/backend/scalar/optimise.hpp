// The pipelines of LLVM's own passes. They are short, since applications wait for them.
#pragma once

#include <memory>

namespace llvm {
class Function;
class TargetMachine;
} // namespace llvm

namespace socl {

class Optimiser {
public:
    explicit Optimiser(llvm::TargetMachine &machine);
    ~Optimiser();

    // For a work-item function: folds what the variant knows, and unrolls the loops that are
    // short or that the source asks for. Code that will be vectorised gains from more unrolling.
    void simplify(llvm::Function &item, bool hasVectors = false);
    // Splits operations on the language's vector types into scalar ones.
    void scalarise(llvm::Function &item);
    // Gives each loop one entry, and folds the parts of structures that are taken out again.
    void straighten(llvm::Function &item);
    // Folds the insertions that only put a vector together again.
    void combineVectors(llvm::Function &item);
    // Unrolls the loops that ask for it, with a remainder if need be.
    void unrollMarkedLoops(llvm::Function &item);
    // Repeats the body of each innermost loop, up to `budget` instructions.
    void unrollInnermostLoops(llvm::Function &body, unsigned budget);
    // For a body that stays scalar, whose own loops may yet walk along memory.
    void vectoriseInnerLoops(llvm::Function &body);
    // Clears up after a pass that leaves constants, copies and dead code.
    void tidy(llvm::Function &function);
    // Folds the tests and clamps that the ranges of its parameters decide.
    void foldRanges(llvm::Function &item);
    // For a fused kernel, whose members hand each other values through variables.
    void merge(llvm::Function &kernel);
    // Lets the counter of a loop around a barrier step plainly, so that its range can be known.
    void exposeCounters(llvm::Function &entry);
    // Loads only once what several work-items of a chain read.
    void shareLoads(llvm::Function &entry);
    // For the entry point, with everything inlined.
    void finish(llvm::Function &entry);
    // The same for a GPU, in two steps. Its pointers are all generic until the first.
    void inferAddressSpaces(llvm::Function &entry);
    void finishForThreads(llvm::Function &entry);

private:
    struct Managers;
    void run(llvm::Function &function, const char *pipeline);

    std::unique_ptr<Managers> managers;
};

} // namespace socl
