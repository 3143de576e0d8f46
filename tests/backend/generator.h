/* Random kernels for the rig, free of races and of undefined behaviour. */
#pragma once

#include <glib.h>

/* The source of a kernel named `generated`, whose groups may have up to 256 work-items. */
char *generate_kernel(guint32 seed);
/* One that calls functions of sub-groups. See kernels/generated_sub_groups.h for its options. */
char *generate_sub_group_kernel(guint32 seed);
