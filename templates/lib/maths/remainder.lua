-- Floored division and its remainder, as NumPy defines them from the exact C remainder.

---@type table<string, MathsRoutine>
local routines = {}

-- Long division of the significands, 11 bits at a time. Every f32 is an f64, so it serves both.
local SCALAR_FMOD = [[
OUTLINE f64 maths_scalar_fmod(f64 a, f64 b) {
    if (!(a < __builtin_inf() && b > 0))
        return __builtin_nan("");
    if (a < b)
        return a;
    u64 a_bits = __builtin_bit_cast(u64, a), b_bits = __builtin_bit_cast(u64, b);
    u64 a_place = (a_bits >> 52) - (a >= 0x1p-1022), b_place = (b_bits >> 52) - (b >= 0x1p-1022);
    u64 divisor = b_bits - (b_place << 52), rest = (a_bits - (a_place << 52)) % divisor;
    for (u64 left = a_place - b_place, step; left > 0; left -= step) {
        step = left < 11 ? left : 11;
        rest = (rest << step) % divisor;
    }
    return (f64)(i64)rest * 0x1p-52 * __builtin_bit_cast(f64, (b_place + 1) << 52);
}]]

routines.fmod_by_lane = {
    parameters = { "a", "b" },
    outline = true,
    body = function(scope)
        return [[
            for (int lane = 0; lane < $lanes; lane++)
                a[lane] = ($scalar)$scalar_fmod(a[lane], b[lane]);
            return a;
        ]], {
            scalar_fmod = scope.unit:need("maths_scalar_fmod", function()
                return SCALAR_FMOD
            end),
        }
    end,
}

-- The exact remainder of two numbers with no sign. While the nearest quotient is below `limit`,
-- no step of `a - quotient * b` rounds.
routines.fmod_of_sizes = {
    parameters = { "a", "b" },
    body = function(scope)
        local fused = "__builtin_elementwise_fma(-quotient, b, a)"
        local by_halves = "a - quotient * $upper_half(b) - quotient * (b - $upper_half(b))"
        return [[
            $F quotient = a / b + $whole - $whole, rest = $rest;
            if (__builtin_expect($rarely(~(quotient < $limit && $abs(rest) < b)), 0))
                return $fmod_by_lane(a, b);
            return rest < 0 ? rest + b : rest;
        ]], {
            rest = scope:fill(scope.fused and fused or by_halves),
            limit = scope.fused and scope.format.whole / 2 or scope:by_type(0x1p10, 0x1p24),
        }
    end,
}

routines.fmod = {
    parameters = { "a", "b" },
    body = "return $flip($fmod_of_sizes($abs(a), $abs(b)), a);",
}

-- Where truncating gave a quotient one above the floor.
routines.overshot = {
    parameters = { "rest", "b" },
    result = "$I",
    body = "return (rest != 0) & ((rest < 0) ^ (b < 0));",
}

routines.mod = {
    parameters = { "a", "b" },
    body = [[
        $F rest = $fmod(a, b);
        return $copysign($overshot(rest, b) ? rest + b : rest, b);
    ]],
}

-- The quotient is whole but for rounding, and snaps to the nearest whole number, a tie going down.
routines.floordiv = {
    parameters = { "a", "b" },
    body = [[
        $F rest = $fmod(a, b), plain = a / b;
        $F quotient = (a - rest) / b - ($overshot(rest, b) ? ($F)1 : ($F)0);
        $F below = $floor(quotient), nearest = below + (quotient - below > 0.5f ? ($F)1 : ($F)0);
        return b == 0 ? plain : $copysign(nearest, plain);
    ]],
}

return routines
