// Gives a debugger files to list. gdb cannot read a source from the object code.
#pragma once

#include "compiler/protocol/services.hpp"

namespace socl {

// Writes the code's sources to disk, and puts their folder into its object. Does nothing if it has
// none. Thread-safe.
void publishSources(Code &code);

} // namespace socl
