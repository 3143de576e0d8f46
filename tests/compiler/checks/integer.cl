#include "check.cl"

TEST(saturating_arithmetic)
{
    CHECK(add_sat(HIDE(char, 100), (char)100) == 127);
    CHECK(sub_sat(HIDE(uint, 1), 2u) == 0);
    CHECK(mad_sat(HIDE(short, -300), (short)300, (short)5) == SHRT_MIN);
    CHECK(mad_sat(HIDE(int, 65536), 32768, -2) == INT_MAX - 1);
    CHECK(mad_sat(HIDE(ulong, ULONG_MAX), 1ul, 1ul) == ULONG_MAX);
    CHECK(mad_sat(HIDE(long, LONG_MIN), -1l, -5l) == LONG_MAX - 4);
}

TEST(wide_products)
{
    CHECK(mul_hi(HIDE(ulong, ULONG_MAX), ULONG_MAX) == ULONG_MAX - 1);
    CHECK(mul_hi(HIDE(long, LONG_MIN), 3l) == -2);
    CHECK(mad_hi(HIDE(uchar, 200), (uchar)200, (uchar)1) == 157);
    CHECK(mad24(HIDE(int, 0x7fffff), 0x7fffff, 1) == (int)0xff000002);
}

TEST(means_and_differences_do_not_overflow)
{
    CHECK(hadd(HIDE(int, INT_MAX), INT_MAX - 1) == INT_MAX - 1);
    CHECK(rhadd(HIDE(char, -3), (char)0) == -1);
    CHECK(abs_diff(HIDE(int, INT_MIN), INT_MAX) == UINT_MAX);
    CHECK(abs(HIDE(short, SHRT_MIN)) == 32768);
}

TEST(bits)
{
    CHECK(clz(HIDE(ushort, 0)) == 16);
    CHECK(popcount(HIDE(long, -2)) == 63);
    CHECK(rotate(HIDE(uchar, 0x81), (uchar)9) == 3);
    CHECK(upsample(HIDE(char, -1), (uchar)2) == -254);
    CHECK(HIDE(int, 1) << HIDE(int, 33) == 2);
}

TEST(scalars_spread_over_vectors)
{
    const int4 x = (int4)(-5, 0, 5, 10) + HIDE(int, 0);
    CHECK(all(clamp(x, -1, 7) == (int4)(-1, 0, 5, 7)));
    CHECK(all(max(as_uint4(x), 6u) == (uint4)(-5, 6, 6, 10)));
}

TEST(division_by_zero_is_survived)
{
    const int zero = 0;
    r->memory[get_global_id(0)] = 5 / HIDE(int, 0) + 5 % HIDE(ulong, 0) + HIDE(int, 3) / zero +
                                  HIDE(int, INT_MIN) / HIDE(int, -1);
    CHECK(HIDE(int, 7) / HIDE(int, -2) == -3);
}

TEST(bit_fields)
{
    CHECK(bitfield_extract_unsigned(HIDE(int, 0xabcd), 4, 8) == 0xbc);
    CHECK(bitfield_extract_signed(HIDE(uchar, 0xb0), 4, 4) == -5);
    CHECK(bitfield_extract_signed(HIDE(long, -1), 64, 0) == 0);
    CHECK(bitfield_extract_unsigned(HIDE(uint, UINT_MAX), 0, 32) == UINT_MAX);
    CHECK(bitfield_insert(HIDE(ushort, 0xffff), (ushort)0x102, 4, 8) == 0xf02f);
    CHECK(bitfield_insert(HIDE(int, 3), -1, 32, 0) == 3);
    CHECK(all(bitfield_insert((int2)(HIDE(int, 3), 4), (int2)(8, 9), 0, 32) == (int2)(8, 9)));
    CHECK(bit_reverse(HIDE(uchar, 0x13)) == 0xc8);
}

TEST(dot_products_of_bytes)
{
    const uchar4 large = (uchar4)(HIDE(uchar, 255), 1, 2, 3);
    CHECK(dot(large, large) == 65039);
    CHECK(dot(as_char4(large), as_char4(large)) == 15);
    CHECK(dot(large, as_char4(large)) == -241 && dot(as_char4(large), large) == -241);
    CHECK(dot_acc_sat(large, large, UINT_MAX - 9) == UINT_MAX);
    CHECK(dot_acc_sat(large, as_char4(large), INT_MIN + 9) == INT_MIN);
    CHECK(dot_4x8packed_su_int(as_uint(large), 2u) == -2);
    CHECK(dot_acc_sat_4x8packed_us_int(as_uint(large), 2u, 1) == 511);
}
