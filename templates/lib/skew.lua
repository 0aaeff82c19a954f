-- A reduction whose range moves from lane to lane, as down the columns of a triangle. The terms
-- that all lanes have go in vectors, and only the rest lane by lane.

local Accumulator = require("lib.accumulator")
local count = require("lib.count")
local expr = require("lib.expr")
local operations = require("lib.operations")
local subrange = require("lib.subrange")

local skew = {}

---Whether the first and the last lane bound the ranges of those between.
---@param reduction Expr
---@param lane Index
---@return boolean
function skew.suits(reduction, lane)
    local index = reduction.indices[1]
    return #reduction.indices == 1
        and not reduction.reduction:match("^arg")
        and reduction.type ~= "bool"
        and expr.trend(index.start, lane) ~= nil
        and expr.trend(index.stop, lane) ~= nil
end

---The reduced index over the range that every lane of every member has.
---@param members Member[] of one reduction
---@return Index
function skew.common(members)
    local first, index = members[1].scope, members[1].reduction.indices[1]
    local unit, from, to = first.unit, nil, nil
    for _, member in ipairs(members) do
        local lane = assert(member.scope.lane)
        for _, place in ipairs({ 0, count.sub(lane.live or lane.lanes, 1) }) do
            local at = member.scope:lane_at(place)
            local start, stop = at:count(index.start), at:count(index.stop)
            from = unit:count("from", count.max(from or start, start))
            to = unit:count("to", count.min(to or stop, stop))
        end
    end
    return subrange.of(first, index, assert(from), count.max(assert(to), from))
end

---Adds to `total` the terms of each lane that lie outside the common range.
---@param member Member
---@param common Index
---@param total Accumulator
function skew.add_rest(member, common, total)
    local scope, reduction = member.scope, member.reduction
    local unit, index, lanes = scope.unit, reduction.indices[1], scope.lane.lanes
    local rest = Accumulator.new(unit, reduction, total.type == "f64" and "f64" or "default", lanes)
    unit:loop("lane", 0, scope.lane.live or lanes, 1, function(lane)
        local single = scope:lane_at(lane)
        local own = rest:derive(nil, function(_, name)
            return operations.constant(unit, name, nil, Accumulator.identity(rest.kind, name))
        end)
        local function take(from, to)
            unit:loop(index.name, unit:count("from", from), unit:count("to", to), 1, function(at)
                own:step(single:at(index, at):addend(reduction.args[1], nil))
            end)
        end
        local start, stop = single:count(index.start), single:count(index.stop)
        take(start, count.min(stop, scope:count(common.start)))
        take(scope:count(common.stop), stop)
        unit:line("%s[%s] = %s;", rest.value, lane, own.value)
    end)
    total:merge(rest)
end

return skew
