/* The maths builtins against the C library's long double, within the specification's bounds.
 * With -m thorough it takes 256 times as many samples. */
#include "support/opencl.h"

#include <float.h>
#include <math.h>

typedef struct {
    const char *name;
    double ulps;
    long double (*unary)(long double);
    long double (*binary)(long double, long double);
} function;

static const function functions[] = {
    {"acos", 4, acosl, NULL},   {"acosh", 4, acoshl, NULL},    {"asin", 4, asinl, NULL},
    {"asinh", 4, asinhl, NULL}, {"atan", 5, atanl, NULL},      {"atan2", 6, NULL, atan2l},
    {"atanh", 5, atanhl, NULL}, {"cbrt", 2, cbrtl, NULL},      {"cos", 4, cosl, NULL},
    {"cosh", 4, coshl, NULL},   {"erf", 16, erfl, NULL},       {"erfc", 16, erfcl, NULL},
    {"exp", 3, expl, NULL},     {"exp10", 3, exp10l, NULL},    {"exp2", 3, exp2l, NULL},
    {"expm1", 3, expm1l, NULL}, {"fmod", 0, NULL, fmodl},      {"hypot", 4, NULL, hypotl},
    {"log", 3, logl, NULL},     {"log10", 3, log10l, NULL},    {"log1p", 2, log1pl, NULL},
    {"log2", 3, log2l, NULL},   {"pow", 16, NULL, powl},       {"remainder", 0, NULL, remainderl},
    {"sin", 4, sinl, NULL},     {"sinh", 4, sinhl, NULL},      {"tan", 5, tanl, NULL},
    {"tanh", 5, tanhl, NULL},   {"tgamma", 16, tgammal, NULL},
};

typedef struct {
    const char *name;
    size_t size;
    int digits, least_exponent, end_exponent;
} format;

static const format formats[] = {
    {"float", sizeof(float), FLT_MANT_DIG, FLT_MIN_EXP, FLT_MAX_EXP},
    {"double", sizeof(double), DBL_MANT_DIG, DBL_MIN_EXP, DBL_MAX_EXP},
};

static const double special_values[] = {
    0,       1,        2,         3,       0.5, 88.9,     710.1, FLT_MAX,       DBL_MAX,
    FLT_MIN, 0x1p-149, 0x1p-1074, 0x1p100, NAN, INFINITY, G_PI,  0x1.3c1734p-13};
enum { SPECIALS = 2 * G_N_ELEMENTS(special_values) };

static long double load(const format *type, const void *array, size_t i)
{
    return type->size == sizeof(float) ? ((const float *)array)[i] : ((const double *)array)[i];
}

static void store(const format *type, void *array, size_t i, double value)
{
    if (type->size == sizeof(float))
        ((float *)array)[i] = (float)value;
    else
        ((double *)array)[i] = value;
}

/* Every pair of special values, and then numbers of every size and of moderate size in turn. */
static void *make_operands(const format *type, size_t count, gboolean second)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(second);
    void *operands = g_malloc_n(count, type->size);
    for (size_t i = 0; i < count; i++) {
        const size_t special = second ? i / SPECIALS : i % SPECIALS;
        const int exponent = i % 4 ? g_rand_int_range(random, -3, 12)
                                   : g_rand_int_range(random, type->least_exponent - type->digits,
                                                      type->end_exponent + 1);
        store(type, operands, i,
              i / SPECIALS < SPECIALS ? special_values[special / 2] * (special % 2 ? -1 : 1)
                                      : ldexp(g_rand_double_range(random, -1, 1), exponent));
    }
    return operands;
}

static double error_in_ulps(const format *type, long double result, long double exact)
{
    if (isnan(result) || isnan(exact))
        return isnan(result) && isnan(exact) ? 0 : INFINITY;
    if (result == exact)
        return !signbit(result) == !signbit(exact) ? 0 : INFINITY;
    const long double overflow = ldexpl(1, type->end_exponent);
    result = CLAMP(result, -overflow, overflow);
    exact = CLAMP(exact, -overflow, overflow);
    const int exponent = CLAMP(ilogbl(exact), type->least_exponent - 1, type->end_exponent - 1);
    return (double)ldexpl(fabsl(result - exact), type->digits - 1 - exponent);
}

