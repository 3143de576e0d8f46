/* Rewrites a module into the part of SPIR-V that every supported translator gets right. Hints and
 * debug information go, constants lose their specialisation, and some things become *stand-ins*,
 * which the translator passes on untouched and stand_ins.cpp then replaces.
 *
 *     %d = OpPtrDiff %ulong %p %q    ->   %d = OpFunctionCall %ulong "socl.op.403.0.7" %p %q %undef
 *     OpDecorate %v BuiltIn 28       ->   OpDecorate %v LinkageAttributes "socl.variable.28.5"
 * Import
 */
#pragma once

#include "compiler/spirv/words.h"

G_BEGIN_DECLS

/* An instruction's stand-in is a function whose name goes on with the opcode and the instruction's
 * literal. It takes the ids. If it needs the type that the first points to, an undefined value of
 * that type follows them. The literal of a copy is twice its alignment, plus 1 if it is volatile.
 */
#define SOCL_INSTRUCTION_PREFIX "socl.op."
/* A built-in variable's name goes on with its number. */
#define SOCL_VARIABLE_PREFIX "socl.variable."

/* `module` must not be foreign. */
GBytes *socl_spirv_rewrite(const socl_words *module);

G_END_DECLS
