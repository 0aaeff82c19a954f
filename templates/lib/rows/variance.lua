-- A variance in one pass over memory, where that is as good as two.
--
-- The sum of (x - mean)^2 needs the mean first. But with any shift s, it is
--     sum((x - s)^2) + (s - mean) * (2 * sum(x - s) + n * (s - mean)),
-- and those sums can be taken alongside the mean's. The shift is the mean of the first few terms.
-- If the correction cancels more than two bits, or anything is not finite, the second pass is made
-- after all.

local count = require("lib.count")
local element = require("lib.element")
local expr = require("lib.expr")
local operations = require("lib.operations")
local subrange = require("lib.subrange")

---@class Variance
---@field squares Expr the sum of the second pass
---@field sums Expr[] of the shifted terms and of their squares, to be taken in the first
---@field private term Expr
---@field private mean Expr
---@field private shift Expr a leaf, which `guess` defines
local Variance = {}
Variance.__index = Variance

local SAMPLE = 32

---A node like `e` that the group does not have. Their ids are negative, each `number` its own.
---@param e Expr
---@param number integer from 1 to 8
---@param fields table
---@return Expr
local function variant(e, number, fields)
    fields.id = -8 * e.id - number
    return setmetatable(fields, { __index = e })
end

---Whether `e` follows from a quotient that `before` computes; nil if it needs nothing of `before`.
---@param e Expr
---@param before Pass
---@return boolean?
local function is_mean(e, before)
    for _, statement in ipairs(before.statements) do
        if expr.reads(e, statement.array) then
            return e.op == "div" or statement.value.op == "div"
        end
    end
    return nil
end

---@param squares Expr
---@param before Pass
---@return Variance?
local function recognise(squares, before)
    local square, index = squares.args[1], squares.indices[1]
    local deviation = square.args[1]
    if squares.reduction ~= "sum" or #squares.indices > 1 or not element.is_float(squares.type) then
        return nil
    elseif square.op ~= "mul" or deviation ~= square.args[2] or deviation.op ~= "sub" then
        return nil
    end
    local term, mean = deviation.args[1], deviation.args[2]
    local fits = index.uniform and (index.extent or math.huge) >= 4 * SAMPLE
    for _, early in ipairs({ term, index.start, index.stop }) do
        fits = fits and is_mean(early, before) == nil
    end
    if not fits or mean.uses[index.id] or not is_mean(mean, before) then
        return nil
    end
    local uses = squares.uses
    local shift = variant(squares, 1, { op = "shift", args = {}, uses = uses, indices = false })
    local shifted = variant(deviation, 2, { args = { term, shift } })
    local squared = variant(square, 3, { args = { shifted, shifted } })
    local sums =
        { variant(squares, 4, { args = { shifted } }), variant(squares, 5, { args = { squared } }) }
    local fields = { squares = squares, sums = sums, term = term, mean = mean, shift = shift }
    return setmetatable(fields, Variance)
end

---The variance of pass `number`, if it has one whose mean the pass before it finds.
---@param list Pass[]
---@param number integer
---@return Variance?
function Variance.of(list, number)
    local pass, before = list[number], list[number - 1]
    if not (pass and before) or #pass.indices + #before.indices > 0 then
        return nil
    end
    local reductions = expr.outermost(expr.values(pass.statements))
    local found = #reductions == 1 and not (pass.producer or before.producer)
    return found and recognise(reductions[1], before) or nil
end

---Defines the shift in `scope` and in each of its lanes.
---@param scope Scope
---@param evaluate fun(reduction: Expr) computes a reduction in `scope`
function Variance:guess(scope, evaluate)
    local index, unit, name = self.squares.indices[1], scope.unit, self.squares.type
    local from, length = scope:count(index.start), count.min(scope:extent(index), SAMPLE)
    local few = subrange.of(scope, index, from, count.add(from, length))
    local sample = variant(self.squares, 6, { args = { self.term }, indices = { few } })
    local lanes = scope:lanes_of(sample)
    evaluate(sample)
    local mean = ("%s / (%s)(%s)"):format(scope:value(sample), name, length)
    local shift = unit:constant(unit:type(name, lanes), "shift", mean)
    scope:define(self.shift, shift)
    for lane = 0, (lanes or 0) - 1 do
        scope:lane_at(lane):define(self.shift, ("%s[%d]"):format(shift, lane))
    end
end

---Defines the sum of squares, once the shift, the sums and the mean are known in `scope`.
---@param scope Scope
---@param second_pass fun() defines it in the usual way
function Variance:settle(scope, second_pass)
    local unit, name, terms = scope.unit, self.squares.type, scope:extent(self.squares.indices[1])
    local lanes = scope:lanes_of(self.squares)
    local c_type, result = unit:type(name, lanes), unit:fresh("squares")
    local first, second = scope:value(self.sums[1]), scope:value(self.sums[2])
    local gap = ("%s - %s"):format(scope:value(self.shift), scope:spread(self.mean, lanes))
    gap = unit:constant(c_type, "gap", gap)
    local correction = ("%s * (2 * %s + (%s)(%s) * %s)"):format(gap, first, name, terms, gap)
    unit:line("%s %s = %s + %s;", c_type, result, second, correction)
    local infinity = operations.constant(unit, name, lanes, math.huge)
    local sound = ("(%s >= %s / 4) & (%s < %s)"):format(result, second, result, infinity)
    unit:block(("if (!(%s))"):format(operations.every(lanes, sound)), function()
        second_pass()
        unit:line("%s = %s;", result, scope:value(self.squares))
    end)
    scope:define(self.squares, result)
end

return Variance
