/* Image reads and writes, for any shape and format.
 *
 * Every branch but the bounds test depends only on the image and the sampler, so work-items in
 * SIMD lanes take it together. `dimensions` is a constant, and does not count an array's layer,
 * which is in z. */
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define INLINE static inline __attribute__((always_inline))
#define ADDRESS_MASK 0xe

/* streamocl_image */
typedef struct {
    ulong data, row_pitch, slice_pitch;
    int width, height, depth;
    uint pixel_size, channel_order, channel_type;
} image;

/* ---- Formats ---- */

INLINE uint channel_bits(const image *im)
{
    const uint type = im->channel_type;
    const bool narrow = (type == CLK_UNORM_INT8) | (type == CLK_SNORM_INT8) |
                        (type == CLK_UNSIGNED_INT8) | (type == CLK_SIGNED_INT8);
    const bool wide =
        (type == CLK_FLOAT) | (type == CLK_UNSIGNED_INT32) | (type == CLK_SIGNED_INT32);
    return narrow ? 8 : wide ? 32 : 16;
}

INLINE uint unsigned_max(const image *im)
{
    return UINT_MAX >> (32 - channel_bits(im));
}

INLINE bool is_snorm(const image *im)
{
    return (im->channel_type == CLK_SNORM_INT8) | (im->channel_type == CLK_SNORM_INT16);
}

/* Which channel of a pixel holds each of red, green, blue and alpha. */
#define ABSENT 4
#define CHANNELS(r, g, b, a) ((r) | (g) << 4 | (b) << 8 | (a) << 12)

INLINE uint channel_of(const image *im, uint component)
{
    const uint order = im->channel_order;
    uint map = CHANNELS(0, 1, 2, 3);
    map = order == CLK_R ? CHANNELS(0, ABSENT, ABSENT, ABSENT) : map;
    map = order == CLK_A ? CHANNELS(ABSENT, ABSENT, ABSENT, 0) : map;
    map = order == CLK_RG ? CHANNELS(0, 1, ABSENT, ABSENT) : map;
    map = order == CLK_RA ? CHANNELS(0, ABSENT, ABSENT, 1) : map;
    map = order == CLK_BGRA ? CHANNELS(2, 1, 0, 3) : map;
    map = order == CLK_ARGB ? CHANNELS(1, 2, 3, 0) : map;
    map = order == CLK_INTENSITY ? CHANNELS(0, 0, 0, 0) : map;
    map = order == CLK_LUMINANCE ? CHANNELS(0, 0, 0, ABSENT) : map;
    return map >> 4 * component & 0xf;
}

INLINE uint pick(uint4 from, uint index)
{
    return index == 0 ? from.x : index == 1 ? from.y : index == 2 ? from.z : from.w;
}

INLINE uint component_of(const image *im, uint4 pixel, uint component)
{
    const uint channel = channel_of(im, component);
    const uint offset = channel * channel_bits(im);
    return pick(pixel, offset / 32) >> offset % 32 & (channel == ABSENT ? 0 : unsigned_max(im));
}

INLINE uint4 unpack(const image *im, uint4 pixel)
{
    return (uint4)(component_of(im, pixel, 0), component_of(im, pixel, 1),
                   component_of(im, pixel, 2), component_of(im, pixel, 3));
}

INLINE uint channel_from(const image *im, uint4 colour, uint channel)
{
    const uint component = channel_of(im, 0) == channel   ? 0
                           : channel_of(im, 1) == channel ? 1
                           : channel_of(im, 2) == channel ? 2
                                                          : 3;
    return pick(colour, component) & unsigned_max(im);
}

INLINE uint4 pack(const image *im, uint4 colour)
{
    const uint a = channel_from(im, colour, 0), b = channel_from(im, colour, 1);
    const uint c = channel_from(im, colour, 2), d = channel_from(im, colour, 3);
    const uint bits = channel_bits(im);
    const uint first = bits == 8 ? a | b << 8 | c << 16 | d << 24 : bits == 16 ? a | b << 16 : a;
    return (uint4)(first, bits == 16 ? c | d << 16 : b, c, d);
}

INLINE int4 sign_extend(const image *im, uint4 colour)
{
    const uint spare = 32 - channel_bits(im);
    return as_int4(colour << spare) >> spare;
}

