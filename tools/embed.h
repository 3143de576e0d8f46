/* streamocl compile --embed */
#pragma once

#include "device.h"

typedef struct {
    char *processor;
    char **records;
} embed_options;

/* The object for the kernel files at `paths`. Also stores what the command reports of it. */
GBytes *embed(char **paths, const build_options *build, const embed_options *given, json_t **result,
              GError **error);

void print_embedded(const json_t *result, GString *out);
