// The files outlive the process, since a debugger usually kills it, and its core dump needs them
// too. Their names come from their contents, so running a program again adds none.
#include "compiler/client/sources.hpp"

#include "util/cache.h"
#include "util/log.h"
#include "util/settings.h"

#include <sys/stat.h>
#include <unistd.h>

namespace socl {
namespace {

// Another user's folder could lead the files anywhere.
bool makeOwnFolder(const std::string &path)
{
    struct stat status = {};
    return g_mkdir_with_parents(path.c_str(), 0700) == 0 && lstat(path.c_str(), &status) == 0 &&
           S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}

bool writeFile(const std::string &path, const std::string &text)
{
    g_autofree char *folder = g_path_get_dirname(path.c_str());
    return g_file_test(path.c_str(), G_FILE_TEST_IS_REGULAR) ||
           (makeOwnFolder(folder) &&
            g_file_set_contents_full(path.c_str(), text.data(), static_cast<gssize>(text.size()),
                                     G_FILE_SET_CONTENTS_CONSISTENT, 0600, nullptr));
}

bool publishIn(const char *parent, const char *prefix, Code &code)
{
    g_autofree char *absolute = g_canonicalize_filename(parent, nullptr);
    const std::string folder = std::string(absolute) + "/" + prefix + std::to_string(geteuid());
    const std::string blank = blankSourceFolder();
    if (folder.size() >= blank.size() || !makeOwnFolder(folder))
        return false;
    for (const auto &[name, text] : code.sources)
        if (!writeFile((folder + "/").append(name), text))
            return false;
    if (const size_t at = code.object.find(blank); at != std::string::npos)
        code.object.replace(at, folder.size() + 1, folder + '\0');
    return true;
}

} // namespace

void publishSources(Code &code)
{
    if (code.sources.empty())
        return;
    const char *cache = socl_settings_get()->cache_dir;
    if (!(cache && publishIn(cache, SOCL_SOURCES_PREFIX, code)) &&
        !publishIn(g_get_tmp_dir(), "streamocl-sources-", code))
        socl_log(SOCL_LOG_WARNING, "cannot write a kernel's source for the debugger, either to "
                                   "cache_dir or to the temporary folder");
}

} // namespace socl
