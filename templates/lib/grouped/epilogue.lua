-- The way of a tile's sums into the output. With a and b as stored, and what they exceed their
-- factors by as x and y, the sum over K terms is sum(a b) - y sum(a) - x (sum(b) - K y).

local count = require("lib.count")
local form = require("lib.grouped.form")
local memory = require("lib.memory")
local operations = require("lib.operations")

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

---Takes one row of `sums` through the epilogue.
---@param nest GroupedNest
---@param band GroupedBand
---@param row Count within the band
---@param offset Count of the tile's first column in the band
---@param width Count
function epilogue.row(nest, band, row, offset, width)
    local unit, g = nest.unit, nest.g
    local line = nest.results.rows:enter(band.scope, count.add(band.row, row))
    local first = unit:count("first", count.add(band.column, offset))
    nest.results.columns:vectors(
        line,
        first,
        width,
        unit.target.vector_bytes // 4,
        function(at, before)
            local lanes, place = at.lane.lanes, count.add(count.mul(row, nest.tile_width), before)
            local sum, other = memory.load(unit, g.type, lanes, "sums + " .. place), ""
            if form.is_offset(g.columns) then
                local by = offset_of(at, g.columns)
                sum = ("%s - %s * row_sums[%s]"):format(sum, by, row)
                other = (" - %s * (i32)(%s)"):format(by, nest.rows.depth.points)
            end
            if form.is_offset(g.rows) then
                local total =
                    memory.load(unit, "i32", lanes, "column_sums + " .. count.add(offset, before))
                sum = ("%s - %s * (%s%s)"):format(sum, offset_of(at, g.rows), total, other)
            end
            local c_type = unit:type(g.sum.type, lanes)
            at:define(g.sum, unit:constant(c_type, "sum", ("(%s)(%s)"):format(c_type, sum)))
            at:store(g.statement)
        end
    )
end

return epilogue
