/* Probing the hosts whose proc/ and sys/ files lie under hosts/. */
#include "topology.h"

#include <glib.h>

static cpu_topology probe(const char *host)
{
    static const int processors[] = {2, 3, 4, 5, 10};
    cpu_set_t allowed;
    CPU_ZERO(&allowed);
    for (size_t i = 0; i < G_N_ELEMENTS(processors); i++)
        CPU_SET(processors[i], &allowed);
    return cpu_topology_probe(g_test_get_filename(G_TEST_DIST, "driver/hosts", host, NULL),
                              &allowed, sizeof allowed);
}

static void test_caches(void)
{
    cpu_topology server = probe("server");
    g_assert_cmpuint(server.private_cache_bytes, ==, 1 << 20);
    g_assert_cmpuint(server.last_cache_bytes, ==, 30 << 20);
    g_assert_cmpuint(server.last_cache_sharers, ==, 3);
    g_assert_cmpuint(server.cache_line_bytes, ==, 128);
}

static void test_identity(void)
{
    cpu_topology server = probe("server");
    g_assert_cmpstr(server.model, ==, "Example Server");
    g_assert_cmpstr(server.vendor, ==, "Intel");
    g_assert_cmpuint(server.clock_mhz, ==, 2400);
}

static void test_nested_groups(void)
{
    cpu_topology server = probe("server");
    g_assert_cmpuint(server.processors, ==, 3);
    g_assert_cmpuint(server.memory_bytes, ==, 256 << 20);
}

static void test_container(void)
{
    cpu_topology container = probe("container");
    g_assert_cmpuint(container.processors, ==, 1);
    g_assert_cmpuint(container.memory_bytes, ==, 128 << 20);
}

static void test_no_files(void)
{
    cpu_topology bare = probe("missing");
    g_assert_cmpuint(bare.processors, ==, 5);
    g_assert_cmpuint(bare.private_cache_bytes, >, 0);
    g_assert_cmpuint(bare.last_cache_sharers, >, 0);
    g_assert_cmpuint(bare.memory_bytes, >, 0);
}

static void write_file(const char *root, const char *name, int processor, const char *format,
                       int value)
{
    g_autofree char *path =
        g_strdup_printf("%s/sys/devices/system/cpu/cpu%d/%s", root, processor, name);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *text = g_strdup_printf(format, value);
    g_assert_cmpint(g_mkdir_with_parents(folder, 0700), ==, 0);
    g_assert_true(g_file_set_contents(path, text, -1, NULL));
}

/* Processors p and p + 4 share a core. Odd cores lie on a second node, and core 3 is a slow one. */
static streamocl_cluster_info *place(uint32_t clusters)
{
    const char *root = g_test_get_filename(G_TEST_BUILT, "driver/two-nodes", NULL);
    cpu_set_t allowed;
    CPU_ZERO(&allowed);
    for (int p = 0; p < 8; p++) {
        CPU_SET(p, &allowed);
        write_file(root, "topology/thread_siblings_list", p, "%d,7\n", p % 4);
        write_file(root, p % 2 ? "node1" : "node0", p, "%d", 0);
        write_file(root, "cpu_capacity", p, "%d\n", p % 4 == 3 ? 512 : 1024);
        write_file(root, "cache/index0/level", p, "%d\n", 3);
        write_file(root, "cache/index0/shared_cpu_list", p, "%d,6\n", p % 2);
    }
    return cpu_topology_place(root, &allowed, sizeof allowed, clusters);
}

static void test_neighbours_share_most(void)
{
    static const int32_t order[] = {0, 4, 2, 6, 1, 5, 3, 7};
    g_autofree streamocl_cluster_info *places = place(8);
    for (uint32_t c = 0; c < 8; c++) {
        g_assert_cmpint(places[c].processor, ==, order[c]);
        g_assert_cmpuint(places[c].core, ==, order[c] % 4);
        g_assert_cmpuint(places[c].cache_domain, ==, c / 4);
        g_assert_cmpuint(places[c].node, ==, c / 4);
        g_assert_cmpuint(places[c].capacity, ==, places[0].capacity / (c < 6 ? 1 : 2));
    }
}

static void test_a_cluster_for_each_core(void)
{
    static const int32_t order[] = {0, 2, 1, 3};
    g_autofree streamocl_cluster_info *places = place(4);
    for (uint32_t c = 0; c < 4; c++)
        g_assert_cmpint(places[c].processor, ==, order[c]);
}

static void test_other_counts_are_not_placed(void)
{
    for (uint32_t clusters = 3; clusters <= 9; clusters += 3) {
        g_autofree streamocl_cluster_info *places = place(clusters);
        for (uint32_t c = 0; c < clusters; c++)
            g_assert_cmpint(places[c].processor, ==, -1);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/topology/caches-are-shared-among-allowed-processors", test_caches);
    g_test_add_func("/topology/identity", test_identity);
    g_test_add_func("/topology/limits/of-nested-version-2-groups", test_nested_groups);
    g_test_add_func("/topology/limits/of-a-version-1-container", test_container);
    g_test_add_func("/topology/has-defaults", test_no_files);
    g_test_add_func("/topology/places/neighbours-share-most", test_neighbours_share_most);
    g_test_add_func("/topology/places/a-cluster-for-each-core", test_a_cluster_for_each_core);
    g_test_add_func("/topology/places/not-for-other-counts", test_other_counts_are_not_placed);
    return g_test_run();
}
