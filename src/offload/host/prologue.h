/* Made by streamocl offload. Compile it with the flags that it was made with, and -lOpenCL. */

/* One subscript of all of a nest's accesses to an array. */
struct streamocl_subscript {
    long stride; /* in elements */
    long least, greatest;
    long first, last; /* in the accesses whose subscripts, in order, are least and greatest */
};

/* One dimension of a data clause, and the array's extent in it. */
struct streamocl_section {
    long start, length, extent;
};

enum {
    STREAMOCL_READ = 0,
    STREAMOCL_WRITTEN = 1,
    STREAMOCL_EXACT = 2,    /* the first and last accesses are certain to happen */
    STREAMOCL_DECLARED = 4, /* or else they must lie within declared_size */
    STREAMOCL_ROWS = 8,     /* it holds pointers to its rows */
};

struct streamocl_array {
    const void *pointer;
    long element_size;
    int flags;
    int is_unused;
    long declared_size; /* in bytes */
    int stated_rank;
    const struct streamocl_section *stated;
    int subscript_count;
    const struct streamocl_subscript *subscripts;
};

struct streamocl_value {
    const void *pointer;
    unsigned long size;
};

struct streamocl_kernel {
    const char *name;
    int array_count;
    int loop_count;
    void *handle;
};

/* Enqueues a work-item for each iteration, and leaves the arrays on the device. Returns 0 if the
 * host must run the nest, as it must if arrays overlap. */
static int streamocl_launch(struct streamocl_kernel *, const struct streamocl_array *,
                            const struct streamocl_value *, const long *);

/* Waits for this thread's kernels, and brings its arrays back. */
static void streamocl_fetch(void);

/* clang-format off */
#define STREAMOCL_VALUE(type, value) {&(type){value}, sizeof(type)}
#define STREAMOCL_SIZE(type, element) sizeof(char[sizeof(element) == sizeof(type) ? (int)sizeof(type) : -1])
#define STREAMOCL_LENGTH(array) streamocl_quotient(sizeof(array), sizeof((array)[0]))
#define STREAMOCL_DEFINE(name, value) \
    __attribute__((unused)) static inline long name(long a_, long b_) { return value; }
STREAMOCL_DEFINE(streamocl_min, a_ < b_ ? a_ : b_)
STREAMOCL_DEFINE(streamocl_max, a_ > b_ ? a_ : b_)
STREAMOCL_DEFINE(streamocl_quotient, b_ ? a_ / b_ : 0)
STREAMOCL_DEFINE(streamocl_remainder, b_ ? a_ % b_ : 0)
STREAMOCL_DEFINE(streamocl_floor, a_ / b_ - (a_ % b_ < 0))
/* clang-format on */
