// What a host may ask of the compiler process. Inputs and results are plain data.
#pragma once

#include "compiler/backend.h"
#include "compiler/backend/analyses/survey.hpp"
#include "compiler/frontend/dependencies.hpp"
#include "compiler/frontend/options.hpp"
#include "compiler/fusion.h"
#include "compiler/kernel_ir.hpp"
#include "compiler/protocol/archive.hpp"

namespace socl {

template <class Result, class... Inputs> struct Service {
    const char *name;
};

// Clang's unoptimised IR, and the signatures of its kernels.
struct Program {
    std::string bitcode;
    std::vector<socl_kernel_info> kernels;
};

// A socl_code that owns its parts.
struct Code {
    std::string object;
    std::string remark;
    uint64_t scratchBytes;
    uint64_t scratchBytesPerItem;
    bool wholeGroups;
    uint32_t lanes;
    socl_doubt doubt;
    std::map<std::string, std::string> sources; // under -g: the text of each file that it names
};

// Stands in the object for the folder of those files, which only the host knows.
inline std::string blankSourceFolder()
{
    constexpr size_t room = 1024;
    return "/<sources>" + std::string(room, '/');
}

// The settings print_after and verify_each.
struct Inspection {
    std::vector<std::string> printAfter;
    bool verifyEach;
};

// A canonical kernel that stands for several, and where each of its arguments comes from.
struct FusedKernel {
    CanonicalKernel canonical;
    socl_kernel_info info;
    std::vector<socl_argument_source> sources;
    std::vector<socl_row_step> rowSteps;
};

struct CompiledOperation {
    std::string object; // for the device
    std::string offer;  // OpenCL C, for programs
};

// What an executable is to hold, by the names of text/embedded.h.
using Items = std::map<std::string, std::string>;

// The first two fail with SOCL_ERROR_COMPILE if the log says why.
inline constexpr Service<std::pair<Program, Dependencies>, socl_target, socl_module_kind,
                         const char *, Options, llvm::ArrayRef<socl_header>>
    compileService{"compile"};
inline constexpr Service<Program, socl_target, socl_module_kind, std::vector<llvm::StringRef>>
    linkService{"link"};
// The signatures in the bitcode of a program binary.
inline constexpr Service<std::vector<socl_kernel_info>, socl_target, llvm::StringRef>
    describeService{"describe"};
// Bitcode with only these kernels.
inline constexpr Service<std::string, llvm::StringRef, llvm::ArrayRef<socl_kernel_info>>
    extractService{"extract"};
// Takes a form. The result's signature has the implicit arguments too.
inline constexpr Service<std::pair<CanonicalKernel, socl_kernel_info>, socl_target, llvm::StringRef,
                         socl_kernel_info, uint32_t>
    canonicaliseService{"canonicalise"};
// Takes the kernel of each member that is a launch, in order.
inline constexpr Service<FusedKernel, socl_target, socl_recipe, std::vector<socl_kernel_ir>>
    fuseService{"fuse"};
inline constexpr Service<Survey, socl_kernel_ir> surveyService{"survey"};
inline constexpr Service<Code, socl_kernel_ir, socl_variant, Inspection> generateService{
    "generate"};
inline constexpr Service<CompiledOperation, socl_target, streamocl_operation> operationService{
    "operation"};
// Takes the host, socl_source_id, items, and the object code in them that calls the host's
// libraries. Gives an object file for the host's linker, and the symbols that it leaves to that.
inline constexpr Service<std::pair<std::string, std::vector<std::string>>, socl_target,
                         const char *, Items, std::vector<std::string>>
    embedService{"embed"};

SOCL_ARCHIVE_MEMBERS(CanonicalKernel, bitcode, traits, printfTable, optimise)
SOCL_ARCHIVE_MEMBERS(Code, object, remark, scratchBytes, scratchBytesPerItem, wholeGroups, lanes,
                     doubt, sources)
SOCL_ARCHIVE_MEMBERS(CompiledOperation, object, offer)
SOCL_ARCHIVE_MEMBERS(Dependencies, files, readsClock)
SOCL_ARCHIVE_MEMBERS(FusedKernel, canonical, info, sources, rowSteps)
SOCL_ARCHIVE_MEMBERS(Inspection, printAfter, verifyEach)
SOCL_ARCHIVE_MEMBERS(Options, language, clangArguments, recorded, createLibrary)
SOCL_ARCHIVE_MEMBERS(PrintfTable, sites, strings)
SOCL_ARCHIVE_MEMBERS(Program, bitcode, kernels)
SOCL_ARCHIVE_MEMBERS(Survey, hasLoops, storesRepeatedly, instructions, size, operations,
                     narrowestAccess, varying, scattered, storesAlong, transposes, influences,
                     counts, debuggable)
SOCL_ARCHIVE_MEMBERS(socl_arg_info, kind, offset, size, name, type, access, qualifiers, imageType,
                     role, source)
SOCL_ARCHIVE_MEMBERS(socl_header, name, text)
SOCL_ARCHIVE_MEMBERS(socl_kernel_ir, target, info, canonical)
SOCL_ARCHIVE_MEMBERS(socl_target, triple, cpu, features, pointerBits, vectorBits, capabilities,
                     core, operations, format)
SOCL_ARCHIVE_MEMBERS(streamocl_operation, name, body, encoding, latency)

inline void copyMembers(Archive &archive, socl_kernel_info &info)
{
    auto &[name, attributes, count, arguments, publishes, bytes, localSize, subGroupSize,
           nonUniform, variables] = info;
    archive.copy(name, attributes, publishes, bytes, localSize, subGroupSize, nonUniform,
                 variables);
    archive.copyArray(arguments, count);
}

// The rest of it is numbers.
inline void copyMembers(Archive &archive, streamocl_core &core)
{
    archive.copyBytes(&core, sizeof core);
    archive.copyArray(core.operations, core.operation_count);
}

} // namespace socl
