// Has a consumer compute the cells that it would have loaded.
#pragma once

#include "compiler/fusion/members.hpp"

namespace socl {

// The consumer is the recipe's last member, and its canonical kernel is the body. False if one of
// its loads is not of whole cells, or if the result would be too long.
bool inlineProducers(const socl_recipe &recipe, llvm::ArrayRef<MemberCode> code,
                     Parameters &parameters);

} // namespace socl
