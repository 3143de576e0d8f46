#include "compiler/frontend/dependencies.hpp"

#include "compiler/frontend/limits.hpp"

#include <glib.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>

namespace socl {

bool Dependencies::areUnchanged() const
{
    return !readsClock && llvm::all_of(files, [](const auto &file) {
        return fingerprintFile(file.first.c_str()) == file.second;
    });
}

std::string fingerprintFile(const char *path)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return g_file_test(path, G_FILE_TEST_IS_DIR) ? "folder" : "absent";
    // Only as much as its size says, like Clang: files under /proc may block or never end.
    uint64_t size = 0;
    if (llvm::sys::fs::file_size(path, size) || size > maxSourceBytes)
        return "unreadable";
    const auto text = llvm::MemoryBuffer::getFileSlice(path, size, 0, true);
    if (!text)
        return "unreadable";
    g_autofree char *digest = g_compute_checksum_for_string(
        G_CHECKSUM_SHA256, (*text)->getBufferStart(), static_cast<gssize>(size));
    return digest;
}

} // namespace socl
