-- pow, as exp(y log(x)). The product reaches 745, so the logarithm needs ten more bits than x has.

---@type table<string, MathsRoutine>
local routines = {}

-- log(x) for f64 as the result plus `*tail`, to about 2^-63. A name that ends in `_low` holds what
-- the rounding of its namesake lost.
routines.long_log = {
    parameters = { "x", "$F *tail" },
    body = function(scope)
        return [[
            $F e, m = $significand(x, &e), f = m - 1, d = m + 1, d_low = m - (d - 1);
            $F inverse = 1 / d, s = f * inverse, back = s * d;
            $F s_low = (f - back - $product_error(s, d, back) - s * d_low) * inverse;
            $F square = s * s, cube = square * s, third = cube * $two_thirds;
            $F cube_low = $product_error(s, s, square) * s + $product_error(square, s, cube);
            $F third_low = $product_error(cube, $two_thirds, third) + cube * $two_thirds_low
                + cube_low * $two_thirds;
            $F slope = (square * square + square) * 2 + 2;
            $F rest = cube * square * $series + (s_low * slope + third_low);
            $F octaves = e * $ln2_high, first = octaves + (s + s), second = first + third;
            rest += (octaves - first + (s + s)) + (first - second + third) + e * $ln2_low;
            $F total = second + rest;
            *tail = second - total + rest;
            return $with_log_limits(x, total);
        ]], { series = scope:polynomial("square", scope.constants.long_log) }
    end,
}

local POWER_BY_LONG_LOG = [[
    $F tail, head = $long_log(x, &tail), product = y * head;
    tail = y * tail + $product_error(y, head, product);
    return $exp_of_sum(product, tail);
]]

-- A plain f64 has the bits to spare. Only e needs to carry the limits, as m is always finite.
local POWER_BY_WIDE_LOG = [[
    $F e, m = $significand(x, &e);
    $wide f = __builtin_convertvector(m - 1, $wide), s = f / (f + 2), square = s * s;
    $wide octaves = __builtin_convertvector($with_log_limits(x, e), $wide);
    $wide logarithm = (square * $series + 2) * s + octaves * ((f64)$ln2_high + $ln2_low);
    $wide exact = logarithm * __builtin_convertvector(y, $wide);
    $F product = __builtin_convertvector(exact, $F);
    $F tail = __builtin_convertvector(exact - __builtin_convertvector(product, $wide), $F);
    return $exp_of_sum(product, tail);
]]

-- x^y for an x with no sign, unless the product of y and log(x) is that of 0 and infinity or NaN.
routines.power_of_size = {
    parameters = { "x", "y" },
    body = function(scope)
        if scope.type == "f64" then
            return POWER_BY_LONG_LOG
        end
        return POWER_BY_WIDE_LOG, {
            wide = scope.unit:type("f64", scope.lanes),
            series = scope:polynomial("square", scope.constants.wide_log),
        }
    end,
}

routines.pow = {
    parameters = { "x", "y" },
    body = [[
        $F size = $abs(x), result = size == 1 || y == 0 ? ($F)1 : $power_of_size(size, y);
        if (!$rarely(($I)x < 0))
            return result;
        $F half = y * 0.5f;
        $I integer = $round(y) == y, odd = integer & ($round(half) != half);
        result = odd ? $flip(result, x) : result;
        return x < 0 && x > -$inf && ~integer ? ($F)__builtin_nanf("") : result;
    ]],
}

return routines
