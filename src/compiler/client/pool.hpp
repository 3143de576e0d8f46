// The host's compiler processes. Each takes one request at a time, so a request that ends its
// process harms no other. The first starts at first need, and stays; more start while threads would
// have to wait, and end when they are idle. Thread-safe.
#pragma once

#include "compiler/client/process.hpp"

namespace socl {

// The sole use of one process, while this lives.
class Lease {
public:
    // May wait for another lease to end. Fails with SOCL_ERROR_NO_COMPILER.
    explicit Lease(GError **error);
    Lease(const Lease &) = delete;
    Lease &operator=(const Lease &) = delete;
    ~Lease();

    CompilerProcess *process = nullptr; // null on failure
    bool isNew = false;                 // and so has not greeted yet
    bool keep = false;                  // for the next lease
};

} // namespace socl
