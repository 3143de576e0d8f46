/* Written by scripts/polynomials. The terms go from the constant one up. */

/* (e^r - 1 - r) / r^2, for |r| <= ln(2) / 2 */
static constant float exp_terms_f32[] = {0x1.fffffep-2, 0x1.5554b4p-3, 0x1.5556f4p-5, 0x1.122534p-7,
                                         0x1.6b99ep-10};
static constant double exp_terms_f64[] = {0x1p-1,
                                          0x1.5555555555559p-3,
                                          0x1.5555555555559p-5,
                                          0x1.111111110f709p-7,
                                          0x1.6c16c16c167c6p-10,
                                          0x1.a01a01af9c316p-13,
                                          0x1.a01a019e706b6p-16,
                                          0x1.71ddf93af066bp-19,
                                          0x1.27e4f88587846p-22,
                                          0x1.af5cffb48796ap-26,
                                          0x1.1f391621620aep-29};

/* 2^r, for |r| <= 1 / 2 */
static constant float exp2_terms_f32[] = {0x1p+0,        0x1.62e43p-1, 0x1.ebfbdcp-3,
                                          0x1.c6af7cp-5, 0x1.3b2dep-7, 0x1.5f082ep-10,
                                          0x1.416b5p-13};
static constant double exp2_terms_f64[] = {0x1p+0,
                                           0x1.62e42fefa39efp-1,
                                           0x1.ebfbdff82c59cp-3,
                                           0x1.c6b08d704a0d4p-5,
                                           0x1.3b2ab6fba11f1p-7,
                                           0x1.5d87fe78b3beep-10,
                                           0x1.4309130c0230ep-13,
                                           0x1.ffcbfbf89e87bp-17,
                                           0x1.62bfcddba7aedp-20,
                                           0x1.b5260e0904338p-24,
                                           0x1.e611a5123a462p-28,
                                           0x1.e80e36600a221p-32};

/* log(erfc(a)) / a, for a <= 4 */
static constant float erf_terms_f32[] = {-0x1.20dd76p+0, -0x1.45f26cp-1,  -0x1.a53046p-4,
                                         0x1.3d8554p-6,  -0x1.443dbep-12, -0x1.3077dcp-10,
                                         0x1.683346p-12, -0x1.24169p-15};

/* erfc(a) e^(a^2) / t in t = 2 / (a + 2), for a <= 10.1 */
static constant float erfc_terms_f32[] = {
    0x1.20d5b4p-2, 0x1.21a15ap-2,  0x1.e9043ep-3, 0x1.cc9136p-3,  -0x1.8a8f8cp-4,
    0x1.ab6e8ap-2, -0x1.549758p-1, 0x1.b36c1ep-2, -0x1.f238bap-4, 0x1.888a04p-7};

/* (log(1 + r) - r) / r^2, for 1 + r within a factor of sqrt(2) of 1 */
static constant float log_terms_f32[] = {-0x1.fffffap-2, 0x1.5556f2p-2,  -0x1.0004acp-2,
                                         0x1.98d32ap-3,  -0x1.535b18p-3, 0x1.317fa6p-3,
                                         -0x1.250e42p-3, 0x1.65f792p-4};

/* The series for log, from its s^3 term on, in s^2 */
static constant double log_terms_f64[] = {
    0x1.5555555555592p-1, 0x1.999999997ff1cp-2, 0x1.24924941e11b1p-2, 0x1.c71c5214867d5p-3,
    0x1.74663ce1e5244p-3, 0x1.39a1e9f887addp-3, 0x1.2f03ae2c6006ap-3};

/* The series for log2, from its s^3 term on, in s^2 */
static constant float pow_terms_f32[] = {0x1.ec70d2p-1, 0x1.274cap-1, 0x1.b93ea2p-2};

/* The series for log2, from its s^5 term on, in s^2 */
static constant double pow_terms_f64[] = {
    0x1.2776c50ef9d24p-1, 0x1.a61762a759894p-2, 0x1.484b142192c4ap-2, 0x1.0c9a63d9a6cd1p-2,
    0x1.c69f8ad1c1a95p-3, 0x1.87b0e3dfba21fp-3, 0x1.85e7bb0f7a788p-3};

/* (sin(r) - r) / r^3 in r^2, for |r| <= pi / 2 */
static constant float sin_terms_f32[] = {-0x1.55554cp-3, 0x1.110edap-7, -0x1.9f70fp-13,
                                         0x1.5dc906p-19};
static constant double sin_terms_f64[] = {
    -0x1.5555555555555p-3,  0x1.11111111110c8p-7,  -0x1.a01a01a014d6fp-13, 0x1.71de3a52a0af7p-19,
    -0x1.ae6454d471a3bp-26, 0x1.6123cd05e0e53p-33, -0x1.ae4383d9c45d7p-41, 0x1.883290a0a8e53p-49};

/* (atan(r) - r) / r^3 in r^2, for |r| <= 1 */
static constant float atan_terms_f32[] = {-0x1.5554dcp-2, 0x1.9978eep-3,  -0x1.230ab2p-3,
                                          0x1.b4dffep-4,  -0x1.355464p-4, 0x1.61f8bcp-5,
                                          -0x1.0c262ap-6, 0x1.7ec704p-9};
