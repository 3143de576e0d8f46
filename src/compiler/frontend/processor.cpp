#include "compiler/frontend/processor.hpp"

#include "compiler/target.hpp"
#include "compiler/target_machine.hpp"

#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/Target/TargetMachine.h>

#include <map>

namespace socl {

// Creating a TargetMachine takes longer than all else that a small kernel needs, so it is done
// once.
const Processor *describeProcessor(const socl_target &target, GError **error)
{
    static std::map<std::string, Processor> known;
    const std::string key = describeTarget(target);
    if (const auto found = known.find(key); found != known.end())
        return &found->second;
    const auto machine = createTargetMachine(target, llvm::CodeGenOptLevel::None, error);
    if (!machine)
        return nullptr;
    const Processor processor = {machine->createDataLayout().getStringRepresentation(),
                                 !machine->getTargetTriple().isX86() ||
                                     machine->getMCSubtargetInfo()->checkFeatures("+fma")};
    return &known.emplace(key, processor).first->second;
}

} // namespace socl
