/* The file that STREAMOCL_LLDG names. It is written at exit, so each program is a child process. */
#include "support/opencl.h"

#include <glib/gstdio.h>
#include <string.h>

enum { GROUP = 64, GROUPS = 32, ITEMS = GROUP * GROUPS };

typedef struct {
    char *text;
    guint nodes;       /* work-groups */
    GHashTable *edges; /* between work-groups, as "k0_1 -> k1_1" */
} drawing;

static void drawing_free(drawing *graph)
{
    g_free(graph->text);
    g_hash_table_unref(graph->edges);
    g_free(graph);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(drawing, drawing_free)

static const char *own_path;

static void run(const char *const *argv, char **environment)
{
    g_autoptr(GError) error = NULL;
    int status = 0;
    g_spawn_sync(NULL, (char **)argv, environment, G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL,
                 NULL, NULL, NULL, NULL, &status, &error);
    g_assert_no_error(error);
    g_assert_cmpint(status, ==, 0);
}

static drawing *draw(const char *program, const char *argument, const char *mode)
{
    g_autofree char *folder = g_dir_make_tmp("drawing-XXXXXX", NULL);
    g_autofree char *path = g_build_filename(folder, "lldg.dot", NULL);
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "STREAMOCL_LLDG", path, TRUE);
    environment = g_environ_setenv(environment, "STREAMOCL_MODE", mode, TRUE);
    run((const char *[]){program, argument, NULL}, environment);
    run((const char *[]){"nop", "-p", path, NULL}, NULL); /* Graphviz's syntax check */

    drawing *graph = g_new0(drawing, 1);
    graph->edges = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_assert_true(g_file_get_contents(path, &graph->text, NULL, NULL));
    g_unlink(path);
    g_rmdir(folder);
    g_auto(GStrv) lines = g_strsplit(graph->text, "\n", -1);
    for (char **line = lines; *line != NULL; line++) {
        if (!g_str_has_prefix(*line, "  k"))
            continue;
        if (strstr(*line, " -> k") != NULL)
            g_assert_true(
                g_hash_table_add(graph->edges, g_strndup(*line + 2, strcspn(*line, "[") - 3)));
        graph->nodes += strstr(*line, " -> ") == NULL;
    }
    return graph;
}

static void assert_edge(const drawing *graph, int launch, int group, int to_launch, int to_group)
{
    g_autofree char *edge = g_strdup_printf("k%d_%d -> k%d_%d", launch, group, to_launch, to_group);
    g_assert_cmpstr(g_hash_table_lookup(graph->edges, edge), ==, edge);
}

/* ---- The child's programs ---- */

static void copy(const test_cl *cl, cl_program program, const char *name, cl_mem in, cl_mem out,
                 size_t items)
{
    g_auto(cl_kernel) kernel = test_cl_kernel(program, name);
    test_cl_set_args(kernel, ARG(in), ARG(out));
    test_cl_launch(cl, kernel, (test_range){.global = {items}, .local = {GROUP}});
}

/* A copy joins two launches. The launch between them in the queue has nothing to do with them. */
static void enqueue_fusable(const test_cl *cl, cl_program program, cl_mem a, cl_mem b, cl_mem c)
{
    enum { BYTES = ITEMS * sizeof(cl_int) };
    g_auto(cl_mem) result = test_cl_buffer(cl, BYTES, NULL);
    g_auto(cl_mem) other = test_cl_buffer(cl, BYTES, NULL);
    g_auto(cl_event) gate = clCreateUserEvent(cl->context, NULL);
    assert_cl(clEnqueueBarrierWithWaitList(cl->queue, 1, &gate, NULL));
    copy(cl, program, "copy", a, b, ITEMS);
    copy(cl, program, "gather", a, other, ITEMS);
    assert_cl(clEnqueueCopyBuffer(cl->queue, b, c, 0, 0, BYTES, 0, NULL, NULL));
    copy(cl, program, "copy", c, result, ITEMS);
    assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_cl(clFinish(cl->queue));
}

