-- log and log1p. Both write their argument as 2^e m, with m between sqrt(1/2) and sqrt(2).

---@type table<string, MathsRoutine>
local routines = {}

-- e, in the place of a float's exponent field, for a positive normal x.
routines.exponent_field = {
    result = "$I",
    body = "return (($I)x - ($I)($F)$sqrt_half) >> $fraction_bits << $fraction_bits;",
}

-- x / 2^e, for as long as that is normal.
routines.without_exponent = {
    parameters = { "x", "$I field" },
    body = "return ($F)(($I)x - field);",
}

-- e as a float. Before AVX-512, x86 can neither shift nor convert signed 64-bit lanes.
routines.exponent = {
    parameters = { "$I field" },
    body = function(scope)
        if scope.type == "f32" or scope.neon or scope.features.avx512dq then
            return "return __builtin_convertvector(field >> $fraction_bits, $F);"
        end
        return "return ($F)(($U)field >> $fraction_bits ^ ($U)($F)$offset) - $offset;",
            { offset = scope.format.whole + 2048 }
    end,
}

-- e log(2) + log(1 + f). With s = f / (2 + f), the series' first term 2 s equals f - s f, which
-- keeps the rounding of s out of the leading term.
routines.log_of_parts = {
    parameters = { "e", "f" },
    body = function(scope)
        return [[
            $F s = f / (f + 2), square = s * s, rest = square * $series - f;
            $F small = s * rest + f;
            return e * $ln2 + small;
        ]], { series = scope:polynomial("square", scope.constants.log) }
    end,
}

-- m, with e stored through `e`, for a positive finite x, subnormal or not.
routines.significand = {
    parameters = { "x", "$F *e" },
    body = [[
        $I subnormal = x < $smallest_normal;
        x = subnormal ? x * $whole : x;
        $I field = $exponent_field(x);
        *e = $exponent(field) - (subnormal ? ($F)$fraction_bits : ($F)0);
        return $without_exponent(x, field);
    ]],
}

-- `usual` where x is positive and finite, and log(x) elsewhere.
routines.with_log_limits = {
    parameters = { "x", "usual" },
    body = [[
        $F limit = x == 0 ? ($F)-$inf : x < 0 ? ($F)__builtin_nanf("") : x;
        return x > 0 && x < $inf ? usual : limit;
    ]],
}

routines.log_of_any = {
    outline = true,
    body = [[
        $F e, m = $significand(x, &e);
        return $with_log_limits(x, $log_of_parts(e, m - 1));
    ]],
}

-- Positive floats order as their bits do, so one unsigned comparison finds all the others.
routines.log = {
    body = [[
        $U least = ($U)($F)$smallest_normal;
        if (__builtin_expect($rarely(($U)x - least >= ($U)($F)$inf - least), 0))
            return $log_of_any(x);
        $I field = $exponent_field(x);
        return $log_of_parts($exponent(field), $without_exponent(x, field) - 1);
    ]],
}

-- What 1 + x rounds away is added back to m - 1.
routines.log1p = {
    body = [[
        $F sum = x + 1, lost = x - (sum - 1);
        $I field = $exponent_field(sum), unusual = ~(sum > 0 && sum < 0x1p100f);
        $F f = lost * $without_exponent(1, field) + ($without_exponent(sum, field) - 1);
        $F result = $copysign($log_of_parts($exponent(field), f), x);
        if (__builtin_expect($rarely(unusual), 0))
            return unusual ? $log_of_any(sum) : result;
        return result;
    ]],
}

return routines
