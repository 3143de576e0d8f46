// What a compilation depended on, besides its source, headers and options.
#pragma once

#include <map>
#include <string>

namespace socl {

struct Dependencies {
    std::map<std::string, std::string> files; // path, found or not -> fingerprint
    bool readsClock = false;                  // __DATE__ and the like

    // Whether compiling again would give the same.
    bool areUnchanged() const;
};

// Text that differs when the file's contents or its existence do.
std::string fingerprintFile(const char *path);

} // namespace socl
