/* Images and samplers, from the host's side. */
#include "api/common.h"

static const size_t zero[] = {0, 0, 0};
static const cl_image_format bytes = {CL_R, CL_UNSIGNED_INT8};

static cl_mem new_image(const test_cl *cl, cl_image_format format, cl_image_desc desc, void *pixels)
{
    cl_int status = CL_SUCCESS;
    cl_mem image = clCreateImage(cl->context, pixels ? CL_MEM_COPY_HOST_PTR : 0, &format, &desc,
                                 pixels, &status);
    assert_cl(status);
    return image;
}

static cl_image_desc plane(size_t width, size_t height)
{
    return (cl_image_desc){
        .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = width, .image_height = height};
}

static void test_fill_converts_the_colour(void)
{
    static const cl_float real[] = {0.5F, -2.0F, 0.25F, 1.0F};
    static const cl_int integer[] = {-200, 3, 70000, 4};
    static const struct {
        cl_image_format format;
        const void *colour;
        size_t size;
        guint8 pixel[8];
    } cases[] = {
        {{CL_RGBA, CL_UNORM_INT8}, real, 4, {128, 0, 64, 255}},
        {{CL_BGRA, CL_UNORM_INT8}, real, 4, {64, 0, 128, 255}},
        {{CL_ARGB, CL_SNORM_INT8}, real, 4, {127, 64, 0x80, 32}},
        {{CL_RA, CL_HALF_FLOAT}, real, 4, {0, 0x38, 0, 0x3c}},
        {{CL_A, CL_UNORM_INT16}, real, 2, {0xff, 0xff}},
        {{CL_LUMINANCE, CL_FLOAT}, real, 4, {0, 0, 0, 0x3f}},
        {{CL_RG, CL_SIGNED_INT8}, integer, 2, {0x80, 3}},
        {{CL_RGBA, CL_UNSIGNED_INT16}, integer, 8, {0xff, 0xff, 3, 0, 0xff, 0xff, 4, 0}},
    };
    static const size_t one[] = {1, 1, 1};
    g_autoptr(test_cl) cl = test_cl_open(0);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(cl_mem) image = new_image(cl, cases[i].format, plane(3, 2), NULL);
        guint8 pixel[8];
        assert_cl(clEnqueueFillImage(cl->queue, image, cases[i].colour, zero, (size_t[]){3, 2, 1},
                                     0, NULL, NULL));
        assert_cl(clEnqueueReadImage(cl->queue, image, CL_TRUE, (size_t[]){2, 1, 0}, one, 0, 0,
                                     pixel, 0, NULL, NULL));
        g_assert_cmpmem(pixel, ASK(size_t, clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE),
                        cases[i].pixel, cases[i].size);
    }
}

static void test_every_listed_format_can_be_created(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    cl_image_format formats[128];
    cl_uint count = 0;
    assert_cl(clGetSupportedImageFormats(cl->context, CL_MEM_READ_WRITE, CL_MEM_OBJECT_IMAGE2D,
                                         G_N_ELEMENTS(formats), formats, &count));
    g_assert_cmpuint(count, ==, 80);
    for (cl_uint i = 0; i < count; i++)
        assert_cl(clReleaseMemObject(new_image(cl, formats[i], plane(2, 2), NULL)));

    cl_image_desc desc = plane(2, 2);
    assert_fails(CL_IMAGE_FORMAT_NOT_SUPPORTED, clCreateImage, cl->context, 0,
                 &((cl_image_format){CL_RGB, CL_UNORM_SHORT_565}), &desc, NULL);
    assert_fails(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, clCreateImage, cl->context, 0,
                 &((cl_image_format){CL_BGRA, CL_FLOAT}), &desc, NULL);
    assert_fails(CL_INVALID_IMAGE_SIZE, clCreateImage2D, cl->context, 0, &bytes, 1 << 20, 1, 0,
                 NULL);
}

