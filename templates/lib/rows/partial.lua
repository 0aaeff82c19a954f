-- What the lanes hold of a block of terms that runs across them, and how that joins a total.

local Accumulator = require("lib.accumulator")
local count = require("lib.count")
local element = require("lib.element")
local operations = require("lib.operations")
local shuffle = require("lib.shuffle")

---@class Partial
---@field reduction Expr
---@field parts Accumulator[] one for each vector of a step
---@field private unit Unit
---@field lanes integer
local Partial = {}
Partial.__index = Partial

---@param scope Scope
---@param reduction Expr
---@param lanes integer
---@param vectors integer
---@return Partial
function Partial.new(scope, reduction, lanes, vectors)
    local parts, accumulate = {}, scope.group.numerics.accumulate
    for j = 1, vectors do
        parts[j] = Accumulator.new(scope.unit, reduction, accumulate, lanes, true)
    end
    local fields = { unit = scope.unit, reduction = reduction, lanes = lanes, parts = parts }
    return setmetatable(fields, Partial)
end

---The vector of terms that `scope` stands at, with the identity in dead lanes.
---@param scope Scope
---@param reduction Expr
---@return string
function Partial.term(scope, reduction)
    local unit, lane, body = scope.unit, assert(scope.lane), reduction.args[1]
    if not lane.live then
        return scope:addend(body, lane.lanes)
    end
    local mask = element.mask(body.type)
    local alive = ("%s < (%s)(%s)"):format(shuffle.iota(unit, mask, lane.lanes), mask, lane.live)
    local identity = Accumulator.identity(assert(reduction.reduction), body.type)
    local dead = operations.constant(unit, body.type, lane.lanes, identity)
    local term = scope:spread(body, lane.lanes)
    return unit:constant(
        operations.type(unit, body.type, lane.lanes),
        "term",
        operations.select(unit, body.type, lane.lanes, alive, term, dead)
    )
end

---Takes in the terms of one step.
---@param scopes Scope[] one for each of its vectors
---@param offset Count of the step in its block
function Partial:step(scopes, offset)
    local name, position = self.parts[1].position_type, nil
    if name then
        position = operations.splat(self.unit, name, self.lanes, ("(%s)(%s)"):format(name, offset))
    end
    for j, scope in ipairs(scopes) do
        self.parts[j]:step(Partial.term(scope, self.reduction), position)
    end
end

---@return string # the vector that combines the values of all parts
function Partial:value()
    local values, first = {}, self.parts[1]
    for j, part in ipairs(self.parts) do
        values[j] = part.value
    end
    for j = 1, #values - 1 do
        local combined = first:combine(values[2 * j - 1], values[2 * j], self.lanes)
        values[#values + 1] =
            self.unit:constant(operations.type(self.unit, first.type, self.lanes), "both", combined)
    end
    return values[#values]
end

---@param best string a scalar: the best value of all lanes
---@return string # in each lane, the first offset in the block that has it, or a huge one
function Partial:first_offsets(best)
    local unit, lanes, name = self.unit, self.lanes, self.parts[1].position_type
    local none, least = operations.constant(unit, name, lanes, select(2, element.limits(name))), nil
    for j, part in ipairs(self.parts) do
        local is_best = ("(%s == %s) | (%s != %s)"):format(part.value, best, part.value, part.value)
        local iota = shuffle.iota(unit, name, lanes)
        local offset = ("%s + %s + %d"):format(part.position, iota, (j - 1) * lanes)
        offset = operations.select(unit, name, lanes, is_best, offset, none)
        least = unit:constant(
            unit:type(name, lanes),
            "offset",
            least and operations.apply(unit, "min", name, lanes, { least, offset }) or offset
        )
    end
    return assert(least)
end

---Applies `get` to each partial, and repeats the last result up to `length`.
---@param partials Partial[]
---@param length integer
---@param get fun(partial: Partial, i: integer): string
---@return string[]
local function collect(partials, length, get)
    local values = {}
    for i = 1, length do
        values[i] = partials[i] and get(partials[i], i) or values[i - 1]
    end
    return values
end

---A compensated sum goes lane by lane, so that no addition's error is dropped.
---@param partials Partial[]
---@param total Accumulator
local function flush_compensated(partials, total)
    local unit, rows = total.unit, total.lanes
    for _, partial in ipairs(partials) do
        for j = 2, #partial.parts do
            partial.parts[1]:merge(partial.parts[j])
        end
    end
    unit:loop("lane", 0, partials[1].lanes, 1, function(lane)
        total:merge(total:derive(rows, function(field)
            local values = collect(partials, rows or 1, function(partial)
                return ("%s[%s]"):format(partial.parts[1][field], lane)
            end)
            return rows and "{" .. table.concat(values, ", ") .. "}" or values[1]
        end))
    end)
end

---Adds each partial to its lane of `total`, or the only one to a scalar total.
---@param partials Partial[]
---@param total Accumulator
---@param offset Count of the block in the reduction's range
function Partial.flush(partials, total, offset)
    local unit, rows, first = total.unit, total.lanes, partials[1].parts[1]
    if total.error then
        return flush_compensated(partials, total)
    end
    local function fold(name, get, combine)
        local vectors = collect(partials, rows or 1, get)
        local folded = shuffle.fold(unit, name, partials[1].lanes, vectors, combine)
        return folded, rows and folded or folded .. "[0]"
    end
    local folded, value = fold(element.computed(first.type), Partial.value, function(x, y, lanes)
        return first:combine(x, y, lanes)
    end)
    if not total.position then
        local sign = first.type == "bool" and not rows and "-" or ""
        return total:merge({ type = first.type, value = sign .. value })
    end
    local _, within = fold(first.position_type, function(partial, i)
        return partial:first_offsets(("%s[%d]"):format(folded, i - 1))
    end, function(x, y, lanes)
        return operations.apply(unit, "min", first.position_type, lanes, { x, y })
    end)
    local position = count.add(operations.convert(unit, "i64", rows, within), offset)
    position = unit:constant(unit:type("i64", rows), "position", position)
    total:merge({ type = first.type, value = value, position = position })
end

return Partial
