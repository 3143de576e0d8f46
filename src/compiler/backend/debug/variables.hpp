// Shows a debugger the variables and ids of the work-item that is running.
#pragma once

#include "compiler/backend/item.hpp"

#include <vector>

namespace llvm {
class DbgVariableRecord;
class DIExpression;
class DILocalVariable;
class DILocation;
} // namespace llvm

namespace socl {

// Its steps are called in this order.
class Variables {
public:
    // Gives each variable an address if it can, and takes the descriptions out of the function.
    void collect(llvm::Function &item);
    // Adds code before `start` that says where the work-item's variables are.
    void publish(llvm::Instruction &start, const Compilation &compilation);
    // Describes them again, once that code has been inlined.
    void declare(llvm::Function &entry) const;

private:
    struct Variable {
        llvm::DILocalVariable *source;
        const llvm::DILocation *place;
        llvm::DIExpression *path; // from the address to the variable
        llvm::Value *address;     // in the work-item function
    };

    std::vector<Variable> variables;
    llvm::GlobalVariable *table = nullptr; // stands for memory of the entry point's
};

} // namespace socl
