// Clang: OpenCL C -> unoptimised, portable IR.
//
// The IR is for NVPTX, whatever the device: that ABI passes vectors as they are, keeps address
// spaces apart, and is the one of libclc's bitcode. Only the pointer width is the device's.
#pragma once

#include "compiler/compiler.h"
#include "compiler/frontend/dependencies.hpp"
#include "compiler/frontend/options.hpp"

#include <llvm/ADT/ArrayRef.h>

#include <memory>

namespace llvm {
class LLVMContext;
class Module;
} // namespace llvm

namespace socl {

// What the source is called, and the folder of the headers that come with it. Neither is on disk.
inline constexpr const char *programName = "program.cl";
inline constexpr const char *headerFolder = "/<headers>";

// Asks for the types of the one function called `name`: that of its result, and then those of its
// parameters, with typedefs resolved. They stay empty if there is no such function, or several.
struct Inquiry {
    const char *name;
    std::vector<std::string> &types;
};

struct Source {
    const socl_target &target;
    const char *text;
    const Options &options;
    llvm::ArrayRef<socl_header> headers;
    const Inquiry *inquiry = nullptr;
};

// Fills in `log`, and gives null if that has errors.
std::unique_ptr<llvm::Module> runClang(const Source &source, llvm::LLVMContext &context,
                                       GString *log, Dependencies &dependencies);

} // namespace socl
