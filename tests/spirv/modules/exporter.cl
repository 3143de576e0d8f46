void mark(int *place)
{
    *place = to_global(place) ? 42 : -1;
}
