/* cl_streamocl_streaming, through the ICD loader. Recording lasts, so the tests' order matters. */
#include "support/opencl.h"

#include <jansson.h>
#include <streamocl/cl_ext.h>
#include <string.h>

enum { ITEMS = 1 << 20, GROUPS = 1 << 12, PAIRS = 20 };

#define FUNCTION(cl, name)                                                                         \
    ((name##_fn)clGetExtensionFunctionAddressForPlatform((cl)->platform, #name))

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

static void CL_CALLBACK keep_text(const char *text, size_t length, void *kept)
{
    g_assert_cmpuint(strlen(text), ==, length);
    *(char **)kept = g_strdup(text);
}

static char *fetch(const test_cl *cl, cl_report_streamocl report)
{
    char *text = NULL;
    assert_cl(FUNCTION(cl, clGetReportSTREAMOCL)(cl->platform, report, keep_text, &text));
    return text;
}

static json_int_t counter(const test_cl *cl, const char *name)
{
    g_autofree char *text = fetch(cl, CL_REPORT_COUNTERS_STREAMOCL);
    g_autoptr(json_t) counters = json_loads(text, 0, NULL);
    g_assert_true(json_is_integer(json_object_get(counters, name)));
    return json_integer_value(json_object_get(counters, name));
}

static void run_pairs(const test_cl *cl, int pairs)
{
    g_auto(cl_program) program = test_cl_build(cl, "tool/scenario.cl", NULL);
    g_auto(cl_kernel) kernel = test_cl_kernel(program, "consume");
    g_auto(cl_mem) a = test_cl_buffer(cl, ITEMS * sizeof(cl_int), NULL);
    g_auto(cl_mem) b = test_cl_buffer(cl, ITEMS * sizeof(cl_int), NULL);
    for (int i = 0; i < 2 * pairs; i++) {
        test_cl_set_args(kernel, ARG_VALUE(cl_mem, i % 2 ? b : a),
                         ARG_VALUE(cl_mem, i % 2 ? a : b));
        test_cl_launch(cl, kernel, (test_range){.global = {ITEMS}, .local = {ITEMS / GROUPS}});
    }
    g_autofree cl_int *result = test_cl_read(cl, a);
    g_assert_cmpint(result[ITEMS - 1], ==, 2L * pairs);
    assert_cl(clFinish(cl->queue));
}

static void test_is_listed(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    char names[4096];
    assert_cl(clGetPlatformInfo(cl->platform, CL_PLATFORM_EXTENSIONS, sizeof names, names, NULL));
    g_assert_nonnull(strstr(names, CL_STREAMOCL_STREAMING_EXTENSION_NAME));
}

static void test_loader_finds_functions_without_a_platform(void)
{
    static const char *const stems[] = {"clSetCommandQueueMode", "clStartRecording", "clGetReport"};
    g_autoptr(test_cl) cl = test_cl_open(0);
    for (size_t i = 0; i < G_N_ELEMENTS(stems); i++) {
        g_autofree char *short_name = g_strconcat(stems[i], "SOCL", NULL);
        g_autofree char *long_name = g_strconcat(stems[i], "STREAMOCL", NULL);
        void *function = clGetExtensionFunctionAddress(short_name);
        g_assert_nonnull(function);
        g_assert_true(function ==
                      clGetExtensionFunctionAddressForPlatform(cl->platform, short_name));
        g_assert_true(function ==
                      clGetExtensionFunctionAddressForPlatform(cl->platform, long_name));
    }
}

static void test_rejects_bad_calls(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    clSetCommandQueueModeSTREAMOCL_fn set_mode = FUNCTION(cl, clSetCommandQueueModeSTREAMOCL);
    clGetReportSTREAMOCL_fn get_report = FUNCTION(cl, clGetReportSTREAMOCL);
    g_assert_cmpint(set_mode(NULL, 0, NULL), ==, CL_INVALID_COMMAND_QUEUE);
    g_assert_cmpint(set_mode(cl->queue, 3, NULL), ==, CL_INVALID_VALUE);
    g_assert_cmpint(FUNCTION(cl, clStartRecordingSTREAMOCL)(NULL), ==, CL_INVALID_PLATFORM);
    g_assert_cmpint(get_report(NULL, 0, keep_text, NULL), ==, CL_INVALID_PLATFORM);
    g_assert_cmpint(get_report(cl->platform, 2, keep_text, NULL), ==, CL_INVALID_VALUE);
    g_assert_cmpint(get_report(cl->platform, 0, NULL, NULL), ==, CL_INVALID_VALUE);
    g_assert_cmpint(get_report(cl->platform, CL_REPORT_GRAPH_STREAMOCL, keep_text, NULL), ==,
                    CL_INVALID_OPERATION);
}

static void test_mode_belongs_to_the_queue(void)
{
    g_autoptr(test_cl) serial = test_cl_open(0);
    g_autoptr(test_cl) other = test_cl_open(0);
    clSetCommandQueueModeSTREAMOCL_fn set_mode = FUNCTION(serial, clSetCommandQueueModeSTREAMOCL);
    cl_queue_mode_streamocl old = CL_QUEUE_MODE_LAZY_STREAMOCL;
    assert_cl(set_mode(serial->queue, CL_QUEUE_MODE_NORMAL_STREAMOCL, &old));
    g_assert_cmpuint(old, ==, CL_QUEUE_MODE_STREAM_STREAMOCL);

    json_int_t before = counter(serial, "launches_streamed");
    run_pairs(serial, PAIRS);
    g_assert_cmpint(counter(serial, "launches_streamed"), ==, before);
    run_pairs(other, PAIRS);
    g_assert_cmpint(counter(serial, "launches_streamed"), >, before);
}

static void test_graph_starts_with_the_recording(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    for (int recording = 0; recording < 2; recording++) {
        assert_cl(FUNCTION(cl, clStartRecordingSTREAMOCL)(cl->platform));
        json_int_t first = counter(cl, "launches");
        run_pairs(cl, 1);
        g_autofree char *graph = fetch(cl, CL_REPORT_GRAPH_STREAMOCL);
        g_autofree char *edge = g_strdup_printf("k%lld_7 -> k%lld_7 ", first, first + 1);
        g_autofree char *earlier = g_strdup_printf("k%lld_", first - 1);
        g_assert_nonnull(strstr(graph, edge));
        g_assert_null(strstr(graph, earlier));
    }
    g_autofree char *counters = fetch(cl, CL_REPORT_COUNTERS_STREAMOCL);
    g_assert_nonnull(strstr(counters, "\"name\": \"consume\""));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/extension/is-listed", test_is_listed);
    g_test_add_func("/extension/loader-finds-functions-without-a-platform",
                    test_loader_finds_functions_without_a_platform);
    g_test_add_func("/extension/rejects-bad-calls", test_rejects_bad_calls);
    g_test_add_func("/extension/mode-belongs-to-the-queue", test_mode_belongs_to_the_queue);
    g_test_add_func("/extension/graph-starts-with-the-recording",
                    test_graph_starts_with_the_recording);
    return g_test_run();
}
