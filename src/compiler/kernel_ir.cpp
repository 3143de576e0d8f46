#include "compiler/kernel_ir.hpp"

const socl_kernel_info *socl_kernel_ir_info(const socl_kernel_ir *ir)
{
    return &ir->info;
}

const socl_kernel_traits *socl_kernel_ir_traits(const socl_kernel_ir *ir)
{
    return &ir->canonical.traits;
}
