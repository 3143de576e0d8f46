kernel void stir(global uint *words, int rounds)
{
    uint word = words[get_global_id(0)];
    for (int round = 0; round < rounds; round++)
        word = (word ^ (word >> 15)) * 0x2c1b3c6du;
    words[get_global_id(0)] = word;
}
