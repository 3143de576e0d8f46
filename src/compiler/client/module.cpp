// Modules and their program binaries.
//
// A binary of format 1 is a Header and then LLVM bitcode, which later versions of LLVM can read. It
// holds the program before any builtin is expanded, so all else can be derived from it afresh, for
// the processor at hand. Format 2 goes on with an annex and its length. The annex holds what has
// been derived already, and a reader is free to ignore it. Add a format when the meaning of a
// binary changes, and keep reading the earlier ones.
#include "compiler/client/module.hpp"

#include "compiler/client/ask.hpp"
#include "compiler/client/cache_entry.hpp"
#include "compiler/target.hpp"
#include "util/error.h"

#include <llvm/Support/BLAKE3.h>
#include <llvm/Support/Endian.h>

using llvm::StringRef;

namespace socl {
namespace {

constexpr llvm::StringLiteral magic = "SOCLPROG";
constexpr uint32_t plainFormat = 1;
constexpr uint32_t annexedFormat = 2;

using AnnexLength = llvm::support::ulittle64_t;

// The capabilities that a program can come to depend on.
constexpr uint32_t languageCapabilities = STREAMOCL_TARGET_FP64 | STREAMOCL_TARGET_FP16 |
                                          STREAMOCL_TARGET_IMAGES | STREAMOCL_TARGET_ATOMICS64;

using Digest = llvm::BLAKE3Result<>;

struct Header {
    char magic[8];
    llvm::support::ulittle32_t version;
    Digest digest; // of everything after it, and from format 2 on of the version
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

StringRef statedDigest(StringRef binary)
{
    return binary.substr(offsetof(Header, digest), sizeof(Digest));
}

Digest digestOf(StringRef binary)
{
    llvm::BLAKE3 hash;
    if (headerOf(binary).version != plainFormat)
        hash.update(binary.substr(offsetof(Header, version), sizeof(Header::version)));
    hash.update(binary.drop_front(offsetof(Header, kind)));
    return hash.final();
}

GBytes *seal(std::string binary, uint32_t version)
{
    auto &header = *reinterpret_cast<Header *>(binary.data());
    header.version = version;
    header.digest = digestOf(binary);
    return g_bytes_new(binary.data(), binary.size());
}

// Of a binary of format 2. Nothing if its length does not fit.
std::optional<StringRef> annexOf(StringRef binary)
{
    StringRef body = binary.drop_front(sizeof(Header));
    if (body.size() < sizeof(AnnexLength))
        return std::nullopt;
    body = body.drop_back(sizeof(AnnexLength));
    const uint64_t length = llvm::support::endian::read64le(body.end());
    return length <= body.size() ? std::optional(body.take_back(length)) : std::nullopt;
}

// Why `binary` cannot be used on `target`, or null.
const char *findFault(StringRef binary, const socl_target &target)
{
    if (binary.size() < sizeof(Header) || !binary.starts_with(magic))
        return "is not one of StreamOCL's";
    const Header &header = headerOf(binary);
    if (header.version != plainFormat && header.version != annexedFormat)
        return "has a format version that this release cannot read";
    if (header.digest != digestOf(binary) || header.kind > SOCL_MODULE_EXECUTABLE ||
        (header.version == annexedFormat && !annexOf(binary)))
        return "is damaged";
    if (header.pointerBits != target.pointer_bits || (header.capabilities & ~target.capabilities))
        return "was compiled for another kind of device";
    return nullptr;
}

} // namespace

socl_module *makeModule(const socl_target &target, socl_module_kind kind, Program program,
                        Storage storage)
{
    std::string binary = std::string(sizeof(Header), '\0') + program.bitcode;
    auto &header = *reinterpret_cast<Header *>(binary.data());
    llvm::copy(magic, header.magic);
    header.kind = kind;
    header.pointerBits = target.pointer_bits;
    header.capabilities = target.capabilities & languageCapabilities;
    return new socl_module(target, seal(std::move(binary), plainFormat), std::move(program.kernels),
                           std::move(storage));
}

} // namespace socl

socl_module::socl_module(const socl_target &device, GBytes *bytes,
                         std::vector<socl_kernel_info> signatures, socl::Storage pointees)
    : target(device), binary(bytes), kernels(std::move(signatures)), storage(std::move(pointees))
{
    for (uint32_t index = 0; index < kernels.size(); index++)
        kernelIndices[kernels[index].name] = index;
}

socl_module::~socl_module()
{
    for (GBytes *bytes : {binary, loaded, annexed})
        g_bytes_unref(bytes);
}

StringRef socl_module::annex() const
{
    return loaded ? socl::annexOf(socl::contents(loaded)).value_or("") : "";
}

GBytes *socl_module::withAnnex(llvm::function_ref<std::string()> make)
{
    if (loaded)
        return loaded;
    std::call_once(annexing, [&] {
        const std::string added = make();
        char length[sizeof(socl::AnnexLength)];
        llvm::support::endian::write64le(length, added.size());
        annexed =
            socl::seal(socl::contents(binary).str() + added + std::string(length, sizeof length),
                       socl::annexedFormat);
    });
    return annexed;
}

StringRef socl_module::bitcode() const
{
    return socl::contents(binary).drop_front(sizeof(socl::Header));
}

StringRef socl_module::digest() const
{
    return socl::statedDigest(socl::contents(binary));
}

socl_module *socl_module_from_binary(const socl_target *target, const void *data, size_t size,
                                     GError **error)
{
    const StringRef whole(static_cast<const char *>(data), data ? size : 0);
    if (const char *fault = socl::findFault(whole, *target)) {
        g_set_error(error, SOCL_ERROR, SOCL_ERROR_BINARY, "the program binary %s", fault);
        return nullptr;
    }
    const auto annex =
        socl::headerOf(whole).version == socl::annexedFormat ? socl::annexOf(whole) : std::nullopt;
    g_autoptr(GBytes) plain = annex ? socl::seal({whole.begin(), annex->begin()}, socl::plainFormat)
                                    : g_bytes_new(data, size);
    const StringRef binary = socl::contents(plain);
    socl::Storage storage;
    auto describe = [&](GError **failure) {
        return socl::ask(socl::describeService, {storage, failure}, *target,
                         binary.drop_front(sizeof(socl::Header)));
    };
    auto kernels =
        socl::CacheEntry("signatures", {socl::statedDigest(binary), socl::describeTarget(*target)})
            .loadOr(describe, storage, error);
    if (!kernels)
        return nullptr;
    auto *module =
        new socl_module(*target, g_bytes_ref(plain), std::move(*kernels), std::move(storage));
    module->loaded = annex ? g_bytes_new(data, size) : nullptr;
    return module;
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
    const uint32_t kind = socl::headerOf(socl::contents(module->binary)).kind;
    return static_cast<socl_module_kind>(kind);
}

uint32_t socl_module_kernel_count(const socl_module *module)
{
    return module->kernels.size() - (socl_module_variable_bytes(module) != 0 ? 1 : 0);
}

uint64_t socl_module_variable_bytes(const socl_module *module)
{
    return module->kernels.empty() ? 0 : module->kernels[0].variable_bytes;
}

const socl_kernel_info *socl_module_kernel(const socl_module *module, uint32_t index)
{
    return &module->kernels[index];
}

gboolean socl_module_find_kernel(const socl_module *module, const char *name, uint32_t *index)
{
    const auto found = module->kernelIndices.find(name);
    if (found == module->kernelIndices.end() || found->second == socl_module_kernel_count(module))
        return FALSE;
    *index = found->second;
    return TRUE;
}
