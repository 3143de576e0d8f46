// Each event is a Header and a body. One write appends both, so processes can share a file, and one
// that is killed leaves a whole record.
#include "compiler/client/record.hpp"

#include "compiler/client/cache_entry.hpp"
#include "compiler/client/kernel.hpp"
#include "compiler/client/module.hpp"
#include "text/embedded.h"
#include "util/error.h"
#include "util/settings.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/BLAKE3.h>

#include <cstdio>
#include <fcntl.h>
#include <unistd.h>

using llvm::StringRef;

namespace socl {

SOCL_ARCHIVE_MEMBERS(Event, kind, id, parents, text, options, form, recipe, variant, dependencies)

namespace {

constexpr StringRef recordMagic = "SOCLRCRD";

// It follows the magic and socl_source_id, which stands for a version.
struct EventHeader {
    uint64_t bytes;
    llvm::BLAKE3Result<> digest;
};

llvm::BLAKE3Result<> hashOf(StringRef bytes)
{
    return llvm::BLAKE3::hash(llvm::arrayRefFromStringRef(bytes));
}

std::string idOf(const socl_kernel_ir &ir)
{
    return encode(hashOf(kernelIdentity(ir)));
}

// What an embedder asks for is no part of a run.
bool isRecording()
{
    return socl_settings_get()->record != nullptr && !CacheEntry::collection;
}

void append(const Event &event)
{
    const std::string body = encode(event);
    const std::string bytes =
        recordMagic.str() + socl_source_id + encode(EventHeader{body.size(), hashOf(body)}) + body;
    const char *path = socl_settings_get()->record;
    const int file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    const ssize_t written = file < 0 ? -1 : write(file, bytes.data(), bytes.size());
    const int cause = written < 0 ? errno : ENOSPC;
    if (file >= 0)
        close(file);
    static std::atomic<bool> hasFailed;
    if (written != static_cast<ssize_t>(bytes.size()) && !hasFailed.exchange(true))
        std::fprintf(stderr, "streamocl: STREAMOCL_RECORD: cannot write %s: %s\n", path,
                     g_strerror(cause));
}

// Takes an event off the front of `bytes`. Returns what is wrong with it, or null.
const char *takeEvent(StringRef &bytes, Event &event)
{
    if (!bytes.consume_front(recordMagic))
        return "is not a record from STREAMOCL_RECORD";
    if (!bytes.consume_front(socl_source_id))
        return "is from another build of StreamOCL; remove it, and run the program again";
    Storage storage;
    const std::optional<EventHeader> header = decode<EventHeader>(bytes, storage);
    const StringRef body = bytes.substr(sizeof(EventHeader), header ? header->bytes : 0);
    std::optional<Event> found =
        header && hashOf(body) == header->digest ? decode<Event>(body, storage) : std::nullopt;
    if (!found)
        return "is damaged";
    event = std::move(*found);
    bytes = bytes.drop_front(sizeof(EventHeader) + body.size());
    return nullptr;
}

} // namespace

void recordProgram(const socl_module &module, const char *source, const char *options)
{
    if (!isRecording())
        return;
    Event event = {Event::Program, module.digest().str(), {}, source, options ? options : ""};
    event.dependencies = module.dependencies;
    append(event);
}

void recordKernel(const socl_kernel_ir &ir, uint32_t form)
{
    if (isRecording())
        append({Event::Kernel, idOf(ir), {moduleOf(ir)->digest().str()}, ir.info.name, "", form});
}

void recordFused(const socl_kernel_ir &ir, const socl_recipe &recipe,
                 const socl_kernel_ir *const *members)
{
    if (!isRecording())
        return;
    Event event = {Event::Fused, idOf(ir)};
    for (const socl_kernel_ir *member : llvm::ArrayRef(members, recipe.member_count))
        event.parents.push_back(member ? idOf(*member) : "");
    event.recipe = {recipe};
    append(event);
}

void recordVariant(const socl_kernel_ir &ir, const socl_variant &variant)
{
    if (!isRecording())
        return;
    Event event = {Event::Variant, idOf(ir)};
    event.variant = variant;
    append(event);
}

std::optional<std::vector<Event>> readRecord(StringRef bytes, GError **error)
{
    std::vector<Event> events;
    do {
        if (const char *fault = takeEvent(bytes, events.emplace_back())) {
            g_set_error(error, SOCL_ERROR, SOCL_ERROR_BINARY, "the file %s", fault);
            return std::nullopt;
        }
    } while (!bytes.empty());
    return events;
}

} // namespace socl
