-- Reads that are strided across the lanes and repeat within nested reductions, such as a point's
-- coordinates against every centroid. A tile transposes them once, into an array on the stack.

local count = require("lib.count")
local element = require("lib.element")
local expr = require("lib.expr")
local operations = require("lib.operations")
local shuffle = require("lib.shuffle")

local stage = {}

local MOST_BYTES = 2048 -- for each lane of a tile; 16 times as many for the whole tile

---The reduced index that alone moves `load`, if some other reduced index around it does not.
---@param load Expr
---@param around Index[] the reduced indices whose loops enclose it
---@return Index?
local function repeated_along(load, around)
    local along
    for _, index in ipairs(around) do
        if load.uses[index.id] then
            if along or not index.extent or not index.uniform then
                return nil
            end
            along = index
        end
    end
    return #around > 1 and along or nil
end

---@class Staged
---@field load Expr
---@field along Index

---@param roots Expr[]
---@param column Index
---@return Staged[]
function stage.find(roots, column)
    local found, seen = {}, {}
    local function search(nodes, around)
        expr.walk(nodes, function(e)
            if e.op == "reduce" then
                search(
                    e.args,
                    table.move(e.indices, 1, #e.indices, #around + 1, { table.unpack(around) })
                )
            elseif
                e.op == "load"
                and not seen[e.id]
                and e.array.role == "input"
                and e.type ~= "bool"
            then
                local along, step = repeated_along(e, around), expr.step(e, column)
                local small = along
                    and along.extent > 0
                    and along.extent * element.bytes(e.type) <= MOST_BYTES
                seen[e.id] = true
                if
                    along
                    and small
                    and step ~= 0
                    and step ~= 1
                    and expr.step(e, along) == 1
                    and #expr.find(e.args, "reduce") == 0
                then
                    found[#found + 1] = { load = e, along = along }
                end
            end
            return e.op ~= "reduce" and e.op ~= "load"
        end)
    end
    search(roots, {})
    return found
end

---Fills an array for the whole vector of `scope`, from which the scope then reads.
---@param scope Scope
---@param staged Staged
local function fill(scope, staged)
    local unit, load, along, lanes = scope.unit, staged.load, staged.along, scope.lane.lanes
    local name, start = unit:fresh("staged"), scope:count(along.start)
    local square = shuffle.square(load.type, lanes)
    local whole = along.extent - along.extent % square
    unit:line("%s %s[%d];", operations.type(unit, load.type, lanes), name, along.extent)
    unit:loop("term", 0, whole, square, function(term)
        local vectors = shuffle.read_transposed(unit, load.type, lanes, function(lane)
            return scope
                :lane_at(lane)
                :at(along, count.add(start, term))
                :across(along, square)
                :value(load)
        end)
        for i, vector in ipairs(vectors) do
            unit:line("%s[%s] = %s;", name, count.add(term, i - 1), vector)
        end
    end)
    unit:loop("term", whole, along.extent, 1, function(term)
        unit:line("%s[%s] = %s;", name, term, scope:at(along, count.add(start, term)):value(load))
    end)
    scope.readers = setmetatable({
        [load.id] = function(at)
            return ("%s[%s]"):format(name, count.sub(at.bound[along.id], start))
        end,
    }, { __index = scope.readers })
end

---Stages what repeats for a tile's whole vectors, as far as the stack allows.
---@param scopes Scope[]
---@param roots Expr[]
function stage.all(scopes, roots)
    local room = 16 * MOST_BYTES
    for _, staged in ipairs(stage.find(roots, scopes[1].lane.index)) do
        for _, scope in ipairs(scopes) do
            room = room - staged.along.extent * scope.lane.lanes * element.bytes(staged.load.type)
            if room >= 0 and not scope.lane.live then
                fill(scope, staged)
            end
        end
    end
end

return stage
