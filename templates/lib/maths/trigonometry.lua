-- sin, cos, tan and atan2. The first three write |x| as n pi / 2 + r, with |r| up to pi / 4.

local constants = require("lib.maths.constants")
local Unit = require("lib.unit")

---@type table<string, MathsRoutine>
local routines = {}

-- Payne and Hanek's reduction, for a finite x above 1. Bits of 1 / (2 pi) that would add only whole
-- turns are skipped, and the next 192 give the fraction of a turn to 128 bits. No f64 is within
-- 2^-62 of a multiple of pi / 2, so enough of them survive. Every f32 is an f64, so it serves both.
local SCALAR_REDUCTION = [[
INLINE f64 maths_reduce_huge_angle(f64 x, u64 *quadrant) {
    typedef unsigned __int128 u128;
    static const u64 turns[] = {
        $words};
    u64 bits = __builtin_bit_cast(u64, x), significand = (bits << 12 >> 12) | 1ull << 52;
    u64 skipped = (bits >> 52) - 1075 + 64, window[3];
    for (int i = 0; i < 3; i++) {
        const u64 *word = turns + skipped / 64 + i;
        window[i] = (u64)(((u128)word[0] << 64 | word[1]) << skipped % 64 >> 64);
    }
    u128 turn = ((u128)(significand * window[0]) << 64) + (u128)significand * window[1]
        + ((u128)significand * window[2] >> 64);
    *quadrant = (u64)((turn + ((u128)1 << 125)) >> 126);
    u128 negative = (u128)((__int128)(turn << 2) >> 127), size = turn << 2 ^ negative;
    u64 zeros = __builtin_clzll((u64)(size >> 64) | 1);
    i64 angle = (i64)((size << zeros >> 64) * ${fixed_pi}u >> 65);
    return (f64)angle * __builtin_bit_cast(f64, (1023 - 62 - zeros) << 52 | (u64)negative << 63);
}]]

---@return string
local function scalar_reduction()
    local words = table.concat(constants.turns_per_radian, "u,\n        ") .. "u"
    return Unit.fill(SCALAR_REDUCTION, { words = words, fixed_pi = constants.fixed_pi })
end

---The size below which subtracting the parts of n pi / 2 in turn is accurate.
---@param scope MathsScope
---@return number
local function moderate(scope)
    return scope:by_type(scope.fused and 0x1p17 or 0x1p12, 0x1p22)
end

-- Mends `r` and `*quadrant` in the lanes that are past moderate.
routines.reduce_by_lane = {
    parameters = { "size", "r", "$U *quadrant" },
    outline = true,
    body = function(scope)
        return [[
            $scalar angles[$lanes];
            $word turns[$lanes];
            __builtin_memcpy(angles, &r, sizeof r);
            __builtin_memcpy(turns, quadrant, sizeof r);
            for (int lane = 0; lane < $lanes; lane++)
                if (size[lane] > $moderate && size[lane] < $inf) {
                    u64 turn;
                    angles[lane] = ($scalar)$reduce(size[lane], &turn);
                    turns[lane] = ($word)turn;
                }
            __builtin_memcpy(quadrant, turns, sizeof r);
            __builtin_memcpy(&r, angles, sizeof r);
            return r;
        ]], {
            word = scope:by_type("u32", "u64"),
            moderate = moderate(scope),
            reduce = scope.unit:need("maths_reduce_huge_angle", scalar_reduction),
        }
    end,
}

-- r, with n in the low bits of `*quadrant`. The slow path gets a copy of that, which lets the
-- original stay in a register.
routines.reduce_angle = {
    parameters = { "x", "$U *quadrant" },
    body = function(scope)
        local steps = {}
        for place, part in ipairs(scope.constants[scope.fused and "half_pi" or "short_half_pi"]) do
            steps[place] = ("r -= n * %s;"):format(scope:literal(part))
        end
        return [[
            $F size = $abs(x), sum = size * $two_over_pi + $rounder, n = sum - $rounder, r = size;
            $steps
            *quadrant = ($U)sum;
            if (__builtin_expect($rarely(size > $moderate), 0)) {
                $U mended = *quadrant;
                r = $reduce_by_lane(size, r, &mended);
                *quadrant = mended;
            }
            return r;
        ]], { steps = table.concat(steps, "\n    "), moderate = moderate(scope) }
    end,
}

-- sin(quadrant * pi / 2 + r)
routines.sine_in_quadrant = {
    parameters = { "r", "$U quadrant" },
    body = function(scope)
        return [[
            $F square = r * r, sine = r * square * $sine + r;
            $F cosine = square * $cosine + 1;
            return $flip((quadrant & 1) == 0 ? sine : cosine, ($F)(quadrant << $to_sign));
        ]], {
            sine = scope:polynomial("square", scope.constants.sin),
            cosine = scope:polynomial("square", scope.constants.cos),
            to_sign = scope.format.bytes * 8 - 2,
        }
    end,
}

routines.sin = {
    body = [[
        $U quadrant;
        $F r = $reduce_angle(x, &quadrant);
        return $flip($sine_in_quadrant(r, quadrant), x);
    ]],
}

routines.cos = {
    body = [[
        $U quadrant;
        $F r = $reduce_angle(x, &quadrant);
        return $sine_in_quadrant(r, quadrant + 1);
    ]],
}

routines.tan = {
    body = function(scope)
        return [[
            $U quadrant;
            $F r = $reduce_angle(x, &quadrant), square = r * r, c = square * $series + 1;
            $I even = (quadrant & 1) == 0;
            return $flip((even ? r : -c) / (even ? c : r), x);
        ]], { series = scope:polynomial("square", scope.constants.cot) }
    end,
}

-- The angle from the nearest axis, then that axis. Two zeros or two infinities have no quotient.
routines.atan2 = {
    parameters = { "y", "x" },
    body = function(scope)
        return [[
            $F across = $abs(x), up = $abs(y);
            $I steep = up > across, left = ($I)x < 0;
            $F t = (steep ? across : up) / (steep ? up : across);
            t = up == across ? (up == 0 ? ($F)0 : ($F)1) : t;
            $F square = t * t, angle = t * square * $series + t;
            $F axis = steep ? ($F)($pi / 2) : left ? ($F)$pi : ($F)0;
            return $flip(axis + $flip(angle, ($F)(steep ^ left)), y);
        ]], { series = scope:polynomial("square", scope.constants.atan) }
    end,
}

return routines
