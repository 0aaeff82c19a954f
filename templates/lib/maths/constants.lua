-- Written by scripts/maths_constants.py: do not edit. The lowest power comes first.
return {
    -- 1 / (2 pi) in 64-bit words, the point after the first
    turns_per_radian = {
        "0x0000000000000000", "0x28be60db9391054a", "0x7f09d5f47d4d3770",
        "0x36d8a5664f10e410", "0x7f9458eaf7aef158", "0x6dc91b8e909374b8",
        "0x01924bba82746487", "0x3f877ac72c4a69cf", "0xba208d7d4baed121",
        "0x3a671c09ad17df90", "0x4e64758e60d4ce7d", "0x272117e2ef7e4a0e",
        "0xc7fe25fff7816603", "0xfbcbc462d6829b47", "0xdb4d9fb3c9f2c26d",
        "0xd3d18fd9a797fa8b", "0x5d49eeb1faf97c5e", "0xcf41ce7de294a4ba",
        "0x9afed7ec47e35742", "0x1580cc11bf1edaea",
    },
    -- pi * 2^62
    fixed_pi = "0xc90fdaa22168c235",
    f32 = {
        ln2 = 0x1.62e43p-1,
        ln2_high = 0x1.62e4p-1,
        ln2_low = 0x1.7f7d1cp-20,
        log2_e = 0x1.715476p+0,
        pi = 0x1.921fb6p+1,
        sqrt_half = 0x1.6a09e6p-1,
        two_over_pi = 0x1.45f306p-1,
        two_thirds = 0x1.555556p-1,
        two_thirds_low = -0x1.555556p-26,
        -- pi / 2 as a sum
        half_pi = {
            0x1.921fb6p+0, -0x1.777a5cp-25, -0x1.ee59dap-50,
        },
        -- The same, in parts whose multiples below 2^12 need no fused product
        short_half_pi = {
            0x1.922p+0, -0x1.2aep-18, -0x1.deap-31,
            0x1.184698p-44,
        },
        -- exp(r) = 1 + r P(r), to a relative error of 2^-23.4
        exp = {
            0x1.fffff6p-1, 0x1.fffdc4p-2, 0x1.555a7ap-3,
            0x1.573abcp-5, 0x1.0fa356p-7,
        },
        -- expm1(r) = r + r^2 P(r), to a relative error of 2^-26.1
        expm1 = {
            0x1.fffffep-2, 0x1.5554bp-3, 0x1.555716p-5,
            0x1.122792p-7, 0x1.6b7342p-10,
        },
        -- r coth(r) = 1 + r^2 P(r^2), to a relative error of 2^-28.8
        coth = {
            0x1.55551ep-2, -0x1.6aa3e4p-6,
        },
        -- -log(erfc(x)) = x + x P(x), to a relative error of 2^-24.6
        erf = {
            0x1.06ebaep-3, 0x1.45f296p-1, 0x1.a52152p-4,
            -0x1.3c97b6p-6, 0x1.b3db9p-13, 0x1.47c04cp-10,
            -0x1.8efab2p-12, 0x1.54ec8ap-15,
        },
        -- 2 atanh(s) = 2 s + s^3 P(s^2), to a relative error of 2^-30.2
        log = {
            0x1.55557ap-1, 0x1.995edap-2, 0x1.31dfeap-2,
        },
        -- 2 atanh(s) = 2 s + s^3 P(s^2), to a relative error of 2^-35.0
        wide_log = {
            0x1.555554p-1, 0x1.999bd6p-2, 0x1.23f0f4p-2,
            0x1.ec3a3ep-3,
        },
        -- sin(r) = r + r^3 P(r^2), to a relative error of 2^-27.7
        sin = {
            -0x1.555544p-3, 0x1.1106aap-7, -0x1.990d76p-13,
        },
        -- cos(r) = 1 + r^2 P(r^2), to a relative error of 2^-24.4
        cos = {
            -0x1.ffffa8p-2, 0x1.553c7ep-5, -0x1.63f924p-10,
        },
        -- r cot(r) = 1 + r^2 P(r^2), to a relative error of 2^-27.0
        cot = {
            -0x1.55554p-2, -0x1.6c2a66p-6, -0x1.129adcp-9,
            -0x1.057712p-12,
        },
        -- atan(t) = t + t^3 P(t^2), to a relative error of 2^-25.8
        atan = {
            -0x1.5554dcp-2, 0x1.9978eep-3, -0x1.230abp-3,
            0x1.b4dfdcp-4, -0x1.3553f6p-4, 0x1.61f768p-5,
            -0x1.0c243p-6, 0x1.7ec274p-9,
        },
    },
    f64 = {
        ln2 = 0x1.62e42fefa39efp-1,
        ln2_high = 0x1.62e42fefa4p-1,
        ln2_low = -0x1.8432a1b0e2634p-43,
        log2_e = 0x1.71547652b82fep+0,
        pi = 0x1.921fb54442d18p+1,
        sqrt_half = 0x1.6a09e667f3bcdp-1,
        two_over_pi = 0x1.45f306dc9c883p-1,
        two_thirds = 0x1.5555555555555p-1,
        two_thirds_low = 0x1.5555555555555p-55,
        -- pi / 2 as a sum
        half_pi = {
            0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110,
        },
        -- The same, in parts whose multiples below 2^22 need no fused product
        short_half_pi = {
            0x1.921fb544p+0, 0x1.0b4611a8p-34, -0x1.d9cceba4p-66,
            0x1.b839a252049c1p-104,
        },
        -- exp(r) = 1 + r P(r), to a relative error of 2^-57.8
        exp = {
            0x1p+0, 0x1.000000000000bp-1, 0x1.5555555555515p-3,
            0x1.555555555029ap-5, 0x1.11111111213d3p-7, 0x1.6c16c1852ddeep-10,
            0x1.a01a014c67db4p-13, 0x1.a01997c09b1ccp-16, 0x1.71dedb2ba15cp-19,
            0x1.28af48381c808p-22, 0x1.adf26a242e479p-26,
        },
        -- expm1(r) = r + r^2 P(r), to a relative error of 2^-55.5
        expm1 = {
            0x1.0000000000005p-1, 0x1.555555555553fp-3, 0x1.5555555552114p-5,
            0x1.11111111177ddp-7, 0x1.6c16c17f2ca4p-10, 0x1.a01a017d86fp-13,
            0x1.a019a6a8e250bp-16, 0x1.71de7482d6a4bp-19, 0x1.28a2881dac86fp-22,
            0x1.ae8b56e9d9cb6p-26,
        },
        -- r coth(r) = 1 + r^2 P(r^2), to a relative error of 2^-60.0
        coth = {
            0x1.555555555553ep-2, -0x1.6c16c16bebc85p-6, 0x1.1566aaf23efadp-9,
            -0x1.bbd41c2eb5dbfp-13, 0x1.63768b0f6cb74p-16,
        },
        -- -log(erfc(x)) = x + x P(x), to a relative error of 2^-52.3
        erf = {
            0x1.06eba8214db61p-3, 0x1.45f306dc9cb11p-1, 0x1.a4f4e2a1693d8p-4,
            -0x1.396685796ef1cp-6, -0x1.b6b72cfb5e345p-13, 0x1.bca710ec18358p-10,
            -0x1.356b0768ff0f2p-11, 0x1.b4a25af6d6a97p-16, 0x1.0cf2738683bbcp-14,
            -0x1.e6eba40111ceap-16, 0x1.40114d65d2f88p-19, 0x1.0c6fddf764bb5p-18,
            -0x1.7681d661e2d09p-19, 0x1.2431080f3795bp-20, -0x1.3c4540c29c011p-22,
            0x1.e9174108ca70bp-25, -0x1.01966b71d7cb6p-27, 0x1.2dcce622f734bp-31,
            0x1.5e7283969b9acp-38, -0x1.8a8034ffbedf5p-38, 0x1.27f377554c567p-41,
            -0x1.3e8c7a1ef3e43p-46,
        },
        -- 2 atanh(s) = 2 s + s^3 P(s^2), to a relative error of 2^-59.5
        log = {
            0x1.5555555555592p-1, 0x1.999999997ff69p-2, 0x1.24924941dad4dp-2,
            0x1.c71c521a81b74p-3, 0x1.74663b8d212fcp-3, 0x1.39a20de55dcfbp-3,
            0x1.2f023aea7b7e1p-3,
        },
        -- 2 atanh(s) = 2 s + 2/3 s^3 + s^5 P(s^2), to a relative error of 2^-66.3
        long_log = {
            0x1.9999999999b2fp-2, 0x1.2492492457f52p-2, 0x1.c71c722d3a69bp-3,
            0x1.745ce9f252ed8p-3, 0x1.3b1ee9600dad8p-3, 0x1.0f8026f422193p-3,
            0x1.0e407aece02d8p-3,
        },
        -- sin(r) = r + r^3 P(r^2), to a relative error of 2^-57.9
        sin = {
            -0x1.5555555555548p-3, 0x1.111111110f75cp-7, -0x1.a01a019bf1fd8p-13,
            0x1.71de355ee71cbp-19, -0x1.ae5e545db76b6p-26, 0x1.5d8e30570ee93p-33,
        },
        -- cos(r) = 1 + r^2 P(r^2), to a relative error of 2^-53.9
        cos = {
            -0x1.fffffffffff96p-2, 0x1.555555554f068p-5, -0x1.6c16c16406fffp-10,
            0x1.a019f819c98edp-16, -0x1.27df44f5a7ff8p-22, 0x1.1b8b4ca56f3aep-29,
        },
        -- r cot(r) = 1 + r^2 P(r^2), to a relative error of 2^-57.2
        cot = {
            -0x1.555555555556bp-2, -0x1.6c16c16c116acp-6, -0x1.1566abc3b5934p-9,
            -0x1.bbd776c264402p-13, -0x1.66a969486c824p-16, -0x1.2272ce6416d33p-19,
            -0x1.d8c225ca46fb3p-23, -0x1.6947f2525ec9ap-26, -0x1.aa5550502f933p-29,
        },
        -- atan(t) = t + t^3 P(t^2), to a relative error of 2^-55.0
        atan = {
            -0x1.555555555544bp-2, 0x1.999999998402dp-3, -0x1.2492491f9fab9p-3,
            0x1.c71c709daa7aep-4, -0x1.745d022ac80fcp-4, 0x1.3b12b2acd9f77p-4,
            -0x1.11089b69e64eap-4, 0x1.e178074021163p-5, -0x1.ad327e7251165p-5,
            0x1.7ee34af348f4cp-5, -0x1.4f43a8d8ebe1fp-5, 0x1.17135a645065cp-5,
            -0x1.a7201cd72ac32p-6, 0x1.1625b597e003ap-6, -0x1.2cedac81ddc3p-7,
            0x1.f957b6204223dp-9, -0x1.311aaf9d533d2p-10, 0x1.d39ef66db252ap-13,
            -0x1.53ce62714f191p-16,
        },
    },
}
