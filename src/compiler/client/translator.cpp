// Finds the SPIR-V translator.
#include "compiler/client/process.hpp"
#include "compiler/spirv.h"
#include "util/log.h"
#include "util/settings.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Config/llvm-config.h>

namespace socl {
namespace {

constexpr const char *plainName = "llvm-spirv";
constexpr int oldestVersion = 15;

bool isProgram(const std::string &path)
{
    return g_file_test(path.c_str(), G_FILE_TEST_IS_EXECUTABLE) &&
           g_file_test(path.c_str(), G_FILE_TEST_IS_REGULAR);
}

// Our LLVM reads the bitcode of older ones, but not of newer ones.
std::vector<std::string> candidates()
{
    g_autofree char *compilers = g_path_get_dirname(compilerPath());
    std::vector<std::string> paths = {std::string(compilers) + "/" + plainName};
    const char *folders = secure_getenv("PATH");
    for (int version = LLVM_VERSION_MAJOR; version >= oldestVersion - 1; version--)
        for (const llvm::StringRef folder : llvm::split(folders ? folders : "/usr/bin", ':'))
            if (folder.starts_with("/"))
                paths.push_back(folder.str() + "/" + plainName +
                                (version >= oldestVersion ? "-" + std::to_string(version) : ""));
    return paths;
}

const char *findTranslator()
{
    constexpr const char *outcome = "so there is no SPIR-V, and the version is OpenCL 3.0";
    if (const char *chosen = socl_settings_get()->spirv_translator) {
        if (isProgram(chosen))
            return chosen;
        socl_log(SOCL_LOG_WARNING, "the SPIR-V translator %s is not a program, %s", chosen,
                 outcome);
        return nullptr;
    }
    for (const std::string &path : candidates())
        if (isProgram(path)) {
            socl_log(SOCL_LOG_DEBUG, "the SPIR-V translator is %s", path.c_str());
            return g_canonicalize_filename(path.c_str(), nullptr);
        }
    socl_log(SOCL_LOG_WARNING,
             "the SPIR-V translator (%s, of LLVM %d to %d) is neither beside the compiler nor on "
             "PATH, %s",
             plainName, oldestVersion, LLVM_VERSION_MAJOR, outcome);
    return nullptr;
}

} // namespace
} // namespace socl

const char *socl_spirv_translator(void)
{
    static const char *const path = socl::findTranslator();
    return path;
}
