#ifdef PIPES
kernel void send(write_only pipe int to)
{
    int one = 1;
    write_pipe(to, &one);
}
#else
kernel void spawn(global int *out)
{
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), ^{
      *out = 1;
    });
}
#endif