/* The other devices are simulated, and slow. */
static size_t count_samples(const test_cl *cl)
{
    cl_device_type type = 0;
    clGetDeviceInfo(cl->device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    const size_t count = type & CL_DEVICE_TYPE_CPU ? 1 << 14 : 1 << 11;
    return g_test_thorough() ? 256 * count : count;
}

static void check_accuracy(const test_cl *cl, const function *f, const format *type)
{
    const size_t count = count_samples(cl);
    g_autofree void *x = make_operands(type, count, FALSE);
    g_autofree void *y = make_operands(type, count, TRUE);
    g_autofree char *options =
        g_strdup_printf("-DREAL=%s -DFUNCTION=%s -DARITY=%d", type->name, f->name, 2 - !f->binary);
    g_auto(cl_program) program = test_cl_build(cl, "compiler/programs/apply.cl", options);
    g_auto(cl_kernel) kernel = test_cl_kernel(program, "apply");
    g_auto(cl_mem) first = test_cl_buffer(cl, count * type->size, x);
    g_auto(cl_mem) second = test_cl_buffer(cl, count * type->size, y);
    g_auto(cl_mem) out = test_cl_buffer(cl, count * type->size, NULL);
    test_cl_set_args(kernel, ARG(first), ARG(second), ARG(out));
    test_cl_launch(cl, kernel, (test_range){.global = {count}});
    g_autofree void *results = test_cl_read(cl, out);

    double greatest = 0;
    size_t worst = 0;
    for (size_t i = 0; i < count; i++) {
        const long double a = load(type, x, i);
        const long double exact = f->binary ? f->binary(a, load(type, y, i)) : f->unary(a);
        const double error = error_in_ulps(type, load(type, results, i), exact);
        if (f->unary == sinl || f->unary == cosl)
            g_assert_false(fabsl(load(type, results, i)) > 1);
        if (error > greatest) {
            greatest = error;
            worst = i;
        }
    }
    g_test_message("%s %s: %.2f ulp at %La, %La, giving %La", type->name, f->name, greatest,
                   load(type, x, worst), load(type, y, worst), load(type, results, worst));
    if (greatest > f->ulps)
        g_test_fail();
}

static void test_function(const void *f)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        check_accuracy(cl, f, &formats[i]);
}

static float tiny_exponential(const test_cl *cl, const char *option)
{
    g_autofree char *options = g_strconcat("-DREAL=float -DFUNCTION=exp2 -DARITY=1 ", option, NULL);
    g_auto(cl_program) program = test_cl_build(cl, "compiler/programs/apply.cl", options);
    g_auto(cl_kernel) kernel = test_cl_kernel(program, "apply");
    g_auto(cl_mem) buffer = test_cl_buffer(cl, sizeof(float), &(float){-140});
    test_cl_set_args(kernel, ARG(buffer), ARG(buffer), ARG(buffer));
    test_cl_launch(cl, kernel, (test_range){.global = {1}});
    g_autofree float *result = test_cl_read(cl, buffer);
    return *result;
}

static void test_subnormals_are_flushed_only_on_request(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
#ifdef __x86_64__
    g_assert_cmpfloat(tiny_exponential(cl, "-cl-denorms-are-zero"), ==, 0);
#endif
    g_assert_cmpfloat(tiny_exponential(cl, ""), ==, 0x1p-140F);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        g_autofree char *path = g_strconcat("/accuracy/", functions[i].name, NULL);
        g_test_add_data_func(path, &functions[i], test_function);
    }
    g_test_add_func("/subnormals/flushed-only-on-request",
                    test_subnormals_are_flushed_only_on_request);
    return g_test_run();
}
