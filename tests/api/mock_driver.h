/* A driver for the tests: the cpu driver under other names, with faults on demand. */
#pragma once

/* STREAMOCL_<NAME>_QUIRK changes its table:
 *
 *     separate    no `import` hook, and little memory, as an accelerator has
 *     nodes       each cluster lies on a node of its own
 *     future      another version of the interface
 *     incomplete  no `load_kernel` hook
 *     vague       `open` does not say how many clusters there are
 *     unplugged   `open` fails */
enum { MOCK_SEPARATE_BYTES = 32 << 20 };

/* Each module exports `mock_failing_hook`. While it holds a hook's name, that hook fails with the
 * message "injected fault". */
typedef _Atomic(const char *) mock_hook_name;
