/* A program's variables, of which each device has its own. */
#pragma once

#include "core/program.h"

/* Makes and initialises those that the program's executables still lack. Thread-safe. */
gboolean socl_make_variables(socl_program *program, GError **error);
