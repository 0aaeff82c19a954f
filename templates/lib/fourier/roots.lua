-- Roots of unity and constant tables. Only + - * / are used, so every host gives the same bits.

local Unit = require("lib.unit")
local element = require("lib.element")
local operations = require("lib.operations")

local roots = {}

local QUARTER, QUARTER_TAIL = math.pi / 2, 6.123233995736766e-17
local ROW = 8 -- numbers on a line

---@param x number at most pi / 4
---@return number cosine, number sine
local function series(x)
    local q = -x * x
    local c = 1 / 40320
        + q * (1 / 3628800 + q * (1 / 479001600 + q * (1 / 87178291200 + q / 20922789888000)))
    local s = 1 / 362880
        + q
            * (1 / 39916800 + q * (1 / 6227020800 + q * (1 / 1307674368000 + q / 355687428096000)))
    c = 1 / 2 + q * (1 / 24 + q * (1 / 720 + q * c))
    s = 1 / 6 + q * (1 / 120 + q * (1 / 5040 + q * s))
    return 1 + q * c, x + x * q * s
end

---exp(-2 pi i turns / period). Multiples of a quarter turn are exact, and of an eighth symmetric.
---@param turns integer
---@param period integer
---@return number re, number im
function roots.of(turns, period)
    local quarters = 4 * (turns % period)
    local nearest = (2 * quarters + period) // (2 * period)
    local rest = (quarters - nearest * period) / period
    local c, s = series(rest * QUARTER + rest * QUARTER_TAIL)
    if rest == -0.5 then
        c, s = math.sqrt(0.5), -math.sqrt(0.5)
    end
    if nearest % 2 == 1 then
        c, s = -s, c
    end
    if nearest % 4 >= 2 then
        return -c, s
    end
    return c, -s
end

---The same in generated code, for 0 <= turns < period. A CPU computes it in double precision.
---@param unit Unit
---@param type_name TypeName
---@param turns Count
---@param period Count
---@return Phasor
function roots.computed(unit, type_name, turns, period)
    local name, w = unit.dialect and type_name or "f64", {}
    local values = { T = name, turns = unit:count("turns", turns), period = period }
    local nearest = "2 * ($T)($turns - ($turns > ($period) / 2 ? $period : 0)) / ($period)"
    local halves = unit:constant(name, "halves", Unit.fill(nearest, values))
    for part, op in ipairs({ "cos", "sin" }) do
        local angle = ("(%s * %s)"):format(element.literal("f64", -math.pi), halves)
        local value = unit.dialect and ("%spi(-%s)"):format(op, halves)
            or operations.apply(unit, op, name, nil, { angle })
        w[part] = unit:constant(type_name, op, value)
    end
    return w
end

---@param n integer above 1
---@return integer
function roots.least_factor(n)
    local factor = 2
    while factor * factor <= n do
        if n % factor == 0 then
            return factor
        end
        factor = factor + 1
    end
    return n
end

---@alias FourierNumbers table<integer, number> from 0

---One pass of `roots.transform`, which joins `radix` transforms of length `done`.
---@param re FourierNumbers
---@param im FourierNumbers
---@param n integer
---@param done integer
---@param radix integer
---@return FourierNumbers, FourierNumbers
local function join(re, im, n, done, radix)
    local next_re, next_im, run = {}, {}, n // (done * radix)
    for k = 0, done * radix - 1 do
        local from, to = k % done * radix * run, k * run
        table.move(re, from, from + run - 1, to, next_re)
        table.move(im, from, from + run - 1, to, next_im)
        for t = 1, radix - 1 do
            local c, s = roots.of(t * k, done * radix)
            local shift = from + t * run - to
            for at = to, to + run - 1 do
                local x, y = re[at + shift], im[at + shift]
                next_re[at], next_im[at] =
                    next_re[at] + (x * c - y * s), next_im[at] + (x * s + y * c)
            end
        end
    end
    return next_re, next_im
end

---The transform of numbers that are known now.
---@param re FourierNumbers
---@param im FourierNumbers
---@param n integer with small factors
---@return FourierNumbers re, FourierNumbers im
function roots.transform(re, im, n)
    local factors, done = {}, 1
    while done < n do
        table.insert(factors, 1, roots.least_factor(n // done))
        done = done * factors[1]
    end
    done = 1
    for _, radix in ipairs(factors) do
        re, im = join(re, im, n, done, radix)
        done = done * radix
    end
    return re, im
end

---Defines a constant array once.
---@param unit Unit
---@param name string says all that its content depends on
---@param type_name TypeName
---@param fill fun(add: fun(value: number))
---@return string name
function roots.table(unit, name, type_name, fill)
    return unit:need(name, function()
        local rows, row = {}, {}
        fill(function(value)
            row[#row + 1] = type_name == "f32" and ("%.6af"):format(value)
                or element.literal(type_name, value)
            if #row == ROW then
                rows[#rows + 1], row = table.concat(row, ","), {}
            end
        end)
        rows[#rows + 1] = table.concat(row, ",")
        local head = unit.dialect and "__constant" or "static const __attribute__((aligned(64)))"
        return ("%s %s %s[] = {\n%s};"):format(head, type_name, name, table.concat(rows, ",\n"))
    end)
end

return roots
