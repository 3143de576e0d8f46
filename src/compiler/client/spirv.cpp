// A module is translated as soon as it is given, since only that shows whether it is well-formed.
// It is translated again only if a specialisation constant changes.
#include "compiler/spirv.h"

#include "compiler/client/ask.hpp"
#include "compiler/client/build.hpp"
#include "compiler/client/cache_entry.hpp"
#include "compiler/spirv/capabilities.h"
#include "compiler/spirv/services.hpp"
#include "util/error.h"
#include "util/settings.h"

#include <mutex>
#include <sys/stat.h>

struct socl_spirv {
    std::string given;
    std::mutex mutex;
    std::unique_ptr<socl_words, decltype(&socl_words_free)> module = {nullptr, socl_words_free};
    std::optional<std::string> bitcode; // of the module as it is now
};

namespace socl {
namespace {

// The translator is not part of the build, whose identity is in every key.
std::string identify(const char *translator)
{
    struct stat file = {};
    stat(translator, &file);
    return encode(translator, file.st_size, file.st_mtime);
}

bool translate(socl_spirv &spirv, GError **error)
{
    if (spirv.bitcode)
        return true;
    const char *path = socl_spirv_translator();
    if (!path) {
        g_set_error(error, SOCL_ERROR, SOCL_ERROR_NO_COMPILER, "there is no SPIR-V translator");
        return false;
    }
    const socl_settings &settings = *socl_settings_get();
    const Translator translator = {path, settings.compile_memory, settings.compile_seconds};
    const llvm::StringRef words(reinterpret_cast<const char *>(spirv.module->words),
                                spirv.module->count * sizeof(uint32_t));
    Storage storage;
    spirv.bitcode = CacheEntry("spirv", {identify(path), words})
                        .loadOr(
                            [&](GError **failure) {
                                return ask(translateService, {storage, failure}, translator, words);
                            },
                            storage, error);
    return spirv.bitcode.has_value();
}

} // namespace
} // namespace socl

socl_spirv *socl_spirv_new(const void *bytes, size_t size, GError **error)
{
    auto spirv = std::make_unique<socl_spirv>();
    spirv->module.reset(socl_words_read(bytes, size, error));
    // A foreign one may well be valid. Its build fails, with a log that names what it needs.
    if (!spirv->module || (!spirv->module->is_foreign && !socl::translate(*spirv, error)))
        return nullptr;
    spirv->given.assign(static_cast<const char *>(bytes), size);
    return spirv.release();
}

void socl_spirv_free(socl_spirv *spirv)
{
    delete spirv;
}

const void *socl_spirv_bytes(const socl_spirv *spirv, size_t *size)
{
    *size = spirv->given.size();
    return spirv->given.data();
}

size_t socl_spirv_constant_size(socl_spirv *spirv, uint32_t id)
{
    const std::lock_guard lock(spirv->mutex);
    return socl_words_constant_size(spirv->module.get(), id);
}

void socl_spirv_specialise(socl_spirv *spirv, uint32_t id, const void *value)
{
    const std::lock_guard lock(spirv->mutex);
    socl_words_specialise(spirv->module.get(), id, value);
    spirv->bitcode.reset();
}

socl_module *socl_spirv_compile(const socl_target *target, socl_spirv *spirv, socl_module_kind kind,
                                const char *options, GString *log, GError **error)
{
    const std::lock_guard lock(spirv->mutex);
    g_autoptr(GString) lacks = g_string_new(nullptr);
    if (!socl_spirv_suits(spirv->module.get(), target, lacks)) {
        g_string_append(log, lacks->str);
        g_set_error(error, SOCL_ERROR, SOCL_ERROR_COMPILE, "the program does not compile:\n%s",
                    lacks->str);
        return nullptr;
    }
    if (!socl::translate(*spirv, error) || !spirv->bitcode)
        return nullptr;
    return socl::adoptBitcode(*target, kind, *spirv->bitcode, options, log, error);
}
