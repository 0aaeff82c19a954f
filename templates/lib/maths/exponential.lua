-- exp, expm1, tanh, sigmoid and erf. Each writes an exponent as n log(2) + r, with a small r.

local builtins = require("lib.maths.builtins")

---@type table<string, MathsRoutine>
local routines = {}

---How far 2^n is raised, and its cofactor lowered, so that their product rounds into the subnormals
---by itself. At the lowest argument the power is exactly 0, which spares a slow underflow.
---@param scope MathsScope
---@return integer lift
---@return number lowest
local function underflow(scope)
    local lift = scope.format.fraction_bits + 2
    return lift, -(scope.format.bias + lift) * scope.constants.ln2
end

---An argument for which exp overflows, while n is still only one more than the bias.
---@param scope MathsScope
---@return number
local function overflow(scope)
    return scope:by_type(89.0, 710.0)
end

---The coefficients of `factor * (1 + x P(x))`, with x stretched by `stretch`. Both are powers of
---two, so this changes no rounding.
---@param coefficients number[] of P
---@param factor number
---@param stretch number
---@return number[]
local function after_one(coefficients, factor, stretch)
    local all = { factor }
    for place, coefficient in ipairs(coefficients) do
        factor = factor * stretch
        all[place + 1] = coefficient * factor
    end
    return all
end

---`factor * exp(r)` for the variable `r`.
---@param scope MathsScope
---@param factor number a power of two
---@return string
local function exp_series(scope, factor)
    return scope:polynomial("r", after_one(scope.constants.exp, factor, 1.0))
end

routines.minus_ln2_times = {
    parameters = { "x", "n" },
    body = [[
        $F r = x - n * $ln2_high;
        return r - n * $ln2_low;
    ]],
}

-- exp(x + tail) for any x, where `tail` is below x's last place. It is ignored where x is far
-- out of range, since it may be NaN there.
routines.exp_of_sum = {
    parameters = { "x", "tail" },
    body = function(scope)
        local _, lowest = underflow(scope)
        return [[
            tail = $abs(x) < 800 ? tail : ($F)0;
            x = $at_most($at_least(x, $lowest), $highest);
            $F sum = x * $log2_e + $offset, r = $minus_ln2_times(x, sum - $offset) + tail;
            $U half = ($U)sum >> 1;
            return $series * $power_of_two(($F)half) * $power_of_two(($F)(($U)sum - half));
        ]], {
            lowest = lowest,
            highest = overflow(scope),
            offset = scope.format.rounder + 2 * scope.format.bias,
            series = exp_series(scope, 1.0),
        }
    end,
}

routines.exp_of_large = { outline = true, body = "return $exp_of_sum(x, 0);" }

local EXP_BY_SCALEF = [[
    $F capped = $at_most(x, $highest), sum = capped * $log2_e + $rounder, n = sum - $rounder;
    $F r = $minus_ln2_times(capped, n), series = $series;
    return x < $lowest ? ($F)0 : $scaled;
]]

-- The lifted power runs out of exponents a little before exp does. Both paths round alike.
local EXP_BY_LIFTED_POWER = [[
    if (__builtin_expect($rarely(x > $highest), 0))
        return $exp_of_large(x);
    x = $at_least(x, $lowest);
    $F sum = x * $log2_e + $offset, r = $minus_ln2_times(x, sum - $offset);
    return $series * $power_of_two(sum);
]]

routines.exp = {
    body = function(scope)
        local lift, lowest = underflow(scope)
        if scope.avx512 then
            return EXP_BY_SCALEF, {
                lowest = lowest,
                highest = overflow(scope),
                series = exp_series(scope, 1.0),
                scaled = builtins.avx512(scope, "scalef", { "series", "n" }, true),
            }
        end
        return EXP_BY_LIFTED_POWER, {
            lowest = lowest,
            highest = (scope.format.bias - lift) * scope.constants.ln2,
            offset = scope.format.rounder + scope.format.bias + lift,
            series = exp_series(scope, 2.0 ^ -lift),
        }
    end,
}

-- For |x| up to log(2) / 2.
routines.small_expm1 = {
    body = function(scope)
        return "return $series * (x * x) + x;",
            { series = scope:polynomial("x", scope.constants.expm1) }
    end,
}

-- Works with half of 2^n, which is finite wherever the result is.
routines.expm1 = {
    body = function(scope)
        return [[
            $F capped = $at_most($at_least(x, -40), $highest), sum = capped * $log2_e + $offset;
            $F small = $small_expm1($minus_ln2_times(capped, sum - $offset));
            $F half = $power_of_two(sum), result = small * half + (half - 0.5f);
            return $abs(x) < 0x1p-60f ? x : result + result;
        ]], {
            highest = overflow(scope),
            offset = scope.format.rounder + scope.format.bias - 1,
        }
    end,
}

-- With c = r coth(r), exp(2 r) is (c + r) / (c - r). That series is a quarter as long as exp's,
-- and its division merges with the one in tanh(x) = (exp(2 x) - 1) / (exp(2 x) + 1).
-- An error in r matters less as n grows, here and in erf, so log(2) needs no second part.
routines.tanh = {
    body = function(scope)
        return [[
            $F size = $at_most($abs(x), 20), sum = size * $rate + $offset, n = sum - $offset;
            $F r = size - n * $step, square = r * r, c = $series;
            $F growth = $power_of_two(sum) - 0.5f, both = c + r;
            return $flip((growth * both + r) / (growth * both + c), x);
        ]], {
            rate = 2 * scope.constants.log2_e,
            step = scope.constants.ln2 / 2,
            offset = scope.format.rounder + scope.format.bias - 1,
            series = scope:polynomial("square", after_one(scope.constants.coth, 1.0, 1.0), 1),
        }
    end,
}

-- exp(x) / (exp(x) + 1), by the same quotient as tanh: here c is r coth(r / 2), lowered.
routines.sigmoid = {
    body = function(scope)
        local lift, lowest = underflow(scope)
        local series = after_one(scope.constants.coth, 2.0 ^ (1 - lift), 0.25)
        return [[
            x = $at_most($at_least(x, $lowest), 40);
            $F sum = x * $log2_e + $offset, r = $minus_ln2_times(x, sum - $offset);
            $F square = r * r, c = $series;
            $F above = (r * $lower + c) * $power_of_two(sum), below = c * $raise - r;
            return above / (above + below);
        ]], {
            lowest = lowest,
            offset = scope.format.rounder + scope.format.bias + lift,
            lower = 2.0 ^ -lift,
            raise = 2.0 ^ lift,
            series = scope:polynomial("square", series, 1),
        }
    end,
}

-- -expm1(log(erfc(x))). That logarithm is nearly a parabola, and needs to be accurate only while
-- erfc is large, so one short polynomial serves the whole range.
routines.erf = {
    body = function(scope)
        return [[
            $F size = $at_most($abs(x), $highest), y = $series * -size - size;
            $F sum = y * $log2_e + $offset, r = y - (sum - $offset) * $ln2;
            $F power = $power_of_two(sum);
            return $flip(1 - power - power * $small_expm1(r), x);
        ]], {
            highest = scope:by_type(4, 6),
            offset = scope.format.rounder + scope.format.bias,
            series = scope:polynomial("size", scope.constants.erf),
        }
    end,
}

return routines
