// SPIR-V -> IR in the form that Clang gives, and the steps on the way. They fail with
// SOCL_ERROR_BINARY if the module is malformed.
#pragma once

#include "compiler/spirv/services.hpp"

namespace llvm {
class Function;
} // namespace llvm

namespace socl {

// import.cpp: all of it.
std::optional<std::string> importSpirv(const Translator &translator, llvm::StringRef words,
                                       GError **error);

// translator.cpp. Gives the translator's bitcode.
std::optional<std::string> runTranslator(const Translator &translator, llvm::StringRef words,
                                         GError **error);

// address_spaces.cpp. A copy that has our address spaces in place of SPIR's.
std::unique_ptr<llvm::Module> renumberAddressSpaces(const llvm::Module &spir);

// stand_ins.cpp. See rewrite.h.
bool replaceStandIns(llvm::Module &ir, GError **error);

// local_variables.cpp
void initialiseLocalVariables(llvm::Module &ir);

// loop_tests.cpp
void restoreLoopTests(llvm::Function &function);

} // namespace socl
