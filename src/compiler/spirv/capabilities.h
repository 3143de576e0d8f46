/* The capabilities that a module may declare, and what each needs of a target. */
#pragma once

#include "compiler/compiler.h"
#include "compiler/spirv/words.h"

G_BEGIN_DECLS

/* Whether any target has it. */
gboolean socl_spirv_knows_capability(uint32_t number);

/* Appends an error to `log` for each thing that `module` needs and `target` lacks. */
gboolean socl_spirv_suits(const socl_words *module, const socl_target *target, GString *log);

G_END_DECLS