static int run_program(const char *name)
{
    enum { SIDE = 1024, LARGE = 100000 * GROUP };
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_program) program = test_cl_build(cl, "scheduler/drawing.cl", NULL);
    size_t items = g_str_equal(name, "large") ? LARGE : ITEMS;
    size_t bytes = MAX(items, (size_t)SIDE * SIDE) * sizeof(cl_int);
    g_auto(cl_mem) a = test_cl_buffer(cl, bytes, NULL);
    g_auto(cl_mem) b = test_cl_buffer(cl, bytes, NULL);
    g_auto(cl_mem) c = test_cl_buffer(cl, bytes, NULL);

    if (g_str_equal(name, "fusable")) {
        enqueue_fusable(cl, program, a, b, c);
        return 0;
    }
    if (g_str_equal(name, "stencil")) {
        g_auto(cl_kernel) kernel = test_cl_kernel(program, "plus");
        for (int step = 0; step < 2; step++) {
            cl_mem in = step == 0 ? a : b;
            cl_mem out = step == 0 ? b : c;
            test_cl_set_args(kernel, ARG(in), ARG(out), ARG_VALUE(cl_int, SIDE),
                             ARG_VALUE(cl_int, SIDE));
            test_cl_launch(cl, kernel, (test_range){.global = {SIDE, SIDE}, .local = {16, 16}});
        }
        return 0;
    }
    copy(cl, program, "copy", a, b, items);
    if (g_str_equal(name, "finished"))
        assert_cl(clFinish(cl->queue));
    if (g_str_equal(name, "hazards")) {
        copy(cl, program, "copy", c, a, items);
        copy(cl, program, "copy", c, a, items);
        copy(cl, program, "copy", a, b, items);
        return 0;
    }
    if (g_str_equal(name, "conditional")) {
        copy(cl, program, "copy_positive", c, b, items / 2);
        copy(cl, program, "copy", b, c, items);
        return 0;
    }
    if (g_str_equal(name, "transfer")) {
        assert_cl(
            clEnqueueCopyBuffer(cl->queue, b, c, 0, 0, GROUP * sizeof(cl_int), 0, NULL, NULL));
        copy(cl, program, "copy", c, a, items);
        return 0;
    }
    copy(cl, program, g_str_equal(name, "indirect") ? "gather" : "copy", b, c, items);
    if (!g_str_equal(name, "indirect"))
        copy(cl, program, "copy", c, a, items); /* its edge from the first is implied */
    return 0;
}

/* ---- Tests ---- */

static void test_copy_chain_is_one_to_one(void)
{
    g_autoptr(drawing) graph = draw(own_path, "chain", "stream");
    g_assert_cmpuint(graph->nodes, ==, 3L * GROUPS);
    g_assert_cmpuint(g_hash_table_size(graph->edges), ==, 2L * GROUPS);
    for (int g = 0; g < GROUPS; g++) {
        assert_edge(graph, 0, g, 1, g);
        assert_edge(graph, 1, g, 2, g);
    }
}

static void test_independent_of_timing_and_mode(void)
{
    g_autoptr(drawing) streamed = draw(own_path, "chain", "stream");
    g_autoptr(drawing) finished = draw(own_path, "finished", "stream");
    g_autoptr(drawing) normal = draw(own_path, "chain", "normal");
    g_assert_cmpstr(finished->text, ==, streamed->text);
    g_assert_cmpstr(normal->text, ==, streamed->text);
}

static void test_wavefront(const void *size)
{
    int blocks = (int)g_ascii_strtoll(size, NULL, 10);
    g_autoptr(drawing) graph = draw(ALIGN_PATH, size, "stream");
    g_assert_cmpint(graph->nodes, ==, (gint64)blocks * blocks);
    g_assert_cmpint(g_hash_table_size(graph->edges), ==, 2L * blocks * (blocks - 1));
    for (int y = 0; y < blocks; y++) {
        for (int x = 0; x < blocks; x++) {
            int d = x + y;
            int group = x - MAX(0, d - blocks + 1);
            int above = x - MAX(0, d - blocks);
            if (y > 0)
                assert_edge(graph, d - 1, above, d, group);
            if (x > 0)
                assert_edge(graph, d - 1, above - 1, d, group);
        }
    }
}

static void test_stencil_has_five_producers(void)
{
    g_autoptr(drawing) graph = draw(own_path, "stencil", "stream");
    g_assert_cmpuint(g_hash_table_size(graph->edges), ==, (5 * 64 * 64) - (4 * 64));
    assert_edge(graph, 0, 1, 1, 65);
    assert_edge(graph, 0, 66, 1, 65);
}

