-- The points of one step of a recurrence, with vectors along them or along the terms of their sums.

local Accumulator = require("lib.accumulator")
local count = require("lib.count")
local element = require("lib.element")
local expr = require("lib.expr")
local reduce = require("lib.reduce")

local wavefront = {}

local CHAINS = 4
local FOLDS = { sum = true, min = true, max = true }

---The outermost reductions that can have vectors along their terms.
---@param statement Statement
---@return Expr[]
function wavefront.long_sums(statement)
    local found = {}
    for _, e in ipairs(expr.outermost({ statement.value })) do
        local index = FOLDS[e.reduction] and #e.indices == 1 and e.indices[1]
        if index and (index.extent or math.huge) >= 16 and e.args[1].uses[index.id] then
            found[#found + 1] = e
        end
    end
    return found
end

---@param scope Scope with no lanes
---@param sum Expr
local function sum_along_terms(scope, sum)
    local unit, index, asked = scope.unit, sum.indices[1], scope.group.numerics.accumulate
    local lanes, chains = expr.lanes(unit.target, sum.type), {}
    local start, terms = scope:count(index.start), scope:extent(index)
    for i = 1, CHAINS do
        chains[i] = Accumulator.new(unit, sum, asked, lanes)
    end
    local done = 0 ---@type Count
    for _, abreast in ipairs({ CHAINS, 1 }) do
        local stop = unit:count("whole", count.sub(terms, count.mod(terms, abreast * lanes)))
        unit:loop("term", done, stop, abreast * lanes, function(term)
            for i = 1, abreast do
                local at = scope:at(index, count.add(count.add(start, term), (i - 1) * lanes))
                reduce.step(at:across(index, lanes), sum, chains[i])
            end
        end)
        done = stop
    end
    local total = Accumulator.new(unit, sum, asked)
    unit:loop("term", done, terms, 1, function(term)
        reduce.step(scope:at(index, count.add(start, term)), sum, total)
    end)
    for i = 2, CHAINS do
        chains[1]:merge(chains[i])
    end
    for lane = 0, lanes - 1 do
        total:merge(chains[1]:derive(nil, function(field)
            return ("%s[%d]"):format(chains[1][field], lane)
        end))
    end
    scope:define(sum, total:finish())
end

---Writes the points `from` to `to` of the lane index, or the one point if there is none.
---@param scope Scope
---@param point Point
---@param index Index?
---@param from Count
---@param to Count
function wavefront.run_points(scope, point, index, from, to)
    local unit, statement = scope.unit, scope.group.statements[1]
    if point.vectors == 0 or not index then
        return unit:loop("point", from, to, 1, function(place)
            local at = scope:at(index, place)
            for _, sum in ipairs(wavefront.long_sums(statement)) do
                sum_along_terms(at, sum)
            end
            at:store(statement)
        end)
    end
    local lanes = unit.target.vector_bytes // math.max(4, element.bytes(statement.value.type))
    local length, spare =
        point.vectors * lanes, count.mod(count.sub(to, from), point.vectors * lanes)
    local whole = unit:count("whole", count.sub(to, spare))
    unit:loop("point", from, whole, length, function(place)
        local vectors, values = {}, {}
        for v = 1, point.vectors do
            vectors[v] = scope:at(index, count.add(place, (v - 1) * lanes)):across(index, lanes)
        end
        reduce.together(vectors, { statement.value })
        for v, at in ipairs(vectors) do
            values[v] = at:spread(statement.value, lanes)
        end
        for v, at in ipairs(vectors) do
            at:store(statement, values[v])
        end
    end)
    unit:loop("point", whole, to, lanes, function(place)
        local live = unit:count("live", count.min(lanes, count.sub(to, place)))
        scope:at(index, place):across(index, lanes, live):store(statement)
    end)
end

return wavefront