INLINE float4 decode(const image *im, uint4 colour)
{
    if (im->channel_type == CLK_FLOAT)
        return as_float4(colour);
    if (im->channel_type == CLK_HALF_FLOAT)
        return convert_float4(as_half4(convert_ushort4(colour)));
    if (is_snorm(im))
        return max(convert_float4(sign_extend(im, colour)) * (1.0f / (unsigned_max(im) / 2)),
                   -1.0f);
    return convert_float4(as_int4(colour)) * (1.0f / unsigned_max(im));
}

INLINE uint4 encode(const image *im, float4 colour)
{
    if (im->channel_type == CLK_FLOAT)
        return as_uint4(colour);
    if (im->channel_type == CLK_HALF_FLOAT)
        return convert_uint4(as_ushort4(convert_half4(colour)));
    const float scale = unsigned_max(im) >> is_snorm(im);
    const float4 number = select(colour, 0.0f, isnan(colour));
    return as_uint4(convert_int4_rte(clamp(number, is_snorm(im) ? -1.0f : 0.0f, 1.0f) * scale));
}

/* ---- Pixels ---- */

INLINE bool is_inside(const image *im, int4 at)
{
    return ((uint)at.x < (uint)im->width) & ((uint)at.y < (uint)im->height) &
           ((uint)at.z < (uint)im->depth);
}

INLINE global uchar *row_of(const image *im, global uchar *data, int4 at)
{
    return data + at.y * im->row_pitch + at.z * im->slice_pitch;
}

/* Outside the image a pixel is all zeros, which unpacks to the border colour of every order. */
INLINE uint4 load_pixel(const image *im, global uchar *data, int4 at, bool is_clamped)
{
    uint4 pixel = 0;
    if (!(is_clamped | is_inside(im, at)))
        return pixel;
    global uchar *row = row_of(im, data, at);
    if (im->pixel_size == 4)
        pixel.x = ((global uint *)row)[at.x];
    else if (im->pixel_size == 1)
        pixel.x = row[at.x];
    else if (im->pixel_size == 2)
        pixel.x = ((global ushort *)row)[at.x];
    else if (im->pixel_size == 8)
        pixel.xy = vload2(at.x, (global uint *)row);
    else
        pixel = vload4(at.x, (global uint *)row);
    return pixel;
}

INLINE void store_colour(const image *im, global uchar *data, int4 at, uint4 colour)
{
    if (!is_inside(im, at))
        return;
    const uint4 pixel = pack(im, colour);
    global uchar *row = row_of(im, data, at);
    if (im->pixel_size == 4)
        ((global uint *)row)[at.x] = pixel.x;
    else if (im->pixel_size == 1)
        row[at.x] = pixel.x;
    else if (im->pixel_size == 2)
        ((global ushort *)row)[at.x] = pixel.x;
    else if (im->pixel_size == 8)
        vstore2(pixel.xy, at.x, (global uint *)row);
    else
        vstore4(pixel, at.x, (global uint *)row);
}

/* ---- Addressing ---- */

/* Where a coordinate lies, in pixels. */
INLINE float unnormalise(float coordinate, int extent, uint sampler)
{
    const uint mode = sampler & ADDRESS_MASK;
    if (!(sampler & CLK_NORMALIZED_COORDS_TRUE))
        return coordinate;
    if (mode == CLK_ADDRESS_REPEAT)
        coordinate -= floor(coordinate);
    if (mode == CLK_ADDRESS_MIRRORED_REPEAT)
        coordinate = fabs(coordinate - 2 * rint(coordinate / 2));
    return coordinate * extent;
}

INLINE int index_of(float position)
{
    return clamp(floor(position), -2.0f, 0x1p30f);
}

INLINE bool clamps(uint sampler)
{
    const uint mode = sampler & ADDRESS_MASK;
    return (mode == CLK_ADDRESS_CLAMP_TO_EDGE) | (mode == CLK_ADDRESS_MIRRORED_REPEAT);
}

/* Brings an index into the image, unless the sampler asks for the border. */
INLINE int address(int index, int extent, uint sampler)
{
    const uint mode = sampler & ADDRESS_MASK;
    const int wrapped = index < 0 ? index + extent : index >= extent ? index - extent : index;
    const int clamped = clamp(index, 0, extent - 1);
    return mode == CLK_ADDRESS_REPEAT ? wrapped : clamps(sampler) ? clamped : index;
}

