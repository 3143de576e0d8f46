#include "offload/flags.hpp"

#include <glib.h>
#include <glob.h>
#include <llvm/Config/llvm-config.h>

namespace socl::offload {
namespace {

#if defined(__aarch64__)
#define SYSTEM "aarch64-linux-gnu"
constexpr bool charIsSigned = false;
#else
#define SYSTEM "x86_64-linux-gnu"
constexpr bool charIsSigned = true;
#endif

bool matches(const char *pattern, const std::string &flag)
{
    return g_regex_match_simple(pattern, flag.c_str(), G_REGEX_ANCHORED, G_REGEX_MATCH_DEFAULT);
}

// <stddef.h> and its like come with a compiler, and the one that built StreamOCL may be absent.
std::string compilerHeaders()
{
    std::string folder;
    for (const char *pattern :
         {"/usr/lib/llvm-" G_STRINGIFY(LLVM_VERSION_MAJOR) "/lib/clang/*/include/stddef.h",
          "/usr/lib*/gcc/*-linux*/*/include/stddef.h", "/usr/lib*/clang/*/include/stddef.h"}) {
        glob_t found = {};
        if (folder.empty() && glob(pattern, 0, nullptr, &found) == 0)
            folder = found.gl_pathv[found.gl_pathc - 1];
        globfree(&found);
    }
    return folder.substr(0, folder.rfind('/'));
}

} // namespace

std::vector<std::string> frontEndArguments(const std::vector<std::string> &flags, std::string &log)
{
    std::vector<std::string> arguments = {
        "-triple",        SYSTEM, "-x", "c", "-w", "-ferror-limit", "20", "-fgnuc-version=4.2.1",
        "-Wno-everything"};
    bool isSigned = charIsSigned;
    bool setsErrno = true;
    bool wraps = false;
    for (size_t i = 0; i < flags.size(); i++) {
        const std::string &flag = flags[i];
        if (matches("-std=((c|gnu)(89|90)|iso9899:199(0|409))$", flag)) {
            log += "error: the host code needs C99 or later, and not '" + flag + "'\n";
            return {};
        }
        if (matches("-([DUI]|include|isystem|iquote|idirafter)$", flag) && i + 1 < flags.size()) {
            arguments.insert(arguments.end(), {flag, flags[++i]});
        } else if (matches("-([DUI].|isystem.|iquote.|idirafter.|std=|pthread$|fshort-|"
                           "fno-builtin|ffreestanding$|O[0-3sz]?$)",
                           flag)) {
            arguments.push_back(flag);
        } else if (matches("-f(no-)?(un)?signed-char$", flag)) {
            isSigned = flag == "-fsigned-char" || flag == "-fno-unsigned-char";
        } else if (matches("-(fno-math-errno|ffast-math|Ofast)$", flag)) {
            setsErrno = false;
        } else if (matches("-f(wrapv|no-strict-overflow)$", flag)) {
            wraps = true;
        } else if (flag == "-fopenmp") {
            arguments.emplace_back("-D_OPENMP=201511");
        } else if (matches("-(m32|mx32|mfpmath=387|fsingle-precision-constant|frounding-math|"
                           "ftrapv|Wp,.*)$",
                           flag) ||
                   !matches("-([WOgmflL]|w$|c$|pedantic|pipe$)", flag)) {
            log += "error: offload does not support the compiler flag '" + flag + "'\n";
            return {};
        }
    }
    if (!isSigned)
        arguments.emplace_back("-fno-signed-char");
    if (setsErrno)
        arguments.emplace_back("-fmath-errno");
    if (wraps)
        arguments.emplace_back("-fwrapv");
    for (const std::string &folder :
         {compilerHeaders(), std::string("/usr/local/include"), std::string("/usr/include/" SYSTEM),
          std::string("/usr/include")})
        arguments.insert(arguments.end(), {"-internal-isystem", folder});
    return arguments;
}

} // namespace socl::offload
