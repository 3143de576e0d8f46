// Decides how the rows of a region are run, and makes the code for that.
#pragma once

#include "compiler/backend/loops/nest.hpp"
#include "compiler/backend/scalar/optimise.hpp"

#include <string>

namespace socl {

// `remark` is set to what was decided, and why if it was against vectors.
RowCode planRows(Region &region, Compilation &compilation, Optimiser &optimiser,
                 std::string &remark);

} // namespace socl
