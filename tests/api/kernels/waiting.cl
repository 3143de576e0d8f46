kernel void clear_when_told(volatile global const int *told, global int *words, int count)
{
    while (!*told) {
    }
    for (int i = 0; i < count; i++)
        words[i] = 0;
}
