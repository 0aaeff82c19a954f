-- The way of a tile's sums into the output. With a and b as stored, and what they exceed their
-- factors by as x and y, the sum over K terms is sum(a b) - y sum(a) - x (sum(b) - K y).

local count = require("lib.count")
local form = require("lib.grouped.form")
local memory = require("lib.memory")
local operations = require("lib.operations")
local saturate = require("lib.grouped.saturate")

local epilogue = {}

---@param scope Scope
---@param side GroupedSide
---@return string # what the stored elements exceed the factor by
local function offset_of(scope, side)
    local unit, lanes = scope.unit, scope.lane.lanes
    local bias = operations.constant(unit, "i32", lanes, side.bias)
    if not side.zero then
        return bias
    end
    local zero = operations.convert(unit, "i32", lanes, scope:spread(side.zero, lanes))
    return ("(%s %s %s)"):format(bias, side.adds and "-" or "+", zero)
end

---@class GroupedSums a tile's sums in memory
---@field scope Scope in which the batch is bound
---@field row Count the number of its first row
---@field column Count that of its block's first column
---@field offset Count of its first column in the block
---@field width Count
---@field sums string
---@field row_sums string

---Takes one row of a tile through the epilogue.
---@param nest GroupedNest
---@param tile GroupedSums
---@param row Count within the tile
function epilogue.row(nest, tile, row)
    local unit, g = nest.unit, nest.g
    local packs = g.engine == "tiles" and saturate.applies(g.statement.value)
    local function finish(at, before)
        local lanes, place = at.lane.lanes, count.add(count.mul(row, nest.tile_width), before)
        local sum, other = memory.load(unit, g.type, lanes, tile.sums .. " + " .. place), ""
        if form.is_offset(g.columns) then
            local by = offset_of(at, g.columns)
            sum = ("%s - %s * %s[%s]"):format(sum, by, tile.row_sums, row)
            other = (" - %s * (i32)(%s)"):format(by, nest.rows.depth.points)
        end
        if form.is_offset(g.rows) then
            local pointer = "column_sums + " .. count.add(tile.offset, before)
            local total = memory.load(unit, "i32", lanes, pointer)
            sum = ("%s - %s * (%s%s)"):format(sum, offset_of(at, g.rows), total, other)
        end
        local c_type = unit:type(g.sum.type, lanes)
        at:define(g.sum, unit:constant(c_type, "sum", ("(%s)(%s)"):format(c_type, sum)))
        local whole = packs and lanes == saturate.LANES
        at:store(g.statement, whole and saturate.value(at, g.statement.value) or nil)
    end
    local line = nest.results.rows:enter(tile.scope, count.add(tile.row, row))
    local first = unit:count("first", count.add(tile.column, tile.offset))
    local lanes = packs and saturate.LANES or unit.target.vector_bytes // 4
    nest.results.columns:vectors(line, first, tile.width, lanes, finish)
end

return epilogue
