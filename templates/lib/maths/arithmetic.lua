-- Rounding, roots, minimum and maximum.

local builtins = require("lib.maths.builtins")

---@type table<string, MathsRoutine>
local routines = {}

---@param builtin string
---@param portable string for SSE2, where the builtin would call the C library
---@return MathsRoutine
local function rounding(builtin, portable)
    return {
        body = function(scope)
            if scope.neon or scope.features["sse4.1"] then
                return ("return __builtin_elementwise_%s(x);"):format(builtin)
            end
            return portable
        end,
    }
end

routines.round = rounding("roundeven", [[
    $F size = $abs(x), shift = size < $whole ? ($F)$whole : ($F)0;
    return $copysign(size + shift - shift, x);
]])

routines.floor = rounding("floor", [[
    $F nearest = $round(x);
    return nearest - (nearest > x ? ($F)1 : ($F)0);
]])

routines.ceil = rounding("ceil", "return -$floor(-x);")

routines.sqrt = { body = "return __builtin_elementwise_sqrt(x);" }

-- One Newton step towards 1 / sqrt(x), with 1 as `one`.
routines.refine_rsqrt = {
    parameters = { "x", "y", "one" },
    body = [[
        $F root = x * y, error = one - root * y, half = y * 0.5f;
        return half * error + y;
    ]],
}

-- The 12-bit estimate leaves one step short by up to 2^-22.2, never over: aiming a little high
-- halves that. The estimate takes a subnormal for 0, which like 0 and infinity spoils `x * y`.
local RSQRT_FROM_12_BITS = [[
    $F y = __builtin_ia32_rsqrtps$suffix(x), result = $refine_rsqrt(x, y, 1 + 0x1p-23f);
    $I spoilt = ~(x * y < $inf);
    if (__builtin_expect($rarely(spoilt), 0))
        return spoilt ? 1 / $sqrt(x) : result;
    return result;
]]

-- For a positive normal number, infinity or NaN. Capping `x` lets infinity's estimate of 0 pass.
-- The cap and the halving are done on the bits, which leaves the multipliers free.
local RSQRT_OF_NORMAL = [[
    $F y = __builtin_ia32_rsqrtps$suffix(x);
    $F root = ($F)__builtin_elementwise_min(($U)x, ($U)0x7F7FFFFF) * y;
    $F error = (1 + 0x1p-23f) - root * y;
    $F half = ($F)__builtin_elementwise_sub_sat(($halves)y, ($halves)($U)0x800000);
    return half * error + y;
]]

-- These estimates take subnormals. For 0 and infinity they are exact, and a step gives NaN.
local RSQRT_FROM_FULL_RANGE = [[
    $F y = $estimate, root = x * y;
    return root == root ? $refine_rsqrt(x, $closer, 1) : y;
]]

---@param from_12_bits string
---@return MathsRoutine
local function inverse_root(from_12_bits)
    return {
        body = function(scope)
            local single = scope.type == "f32"
            local one_step = scope.avx512 and single
            if scope.avx512 or (scope.neon and single) then
                return RSQRT_FROM_FULL_RANGE, {
                    estimate = scope.neon and builtins.neon(scope, "vrsqrte", { "x" })
                        or builtins.avx512(scope, "rsqrt14", { "x" }),
                    closer = one_step and "y" or scope:fill("$refine_rsqrt(x, y, 1)"),
                }
            elseif single and scope:width() < 512 then
                return from_12_bits, {
                    suffix = scope:width() == 256 and "256" or "",
                    halves = scope.unit:type("u16", 2 * scope.lanes),
                }
            end
            return "return 1 / $sqrt(x);"
        end,
    }
end

routines.rsqrt = inverse_root(RSQRT_FROM_12_BITS)
routines.rsqrt_of_normal = inverse_root(RSQRT_OF_NORMAL)

-- x86 passes on a NaN from one side only, which is enough if the other side is a constant.
-- Otherwise a mask register makes the choice free; without one, setting all bits is the cheapest.
local EXTREME = [[
    if ($known_number(b))
        return $bound(a, b);
    $F result = $bound(b, a);
    return $passed;
]]

-- Whether the compiler knows that no lane is NaN.
routines.known_number = {
    result = "_Bool",
    body = [[
        _Bool number = !__builtin_reduce_or(x != x);
        return __builtin_constant_p(number) && number;
    ]],
}

---@param op "min"|"max"
---@param bound string the routine that passes on a NaN from its first argument
---@return MathsRoutine
local function extreme(op, bound)
    return {
        parameters = { "a", "b" },
        body = function(scope)
            if scope.neon then
                return ("return %s;"):format(builtins.neon(scope, "v" .. op, { "a", "b" }))
            end
            local passed = scope.avx512 and "a == a ? result : a" or "($F)(($I)result | (a != a))"
            return EXTREME, { bound = scope:routine(bound), passed = scope:fill(passed) }
        end,
    }
end

routines.min = extreme("min", "at_most")
routines.max = extreme("max", "at_least")

return routines
