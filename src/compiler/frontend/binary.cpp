// Modules and their program binaries.
//
// A binary is a Header and then LLVM bitcode, which later versions of LLVM can read. It holds the
// program before any builtin is expanded, so signatures, access relations and object code are all
// derived from it afresh, for the processor at hand. Raise `formatVersion` when the meaning of a
// binary changes, and keep reading the earlier versions.
#include "compiler/frontend/module.hpp"
#include "compiler/guard/guard.hpp"
#include "compiler/operations.hpp"
#include "util/error.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/BLAKE3.h>
#include <llvm/Support/Endian.h>

using llvm::StringRef;

namespace socl {
namespace {

constexpr llvm::StringLiteral magic = "SOCLPROG";
constexpr uint32_t formatVersion = 1;

// The capabilities that a program can come to depend on.
constexpr uint32_t languageCapabilities = STREAMOCL_TARGET_FP64 | STREAMOCL_TARGET_FP16 |
                                          STREAMOCL_TARGET_IMAGES | STREAMOCL_TARGET_ATOMICS64;

using Digest = llvm::BLAKE3Result<>;

struct Header {
    char magic[8];
    llvm::support::ulittle32_t version;
    Digest digest; // of everything after it
    llvm::support::ulittle32_t kind;
    llvm::support::ulittle32_t pointerBits;
    llvm::support::ulittle32_t capabilities;
};

const Header &headerOf(StringRef binary)
{
    return *reinterpret_cast<const Header *>(binary.data());
}

StringRef contents(GBytes *bytes)
{
    return {static_cast<const char *>(g_bytes_get_data(bytes, nullptr)), g_bytes_get_size(bytes)};
}

Digest digestOf(StringRef binary)
{
    llvm::BLAKE3 hash;
    hash.update(binary.drop_front(offsetof(Header, kind)));
    return hash.final();
}

// LLVM does not look at the version itself, and may misread what a later one has written.
bool isFromLaterLLVM(StringRef bitcode)
{
    const std::string producer = // such as "LLVM19.1.7"
        llvm::expectedToOptional(llvm::getBitcodeProducerString({bitcode, "program"})).value_or("");
    StringRef version = producer;
    unsigned major = 0;
    return version.consume_front("LLVM") && !version.consumeInteger(10, major) &&
           major > LLVM_VERSION_MAJOR;
}

// Why `binary` cannot be used on `target`, or null.
const char *findFault(StringRef binary, const socl_target &target)
{
    if (binary.size() < sizeof(Header) || !binary.starts_with(magic))
        return "is not one of StreamOCL's";
    const Header &header = headerOf(binary);
    if (header.version != formatVersion)
        return "has a format version that this release cannot read";
    if (header.digest != digestOf(binary) || header.kind > SOCL_MODULE_EXECUTABLE)
        return "is damaged";
    if (header.pointerBits != target.pointer_bits || (header.capabilities & ~target.capabilities))
        return "was compiled for another kind of device";
    return nullptr;
}

bool checkOperations(const llvm::Module &ir, const socl_target &target, GError **error)
{
    const std::string missing = findMissingOperation(ir, target);
    if (!missing.empty())
        g_set_error(error, SOCL_ERROR, SOCL_ERROR_BINARY, "the program binary %s", missing.c_str());
    return missing.empty();
}

std::unique_ptr<llvm::Module> unwrap(llvm::Expected<std::unique_ptr<llvm::Module>> result,
                                     GError **error)
{
    if (result)
        return std::move(*result);
    g_set_error(error, SOCL_ERROR, SOCL_ERROR_BINARY, "cannot read the program's bitcode: %s",
                llvm::toString(result.takeError()).c_str());
    return nullptr;
}

} // namespace

std::string writeBitcode(const llvm::Module &ir)
{
    llvm::SmallVector<char, 0> buffer;
    {
        llvm::BitcodeWriter writer(buffer);
        writer.writeModule(ir);
        writer.writeStrtab();
    }
    return {buffer.data(), buffer.size()};
}

std::unique_ptr<llvm::Module> readBitcode(StringRef bitcode, llvm::LLVMContext &context,
                                          GError **error)
{
    return unwrap(llvm::parseBitcodeFile({bitcode, "program"}, context), error);
}

std::unique_ptr<llvm::Module> readBitcodeLazily(StringRef bitcode, llvm::LLVMContext &context,
                                                GError **error)
{
    return unwrap(llvm::getLazyBitcodeModule({bitcode, "program"}, context), error);
}

socl_module *makeModule(const socl_target &target, socl_module_kind kind, llvm::Module &ir)
{
    std::string binary = std::string(sizeof(Header), '\0') + writeBitcode(ir);
    auto &header = *reinterpret_cast<Header *>(binary.data());
    llvm::copy(magic, header.magic);
    header.version = formatVersion;
    header.kind = kind;
    header.pointerBits = target.pointer_bits;
    header.capabilities = target.capabilities & languageCapabilities;
    header.digest = digestOf(binary);

    auto *module = new socl_module(target, kind, g_bytes_new(binary.data(), binary.size()));
    describeKernels(ir, *module);
    return module;
}

} // namespace socl