static void test_padded_volume_is_copied_and_mapped(void)
{
    char padded[] = "ab.cd....ef.gh";
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_mem) volume =
        clCreateImage3D(cl->context, CL_MEM_COPY_HOST_PTR, &bytes, 2, 2, 2, 3, 9, padded, NULL);
    g_auto(cl_mem) buffer = test_cl_buffer(cl, 9, NULL);
    assert_cl(clEnqueueCopyImageToBuffer(cl->queue, volume, buffer, zero, (size_t[]){2, 2, 2}, 0, 0,
                                         NULL, NULL));
    g_autofree char *text = test_cl_read(cl, buffer);
    g_assert_cmpstr(text, ==, "abcdefgh");

    size_t row = 0;
    size_t slice = 0;
    char *mapped = clEnqueueMapImage(cl->queue, volume, CL_TRUE, CL_MAP_READ, (size_t[]){1, 0, 0},
                                     (size_t[]){1, 2, 2}, &row, &slice, 0, NULL, NULL, NULL);
    g_assert_cmpint(mapped[0], ==, 'b');
    g_assert_cmpint(mapped[row + slice], ==, 'h');
    assert_cl(clEnqueueUnmapMemObject(cl->queue, volume, mapped, 0, NULL, NULL));
}

static void test_layers_of_a_line_array_copy_to_rows(void)
{
    static const size_t region[] = {2, 2, 1};
    static const guint8 expected[] = {11, 12, 21, 22};
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_program) program = test_cl_build(cl, "api/kernels/images.cl", NULL);
    g_auto(cl_kernel) kernel = test_cl_kernel(program, "number_layers");
    cl_image_desc desc = {
        .image_type = CL_MEM_OBJECT_IMAGE1D_ARRAY, .image_width = 4, .image_array_size = 3};
    g_auto(cl_mem) lines = new_image(cl, bytes, desc, NULL);
    g_auto(cl_mem) flat = new_image(cl, bytes, plane(2, 2), NULL);
    assert_status(clSetKernelArg(kernel, 0, sizeof(cl_mem), &flat), CL_INVALID_MEM_OBJECT);
    test_cl_set_args(kernel, ARG(lines));
    test_cl_launch(cl, kernel, (test_range){.global = {4, 3}});

    guint8 pixels[4];
    assert_cl(clEnqueueCopyImage(cl->queue, lines, flat, (size_t[]){1, 1, 0}, zero, region, 0, NULL,
                                 NULL));
    assert_cl(
        clEnqueueReadImage(cl->queue, flat, CL_TRUE, zero, region, 0, 0, pixels, 0, NULL, NULL));
    g_assert_cmpmem(pixels, sizeof pixels, expected, sizeof expected);
    assert_status(clEnqueueReadImage(cl->queue, lines, CL_TRUE, (size_t[]){0, 2, 0}, region, 0, 0,
                                     pixels, 0, NULL, NULL),
                  CL_INVALID_VALUE);
}

static void test_buffer_image_shares_its_buffer(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_mem) buffer = test_cl_buffer(cl, 5, "....");
    cl_image_desc desc = {
        .image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = 4, .buffer = buffer};
    g_auto(cl_mem) image = new_image(cl, bytes, desc, NULL);
    assert_cl(clEnqueueWriteImage(cl->queue, image, CL_FALSE, (size_t[]){1, 0, 0},
                                  (size_t[]){2, 1, 1}, 0, 0, "xy", 0, NULL, NULL));
    g_autofree char *text = test_cl_read(cl, buffer);
    g_assert_cmpstr(text, ==, ".xy.");

    desc.image_width = 6;
    assert_fails(CL_INVALID_IMAGE_SIZE, clCreateImage, cl->context, 0, &bytes, &desc, NULL);
}

static void test_sampler_reaches_the_kernel(void)
{
    static const struct {
        cl_bool normalized;
        cl_addressing_mode addressing;
        cl_filter_mode filter;
        cl_float x;
        cl_float expected;
    } cases[] = {
        {CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_LINEAR, 1.0F, 15},
        {CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, 5.0F, 0},
        {CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, 5.0F, 40},
        {CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_NEAREST, 1.3F, 20},
        {CL_TRUE, CL_ADDRESS_MIRRORED_REPEAT, CL_FILTER_NEAREST, 1.3F, 30},
    };
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_program) program = test_cl_build(cl, "api/kernels/images.cl", NULL);
    g_auto(cl_kernel) kernel = test_cl_kernel(program, "sample");
    g_auto(cl_mem) image =
        new_image(cl, (cl_image_format){CL_R, CL_FLOAT}, plane(4, 1), (cl_float[]){10, 20, 30, 40});
    g_auto(cl_mem) out = test_cl_buffer(cl, sizeof(cl_float4), NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(cl_sampler) sampler = clCreateSampler(cl->context, cases[i].normalized,
                                                     cases[i].addressing, cases[i].filter, NULL);
        cl_float2 where = {{cases[i].x, 0.5F}};
        test_cl_set_args(kernel, ARG(image), ARG(sampler), ARG(where), ARG(out));
        assert_cl(clEnqueueTask(cl->queue, kernel, 0, NULL, NULL));
        g_autofree cl_float *colour = test_cl_read(cl, out);
        g_assert_cmpfloat(colour[0], ==, cases[i].expected);
    }
}

