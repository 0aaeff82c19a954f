-- Products of small integer weights with the digits of lib/quantised/digits.lua. They take fewer
-- operations than converting each weight to a float.
--
-- A lane sums a *long run* of up to four words in integers, so a zero point leaves the sum exactly.

local Operand = require("lib.quantised.operand")
local Ranges = require("lib.range")
local choices = require("lib.choices")
local digits = require("lib.quantised.digits")
local operations = require("lib.operations")
local products = require("lib.quantised.products")
local runs = require("lib.quantised.runs")
local shuffle = require("lib.shuffle")

---@class RunFields a weight is a byte, plus `offset`, plus or minus `zero`
---@field value Expr the byte plus `bias`
---@field bias integer
---@field offset integer
---@field zero Expr? the same throughout a long run
---@field sign "+"|"-"
---@field words integer in a long run

local fields = {}

-- These keep the sum of a long run within 32 bits, for two digits together.
local LARGEST_WEIGHT, LONGEST_RUN = 511, 64
-- The terms of a run times the span of their bytes that two 16-bit sums can take.
local ROOM_IN_PAIRS = 512

---Parts an integer into what changes within a run, and a zero point.
---@param found Runs
---@param integer Expr
---@param k Index
---@return Expr value, Expr? zero, "+"|"-" sign
local function without_zero(found, integer, k)
    for side = 1, integer.op == "add" and 2 or integer.op == "sub" and 1 or 0 do
        local value, zero = integer.args[side], integer.args[3 - side]
        if runs.pace(found, zero, k) == "coarse" then
            return value, zero, integer.op == "add" and "+" or "-"
        end
    end
    return integer, nil, "+"
end

---The form's weights as bytes, if the target can multiply them so.
---@param f Form
---@param found Runs
---@param target Target
---@return RunFields?
function fields.of(f, found, target)
    local k, cast, ranges = f.depth[1], found.fine[1], Ranges.new()
    if not products.exist(target) or #found.fine > 1 or cast.op ~= "cast" or found.length < 4 then
        return nil
    end
    local least, most = ranges:of(cast.args[1])
    local value, zero, sign = without_zero(found, cast.args[1], k)
    local low, high = ranges:of(value)
    local small = math.max(-least, most) <= LARGEST_WEIGHT and high > low and high - low <= 255
    if not small or value.type == "bool" or runs.pace(found, value, k) ~= "fine" then
        return nil
    end
    local has_dot = products.has_dot(target)
    local longest = math.min(LONGEST_RUN, has_dot and LONGEST_RUN or ROOM_IN_PAIRS // (high - low))
    local words = runs.words_together(found, longest, target.vector_bytes // 4)
    if words < (has_dot and 1 or 2) then
        return nil
    end
    local bias = math.floor(low)
        + (target.architecture == "aarch64" and high - low > 127 and 128 or 0)
    local known = zero and zero.op == "const" and math.floor(zero.value)
    return {
        value = value,
        bias = bias,
        offset = bias + (known and (sign == "+" and known or -known) or 0),
        zero = not known and zero or nil,
        sign = sign,
        words = words,
    }
end

---@param p RunProduct
---@param at Scope
---@param record string
---@return string[] # the sums of each digit
local function sum_digits(p, at, record)
    local unit, own, sums, place = p.unit, assert(p.fields), {}, 0
    for digit = 1, 4 do
        sums[digit] = products.start(unit)
    end
    for _, operand in ipairs(Operand.words(p.runs, at, p.k, p.lanes, own.words)) do
        for term = 0, p.runs.length // 4 - 1 do
            local weights = operand:bytes(own.value, term, own.bias)
            for _, sum in ipairs(sums) do
                products.add(unit, sum, weights, ("%s[%d]"):format(record, place))
                place = place + 1
            end
        end
    end
    return sums
end

---One column's products over a step of long runs, scaled.
---@param p RunProduct
---@param at Scope at the step's first term
---@param k Count that term
---@return string
function fields.product(p, at, k)
    local unit, lanes, own = p.unit, p.lanes, assert(p.fields)
    local integers, floats, run =
        unit:type("i32", lanes), unit:type("f32", lanes), own.words * p.runs.length
    local record = unit:constant(("const %s *"):format(integers), "record", digits.record(p, k))
    local sums, halves, times = sum_digits(p, at, record), {}, ""
    local shared = Operand.new(choices.with(p.runs, { length = run }), at, p.k, lanes)
    local function by_lane(vector)
        return shuffle.pick(vector, vector, lanes, function(lane)
            return lane % own.words * (lanes // own.words) + lane // own.words
        end)
    end
    if own.zero then
        local zero = operations.convert(unit, "i32", lanes, shared:value(own.zero))
        times = (" * (%d %s %s)"):format(own.offset, own.sign, by_lane(zero))
    end
    for half = 1, 2 do
        local sum = products.join(unit, sums[2 * half - 1], sums[2 * half])
        sum = ("%s + %s[%d]%s"):format(sum, record, run + half - 1, times)
        halves[half] = operations.convert(unit, "f32", lanes, sum)
    end
    local whole = ("(%s * 65536 + %s)"):format(halves[2], halves[1])
    local text = ("%s * (%s)%s[%d]"):format(whole, floats, record, run + 2)
    local total, scale = unit:constant(floats, "total", text), shared:coarse()
    return scale and total .. " * " .. by_lane(scale) or total
end

return fields
