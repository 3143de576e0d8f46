/* Programs for one core, which use every instruction and often end in a fault. */
#pragma once

#include "bench.h"

/* Gets each word of a program, and its address. */
typedef void program_writer(void *context, uint32_t address, uint32_t word);

/* Gives the registers and local memory their first values. */
void write_first_program(program_writer *write, void *context);
/* One that sets the registers alone. */
void write_register_program(program_writer *write, void *context);
/* It may run for ever. */
void write_random_program(const bench_job *job, program_writer *write, void *context);