int4 locate_i(const image *im, int dimensions, uint sampler, int4 at)
{
    const int layer = clamp(at.z, 0, im->depth - 1);
    const int y = address(at.y, im->height, sampler), z = address(at.z, im->depth, sampler);
    return (int4)(address(at.x, im->width, sampler), dimensions > 1 ? y : 0,
                  dimensions > 2 ? z : layer, 0);
}

int4 locate_f(const image *im, int dimensions, uint sampler, float4 at)
{
    const float z = dimensions > 2 ? unnormalise(at.z, im->depth, sampler) : rint(at.z);
    return locate_i(im, dimensions, sampler,
                    (int4)(index_of(unnormalise(at.x, im->width, sampler)),
                           index_of(unnormalise(at.y, im->height, sampler)), index_of(z), 0));
}

/* ---- Reading and writing a located pixel ---- */

uint4 read_ui(const image *im, global uchar *data, int4 at)
{
    uint4 colour = unpack(im, load_pixel(im, data, at, false));
    colour.w |= channel_of(im, 3) == ABSENT;
    return colour;
}

int4 read_i(const image *im, global uchar *data, int4 at)
{
    return sign_extend(im, read_ui(im, data, at));
}

INLINE float4 colour_at(const image *im, global uchar *data, int4 at, bool is_clamped)
{
    float4 colour = decode(im, unpack(im, load_pixel(im, data, at, is_clamped)));
    colour.w = channel_of(im, 3) == ABSENT ? 1 : colour.w;
    return colour;
}

float4 read_f(const image *im, global uchar *data, int4 at)
{
    return colour_at(im, data, at, false);
}

void write_ui(const image *im, global uchar *data, int4 at, uint4 colour)
{
    store_colour(im, data, at, min(colour, unsigned_max(im)));
}

void write_i(const image *im, global uchar *data, int4 at, int4 colour)
{
    const int highest = unsigned_max(im) / 2;
    store_colour(im, data, at, as_uint4(clamp(colour, -highest - 1, highest)));
}

void write_f(const image *im, global uchar *data, int4 at, float4 colour)
{
    store_colour(im, data, at, encode(im, colour));
}

/* ---- Integers with the sign of the format, for SPIR-V ---- */

INLINE bool has_signed_integers(const image *im)
{
    return im->channel_type >= CLK_SIGNED_INT8 && im->channel_type <= CLK_SIGNED_INT32;
}

int4 read_n(const image *im, global uchar *data, int4 at)
{
    const uint4 colour = read_ui(im, data, at);
    return has_signed_integers(im) ? sign_extend(im, colour) : as_int4(colour);
}

void write_n(const image *im, global uchar *data, int4 at, int4 colour)
{
    if (has_signed_integers(im))
        write_i(im, data, at, colour);
    else
        write_ui(im, data, at, as_uint4(colour));
}

/* ---- Filtering ---- */

INLINE float share_of(float position, bool is_upper)
{
    const float beyond = position - floor(position);
    return is_upper ? beyond : 1 - beyond;
}

float4 sample_f(const image *im, global uchar *data, int dimensions, uint sampler, float4 at)
{
    if (!(sampler & CLK_FILTER_LINEAR))
        return colour_at(im, data, locate_f(im, dimensions, sampler, at), clamps(sampler));

    /* The axes are kept apart, since often only one of them differs between work-items. */
    const float x = unnormalise(at.x, im->width, sampler) - 0.5f;
    const float y = unnormalise(at.y, im->height, sampler) - 0.5f;
    const float z = dimensions > 2 ? unnormalise(at.z, im->depth, sampler) - 0.5f : rint(at.z);
    float4 sum = 0;
#pragma unroll
    for (int tap = 0; tap < 8; tap++) {
        if (tap >> dimensions)
            continue;
        const int4 corner = (int4)(index_of(x) + (tap & 1), index_of(y) + (tap >> 1 & 1),
                                   index_of(z) + (tap >> 2), 0);
        const float weight = share_of(x, tap & 1) * (dimensions > 1 ? share_of(y, tap & 2) : 1) *
                             (dimensions > 2 ? share_of(z, tap & 4) : 1);
        const int4 pixel = locate_i(im, dimensions, sampler, corner);
        sum = mad(colour_at(im, data, pixel, clamps(sampler)), weight, sum);
    }
    return sum;
}
