// The function that Polly is shown: the kernel's control flow and accesses, with every comparison
// and subscript in affine form.
//
//     if (x < w && mask[x])              if (x < w) { load A[x]; if (d0 > 0)
//         for (k = 0; k < n; k++)            for (k = 0; k < n; k++)
//             out[k * w + x] = 0;                { store A[4*k]; store A[4*x]; } }
//
// An access is a load or a store for each of its dimensions. A condition that has no affine form
// tests a parameter of its own, a *choice*, so that the guards and loops behind it stay exact. A
// loop whose end depends on a choice is *cut* to its first iteration, which shows some of the
// stores that must happen, but not all of the accesses that may.
#pragma once

#include "analysis/derive/accesses.hpp"
#include "analysis/derive/delinearise.hpp"
#include "analysis/derive/translator.hpp"

#include <llvm/IR/Module.h>

namespace socl::analysis {

struct AffineKernel {
    // What an argument of `function` stands for.
    struct Symbol {
        enum class Kind : uint8_t { Parameter, ChoiceByData, OtherChoice };

        Kind kind;
        NodeId node;
        const llvm::Loop *loop; // of the source, in which a choice is made
    };
    struct Block {
        llvm::BasicBlock *block;
        const llvm::Loop *loop;                // of the source, innermost
        llvm::SmallVector<NodeId, 3> counters; // of the counted loops around it, outermost first
        bool isCut;
        bool isHeader;
        NodeId context; // of its branch
    };
    struct Access {
        size_t source; // an index into the accesses that were given
        size_t block;
        // The stride and the instruction of each dimension; none if the offset is not affine.
        llvm::SmallVector<std::pair<NodeId, llvm::Instruction *>, 3> dimensions;
        NodeId context;
    };

    std::unique_ptr<llvm::Module> module;
    llvm::Function *function;
    std::vector<Symbol> symbols;
    std::vector<Block> blocks;
    std::vector<Access> accesses;
};

// Nothing if the result would be too large for Polly, or would have no access. Each of `accesses`
// has one argument and a size.
std::optional<AffineKernel> buildAffineKernel(PreparedKernel &kernel, Translator &translator,
                                              llvm::ArrayRef<MemoryAccess> accesses);

} // namespace socl::analysis