static void test_indirect_read_needs_all(void)
{
    g_autoptr(drawing) graph = draw(own_path, "indirect", "stream");
    g_assert_cmpuint(g_hash_table_size(graph->edges), ==, (guint64)GROUPS * GROUPS);
}

static void test_transfer_is_a_node(void)
{
    g_autoptr(drawing) graph = draw(own_path, "transfer", "stream");
    g_assert_nonnull(strstr(graph->text, "k0_0 -> t0 [label=\" RAW out\"]"));
    g_assert_nonnull(strstr(graph->text, "t0 -> k1_0 [label=\" RAW in\"]"));
    g_assert_cmpuint(g_hash_table_size(graph->edges), ==, GROUPS - 1);
}

static void test_large_graph_has_tiles(void)
{
    g_autoptr(drawing) graph = draw(own_path, "large", "stream");
    g_assert_nonnull(strstr(graph->text, "label=\"Nodes are tiles of up to 4 work-groups\""));
    g_assert_cmpuint(graph->nodes, ==, 75000);
    g_assert_cmpuint(g_hash_table_size(graph->edges), ==, 50000);
    assert_edge(graph, 1, 8, 2, 8);
}

static void test_edges_name_hazard_and_buffer(void)
{
    g_autoptr(drawing) graph = draw(own_path, "hazards", "stream");
    g_assert_nonnull(strstr(graph->text, "k0_0 -> k1_0 [label=\" WAR out\", style=dashed"));
    g_assert_nonnull(strstr(graph->text, "k1_0 -> k2_0 [label=\" WAW out\", style=dotted"));
    g_assert_nonnull(strstr(graph->text, "k2_0 -> k3_0 [label=\" RAW in\"]"));
    g_assert_nonnull(strstr(graph->text, "k2_1 -> k3_1 [tooltip=\"RAW in\"]"));
    g_assert_nonnull(strstr(graph->text, ">3: copy (32)</td>"));
}

static void test_possible_flow_is_hollow(void)
{
    g_autoptr(drawing) graph = draw(own_path, "conditional", "stream");
    g_assert_nonnull(strstr(graph->text, "k1_0 -> k2_0 [label=\" RAW in\", arrowhead=empty]"));
    g_assert_nonnull(strstr(graph->text, "hollow head"));
    g_autoptr(drawing) indirect = draw(own_path, "indirect", "stream");
    g_assert_nonnull(strstr(indirect->text, "k0_1 -> k1_0 [tooltip=\"RAW in\", arrowhead=empty]"));
    for (const char *const *name = (const char *[]){"chain", "stencil", NULL}; *name; name++) {
        g_autoptr(drawing) certain = draw(own_path, *name, "stream");
        g_assert_null(strstr(certain->text, "arrowhead"));
        g_assert_null(strstr(certain->text, "hollow head"));
    }
}

static void test_settings_bound_the_size(void)
{
    g_setenv("STREAMOCL_LLDG_WIDTH", "5", TRUE);
    g_setenv("STREAMOCL_LLDG_COMMANDS", "2", TRUE);
    g_autoptr(drawing) graph = draw(own_path, "chain", "stream");
    g_unsetenv("STREAMOCL_LLDG_WIDTH");
    g_unsetenv("STREAMOCL_LLDG_COMMANDS");
    g_assert_nonnull(strstr(graph->text, "up to 7 work-groups; the last 1 commands are left out"));
    g_assert_cmpuint(graph->nodes, ==, 10);
    assert_edge(graph, 0, 28, 1, 28);
}

/* A host that is held up may have its chain issued in pieces, so this may take several runs. */
static drawing *draw_fused(const char *commands)
{
    g_setenv("STREAMOCL_FUSE_AFTER", "0", TRUE);
    g_setenv("STREAMOCL_TILE_SIZE", "1024", TRUE);
    g_setenv("STREAMOCL_LLDG_COMMANDS", commands, TRUE);
    drawing *graph = NULL;
    for (int attempt = 0; attempt < 20; attempt++) {
        g_clear_pointer(&graph, drawing_free);
        graph = draw(own_path, "fusable", "stream");
        if (strstr(graph->text, "label=\"fused: copy+copy+copy\"") != NULL)
            break;
    }
    g_unsetenv("STREAMOCL_FUSE_AFTER");
    g_unsetenv("STREAMOCL_TILE_SIZE");
    g_unsetenv("STREAMOCL_LLDG_COMMANDS");
    return graph;
}

