#ifndef cl_khr_image2d_from_buffer
#error the extension has no macro
#endif

kernel void unpack(read_only image2d_t image, global int *out)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    out[at.y * get_image_width(image) + at.x] = read_imagei(image, at).x;
}
