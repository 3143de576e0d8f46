/* Programs with very many of one thing. A build option chooses which. */
// clang-format off
#define TIMES_4(make, n) make(n##0) make(n##1) make(n##2) make(n##3)
#define TIMES_16(make, n) TIMES_4(make, n##0) TIMES_4(make, n##1) TIMES_4(make, n##2) TIMES_4(make, n##3)
#define TIMES_64(make, n) TIMES_16(make, n##0) TIMES_16(make, n##1) TIMES_16(make, n##2) TIMES_16(make, n##3)
#define TIMES_256(make, n) TIMES_64(make, n##0) TIMES_64(make, n##1) TIMES_64(make, n##2) TIMES_64(make, n##3)
#define TIMES_1K(make, n) TIMES_256(make, n##0) TIMES_256(make, n##1) TIMES_256(make, n##2) TIMES_256(make, n##3)
#define TIMES_4K(make, n) TIMES_1K(make, n##0) TIMES_1K(make, n##1) TIMES_1K(make, n##2) TIMES_1K(make, n##3)
#define TIMES_16K(make, n) TIMES_4K(make, n##0) TIMES_4K(make, n##1) TIMES_4K(make, n##2) TIMES_4K(make, n##3)

#if defined(kernels)
/* Each kernel writes the number in its name, with its own table and a function that all share. */
int fetch(constant int *table, int index) { return table[index]; }
#define KERNEL(n) constant int table_##n[] = {n}; kernel void k##n(global int *out) { *out = fetch(table_##n, *out); }
#define UNUSED(n) void unused_##n(void) {}
TIMES_1K(KERNEL, 1) TIMES_1K(KERNEL, 2) KERNEL(3)
TIMES_16K(UNUSED, 1) TIMES_16K(UNUSED, 2) TIMES_16K(UNUSED, 3)
#elif defined(links)
#define LINK(n) kernel void link##n(global const int *in, global int *out) { out[get_global_id(0)] = in[get_global_id(0)] + n; }
TIMES_1K(LINK, 1)
#elif defined(warnings)
#define STEP(n) *out = 1.5f;
#else
#define STEP(n) *out += 1;
#endif

#ifndef STEP
#define STEP(n)
#endif
kernel void steps(global int *out) { TIMES_16K(STEP, 1) }
