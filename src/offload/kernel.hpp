// Prints nests as OpenCL C.
#pragma once

#include "offload/nest.hpp"

namespace socl::offload {

struct Kernel {
    std::string name;
    std::string text;                      // with the functions that it calls
    std::vector<const Variable *> scalars; // its arguments, after the arrays'
    bool usesDouble = false;
};

// Refuses what OpenCL C cannot express, or would compute otherwise.
void checkPrintable(const File &file, const Node &loop, Refusal &refusal);

// The first `depth` loops become work-items. The arguments are each array's buffer and offset; each
// array's extents; the scalars; and the counts of the loops that share dimension 2.
Kernel printKernel(const File &file, const Nest &nest, size_t depth, const std::string &name);

// What comes before the kernels.
std::string printKernelsHeading(bool usesDouble);

// Whether the node is a call that touches no memory, except perhaps errno.
bool isMathsCall(const Node &node);

// In C and in OpenCL C alike.
std::string printConstant(const Node &constant);

} // namespace socl::offload