/* The nodes in the graph's only frame. */
static char *framed_nodes(const drawing *graph)
{
    const char *frame = strstr(graph->text, "cluster_fused_0 { label=\"fused: copy+copy+copy\"");
    g_assert_nonnull(frame);
    g_assert_null(strstr(graph->text, "cluster_fused_1"));
    g_autofree char *line = g_strndup(frame, strcspn(frame, "}"));
    return g_strstrip(g_strdup(strrchr(line, ';') + 1));
}

static void append_groups(GString *nodes, int launch)
{
    for (int g = 0; g < GROUPS; g++)
        g_string_append_printf(nodes, "k%d_%d ", launch, g);
}

static gboolean skips_without_fusion(void)
{
    gboolean is_checked = g_strcmp0(g_getenv("STREAMOCL_CHECK"), "1") == 0;
    if (is_checked)
        g_test_skip("checked launches are not fused");
    return is_checked;
}

static void test_fused_group_has_a_frame(void)
{
    if (skips_without_fusion())
        return;
    g_autoptr(drawing) fused = draw_fused("4");
    g_autoptr(GString) expected = g_string_new(NULL);
    append_groups(expected, 0);
    g_string_append(expected, "t0 ");
    append_groups(expected, 2);
    g_autofree char *nodes = framed_nodes(fused);
    g_assert_cmpstr(nodes, ==, g_strchomp(expected->str));

    /* But for the frame and its line in the legend, it is the graph of normal mode. */
    g_autoptr(GRegex) marks =
        g_regex_new("  subgraph cluster_fused.*\\n|</tr>\\n.*frame: commands.*?</td>", 0, 0, NULL);
    g_autofree char *rest = g_regex_replace_literal(marks, fused->text, -1, 0, "", 0, NULL);
    g_autoptr(drawing) normal = draw(own_path, "fusable", "normal");
    g_assert_nonnull(strstr(fused->text, "frame: commands that ran as one fused kernel"));
    g_assert_cmpstr(rest, ==, normal->text);
}

static void test_frame_has_only_drawn_commands(void)
{
    if (skips_without_fusion())
        return;
    g_autoptr(drawing) fused = draw_fused("2");
    g_autoptr(GString) expected = g_string_new(NULL);
    append_groups(expected, 0);
    g_autofree char *nodes = framed_nodes(fused);
    g_assert_cmpstr(nodes, ==, g_strchomp(expected->str));
}

int main(int argc, char **argv)
{
    own_path = argv[0];
    g_test_init(&argc, &argv, NULL);
    if (argc == 2)
        return run_program(argv[1]);
    g_test_add_func("/drawing/copy-chain-is-one-to-one", test_copy_chain_is_one_to_one);
    g_test_add_func("/drawing/independent-of-timing-and-mode", test_independent_of_timing_and_mode);
    g_test_add_data_func("/drawing/wavefront/1", "1", test_wavefront);
    g_test_add_data_func("/drawing/wavefront/5", "5", test_wavefront);
    g_test_add_data_func("/drawing/wavefront/64", "64", test_wavefront);
    g_test_add_func("/drawing/stencil-has-five-producers", test_stencil_has_five_producers);
    g_test_add_func("/drawing/indirect-read-needs-all", test_indirect_read_needs_all);
    g_test_add_func("/drawing/transfer-is-a-node", test_transfer_is_a_node);
    g_test_add_func("/drawing/large-graph-has-tiles", test_large_graph_has_tiles);
    g_test_add_func("/drawing/edges-name-hazard-and-buffer", test_edges_name_hazard_and_buffer);
    g_test_add_func("/drawing/possible-flow-is-hollow", test_possible_flow_is_hollow);
    g_test_add_func("/drawing/settings-bound-the-size", test_settings_bound_the_size);
    g_test_add_func("/drawing/fused-group-has-a-frame", test_fused_group_has_a_frame);
    g_test_add_func("/drawing/frame-has-only-drawn-commands", test_frame_has_only_drawn_commands);
    return g_test_run();
}
