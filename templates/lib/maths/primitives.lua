-- The small steps that the other routines share, and the target builtins behind them.

---@type table<string, MathsRoutine>
local routines = {}

routines.abs = { body = "return __builtin_elementwise_abs(x);" }

-- `x`, negated where `sign` has its top bit set.
routines.flip = {
    parameters = { "x", "sign" },
    body = "return ($F)(($U)x ^ (($U)sign & $sign_bit));",
}

routines.copysign = {
    parameters = { "x", "sign" },
    body = "return __builtin_elementwise_copysign(x, sign);",
}

---A routine that keeps `x` on one side of `limit`, in one instruction. A NaN in `x` stays.
---@param comparison "<"|">"
---@param op "min"|"max"
---@return MathsRoutine
local function bound(comparison, op)
    return {
        parameters = { "x", "limit" },
        body = function(scope)
            if scope.neon then
                return ("return $%s(x, limit);"):format(op)
            end
            return ("return limit %s x ? limit : x;"):format(comparison)
        end,
    }
end

routines.at_most = bound("<", "min")
routines.at_least = bound(">", "max")

-- Whether a comparison holds in any lane, which the caller expects it not to.
routines.rarely = {
    parameters = { "$I mask" },
    result = "_Bool",
    body = function(scope)
        if scope:width() > 8 * scope.unit.target.vector_bytes then
            local half = scope.new(scope.unit, routines, scope.type, scope.lanes // 2)
            return "return $half(mask.lo | mask.hi);", { half = half:routine("rarely") }
        elseif scope.unit.target.architecture ~= "x86_64" or scope:width() == 512 then
            return "return __builtin_reduce_or(mask) != 0;"
        end
        local builtin = "movmsk" .. scope:by_type("ps", "pd")
        return "return __builtin_ia32_$builtin(($F)mask) != 0;",
            { builtin = builtin .. (scope:width() == 256 and "256" or "") }
    end,
}

-- 2^n, from a sum with `$rounder` whose low bits hold n plus the bias. 0 there gives 0.
routines.power_of_two = { body = "return ($F)(($U)x << $fraction_bits);" }

-- `x` with the low half of its significand cleared.
routines.upper_half = {
    body = function(scope)
        return "return ($F)(($U)x >> $low << $low);", { low = scope:by_type(12, 27) }
    end,
}

-- a * b - product, where `product` is a * b rounded.
routines.product_error = {
    parameters = { "a", "b", "product" },
    body = function(scope)
        if scope.fused then
            return "return __builtin_elementwise_fma(a, b, -product);"
        end
        return [[
            $F a1 = $upper_half(a), a2 = a - a1, b1 = $upper_half(b), b2 = b - b1;
            return a1 * b1 - product + a1 * b2 + a2 * b1 + a2 * b2;
        ]]
    end,
}

-- 1 / x - inverse, where `inverse` is that quotient rounded.
routines.lost_by_inverse = {
    parameters = { "x", "inverse" },
    body = [[
        $F back = inverse * x;
        return (1 - back - $product_error(inverse, x, back)) * inverse;
    ]],
}

return routines