static void test_plane_shares_its_buffer(void)
{
    enum { WIDTH = 5, HEIGHT = 3, PITCH = 7 };
    const cl_image_format words = {CL_R, CL_SIGNED_INT32};
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_mem) buffer = test_cl_buffer(cl, sizeof(cl_int[HEIGHT][PITCH]), NULL);
    g_auto(cl_mem) out = test_cl_buffer(cl, sizeof(cl_int[HEIGHT][WIDTH]), NULL);
    cl_image_desc desc = plane(WIDTH, HEIGHT);
    desc.image_row_pitch = sizeof(cl_int[PITCH]);
    desc.buffer = buffer;
    g_auto(cl_mem) image = new_image(cl, words, desc, NULL);
    desc.buffer = image;
    g_auto(cl_mem) view = new_image(cl, words, desc, NULL);
    g_assert_true(ASK(cl_mem, clGetImageInfo, image, CL_IMAGE_BUFFER) == buffer);
    g_assert_null(ASK(cl_mem, clGetImageInfo, view, CL_IMAGE_BUFFER));
    g_assert_true(ASK(cl_mem, clGetMemObjectInfo, view, CL_MEM_ASSOCIATED_MEMOBJECT) == image);

    /* The padding of each row stays outside the image. */
    assert_cl(clEnqueueFillImage(cl->queue, image, (cl_int[4]){40}, zero,
                                 (size_t[]){WIDTH, HEIGHT, 1}, 0, NULL, NULL));
    g_auto(cl_kernel) add_one = basic_kernel(cl, "increment");
    increment(cl->queue, add_one, buffer, buffer, NULL, NULL);
    g_auto(cl_program) program = test_cl_build(cl, "api/kernels/planes.cl", NULL);
    g_auto(cl_kernel) unpack = test_cl_kernel(program, "unpack");
    test_cl_set_args(unpack, ARG(view), ARG(out));
    test_cl_launch(cl, unpack, (test_range){.global = {WIDTH, HEIGHT}});
    assert_filled(cl, out, 41);
    g_autofree cl_int *values = test_cl_read(cl, buffer);
    for (int i = 0; i < HEIGHT * PITCH; i++)
        g_assert_cmpint(values[i], ==, i % PITCH < WIDTH ? 41 : 1);
}

static void test_plane_must_suit_its_parent(void)
{
    const cl_image_format words = {CL_R, CL_SIGNED_INT32};
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_mem) buffer = test_cl_buffer(cl, 64, NULL);
    g_auto(cl_mem) image = new_image(cl, words, plane(4, 4), NULL);
    const struct {
        cl_mem parent;
        const cl_image_format *format;
        size_t width;
        size_t pitch;
        cl_int status;
    } cases[] = {
        {buffer, &words, 5, 0, CL_INVALID_IMAGE_SIZE},
        {buffer, &words, 2, 20, CL_INVALID_IMAGE_SIZE},
        {buffer, &words, 2, 10, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR},
        {buffer, &words, 2, 4, CL_INVALID_IMAGE_DESCRIPTOR},
        {image, &words, 2, 0, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR},
        {image, &bytes, 4, 0, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        cl_image_desc desc = plane(cases[i].width, 4);
        desc.image_row_pitch = cases[i].pitch;
        desc.buffer = cases[i].parent;
        assert_fails(cases[i].status, clCreateImage, cl->context, 0, cases[i].format, &desc, NULL);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/images/fill-converts-the-colour", test_fill_converts_the_colour);
    g_test_add_func("/images/every-listed-format-can-be-created",
                    test_every_listed_format_can_be_created);
    g_test_add_func("/images/padded-volume-is-copied-and-mapped",
                    test_padded_volume_is_copied_and_mapped);
    g_test_add_func("/images/layers-of-a-line-array-copy-to-rows",
                    test_layers_of_a_line_array_copy_to_rows);
    g_test_add_func("/images/buffer-image-shares-its-buffer", test_buffer_image_shares_its_buffer);
    g_test_add_func("/images/plane-shares-its-buffer", test_plane_shares_its_buffer);
    g_test_add_func("/images/plane-must-suit-its-parent", test_plane_must_suit_its_parent);
    g_test_add_func("/images/sampler-reaches-the-kernel", test_sampler_reaches_the_kernel);
    return g_test_run();
}
