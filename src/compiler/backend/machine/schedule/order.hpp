// List scheduling for a core that issues in order. Knows nothing of LLVM's instructions.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/SmallVector.h>
#include <streamocl/core.h>

#include <vector>

namespace socl {

// There is one of each divider, which takes one instruction at a time. The others are pipelined.
enum class Unit : uint8_t { Arithmetic, Multiply, Float, LoadStore, Divide, FloatDivide, Count };

// One instruction of a straight run of code. Tasks and values are numbered from 0, and a task's
// successors come after it.
struct Task {
    struct Edge {
        unsigned task;
        unsigned delay; // cycles
    };
    Unit unit = Unit::Arithmetic;
    unsigned latency = 1;
    llvm::SmallVector<Edge, 4> successors;
    llvm::SmallVector<unsigned, 3> reads; // values, each once
    unsigned writes = 0;                  // how many values it brings to life
};

struct Run {
    std::vector<Task> tasks;
    std::vector<unsigned> readers; // of each value; one more if it outlives the run
    int freeRegisters = 0;         // at the start; negative if some are spilled already
};

// The tasks, in the order in which `core` runs them soonest. At no point does that take more
// registers than there are, unless the given order does too.
std::vector<unsigned> orderTasks(const Run &run, const streamocl_core &core);

} // namespace socl