socl_module::socl_module(const socl_target &device, socl_module_kind what, GBytes *bytes)
    : target(device), kind(what), binary(bytes), strings(g_string_chunk_new(256))
{
}

socl_module::~socl_module()
{
    g_string_chunk_free(strings);
    g_bytes_unref(binary);
}

StringRef socl_module::bitcode() const
{
    return socl::contents(binary).drop_front(sizeof(socl::Header));
}

StringRef socl_module::digest() const
{
    return socl::contents(binary).substr(offsetof(socl::Header, digest), sizeof(socl::Digest));
}

socl_module *socl_module_from_binary(const socl_target *target, const void *data, size_t size,
                                     GError **error)
{
    const StringRef binary(static_cast<const char *>(data), data ? size : 0);
    if (const char *fault = socl::findFault(binary, *target)) {
        g_set_error(error, SOCL_ERROR, SOCL_ERROR_BINARY, "the program binary %s", fault);
        return nullptr;
    }
    const auto kind = static_cast<socl_module_kind>(uint32_t{socl::headerOf(binary).kind});
    g_autoptr(GBytes) bytes = g_bytes_new(data, size);
    auto describe = [&]() -> socl_module * {
        auto module = std::make_unique<socl_module>(*target, kind, g_bytes_ref(bytes));
        if (socl::isFromLaterLLVM(module->bitcode())) {
            g_set_error(
                error, SOCL_ERROR, SOCL_ERROR_BINARY,
                "the program binary was compiled with a later LLVM than " LLVM_VERSION_STRING);
            return nullptr;
        }
        llvm::LLVMContext context;
        const auto ir = socl::readBitcode(module->bitcode(), context, error);
        if (!ir || !socl::checkOperations(*ir, *target, error))
            return nullptr;
        socl::describeKernels(*ir, *module);
        return module.release();
    };
    return socl::runGuarded(describe, error);
}

GBytes *socl_module_binary(const socl_module *module)
{
    return module->binary;
}

socl_module *socl_module_ref(socl_module *module)
{
    module->references++;
    return module;
}

void socl_module_unref(socl_module *module)
{
    if (module && --module->references == 0)
        delete module;
}

socl_module_kind socl_module_get_kind(const socl_module *module)
{
    return module->kind;
}

uint32_t socl_module_kernel_count(const socl_module *module)
{
    return module->kernels.size();
}

const socl_kernel_info *socl_module_kernel(const socl_module *module, uint32_t index)
{
    return &module->kernels[index];
}

gboolean socl_module_find_kernel(const socl_module *module, const char *name, uint32_t *index)
{
    const auto found = module->kernelIndices.find(name);
    if (found == module->kernelIndices.end())
        return FALSE;
    *index = found->second;
    return TRUE;
}
