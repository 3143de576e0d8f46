/* Each marks `out` by way of loaded indices. test_inspection.c also compiles this as C.
 *
 * `index` holds n rows of `width` numbers, each near its row's; `start` holds n + 1 rising ones. */
/* NOLINTBEGIN(misc-unused-parameters) */
#ifdef __OPENCL_VERSION__
#define MARK(at) out[at] = 1
#endif
#define INDEXED(name)                                                                              \
    kernel void name(global int *out, global const int *index, global const int *start, int n,     \
                     int width)

INDEXED(compressed_rows)
{
    int row = get_global_id(0);
    for (int k = start[row]; k < start[row + 1]; k++)
        MARK(index[k]);
}

INDEXED(rows_by_length)
{
    int row = get_global_id(0);
    int length = start[row + 1] - start[row];
    for (int k = 0; k < length && k < width; k++)
        MARK(index[start[row] + k]);
}

INDEXED(rows_backwards)
{
    int row = get_global_id(0);
    for (int k = start[row + 1] - 1; k >= start[row]; k--)
        MARK(index[k]);
}

INDEXED(rows_by_group)
{
    int row = get_group_id(0) * get_local_size(0);
    for (int k = start[row] + get_local_id(0); k < start[row + get_local_size(0)];
         k += get_local_size(0))
        MARK(index[k]);
}

/* Here the rows are columns, and -1 pads them. */
INDEXED(padded_columns)
{
    for (int k = 0; k < width; k++) {
        int column = index[k * n + get_global_id(0)];
        if (column != -1)
            MARK(column);
    }
}

INDEXED(bounded_columns)
{
    for (int k = 0; k < width; k++) {
        unsigned column = index[k * n + get_global_id(0)];
        if (column < (unsigned)n)
            MARK(column);
    }
}

INDEXED(one_field)
{
    MARK(n - 1 - index[get_global_id(0) * width + 1]);
}

INDEXED(twice_loaded)
{
    MARK(min(index[index[get_global_id(0) * width] * width] + 2, n - 1));
}

INDEXED(arithmetic)
{
    int loaded = index[get_global_id(0) * width];
    MARK(((loaded & 0xffffff) >> 1) + (loaded / 4) + (loaded % 3) + ((loaded & ~7) >> 3));
}

INDEXED(periodic)
{
    MARK((index[get_global_id(0) * width] + 50) % n);
}
/* NOLINTEND(misc-unused-parameters) */
