-- Sums of products of bytes, 16-bit integers or bf16, by the instructions that multiply several
-- terms in each 32-bit lane: matmul in any layout, batches and convolutions, with zero points and
-- element-wise work fused. Integer sums are exact; nothing saturates.

local Axis = require("lib.axis")
local Nest = require("lib.grouped.nest")
local choices = require("lib.choices")
local count = require("lib.count")
local epilogue = require("lib.grouped.epilogue")
local exponents = require("lib.grouped.exponents")
local form = require("lib.grouped.form")
local space = require("lib.grouped.space")
local vectors = require("lib.grouped.vectors")

local GRAIN = 1 << 18
local MOST_ROWS, MOST_PANELS, GUESSED_TILES = 14, 8, 3
local SUMS_IN_FLIGHT = 10

---@param g Grouped
---@param target Target
---@param tile Point
---@return boolean
local function fits(g, target, tile)
    local columns = choices.fixed(g.columns.indices) or math.huge
    return tile.rows <= (choices.fixed(g.rows.indices) or math.huge)
        and (tile.panels - 1) * form.PANEL < columns
        and vectors.registers(target, g.engine, tile.rows, tile.panels)
            <= target.vector_registers
end

---The tiles that likely take the fewest cycles, counting loads as half a multiplication each.
---@param g Grouped
---@param target Target
---@return Point[]
local function good_tiles(g, target)
    local rows = math.max(1, choices.typical(g.rows.indices))
    local panels = math.max(1, math.ceil(choices.typical(g.columns.indices) / form.PANEL))
    local function cost(height, width)
        local wide = width * 64 // target.vector_bytes
        local used = height * width > 0
        return used and math.max(height * wide, SUMS_IN_FLIGHT) + height / 2 + wide or 0
    end
    local function time(tile)
        local function band(height)
            return panels // tile.panels * cost(height, tile.panels)
                + cost(height, panels % tile.panels)
        end
        return rows // tile.rows * band(tile.rows) + band(rows % tile.rows)
    end
    local tiles = {}
    for height = 1, MOST_ROWS do
        for width = 1, MOST_PANELS do
            local tile = { rows = height, panels = width, unroll = 2 }
            tiles[#tiles + 1] = fits(g, target, tile) and tile or nil
        end
    end
    table.sort(tiles, function(a, b)
        return time(a) < time(b)
    end)
    return { table.unpack(tiles, 1, math.min(#tiles, GUESSED_TILES)) }
end

---@param g Grouped
---@return boolean # whether its instruction flushes subnormals
local function flushes(g)
    return g.type == "f32" and g.engine == "dot"
end

---@param nest GroupedNest
---@param operands WordOperands
---@param height Count
---@param width Count
local function multiply(nest, operands, height, width)
    local unit, g, route, stride = nest.unit, nest.g, nest.route, nest.tile_width
    local product =
        { engine = g.engine, rows = g.rows.type, columns = g.columns.type, type = g.type }
    Axis.of_points(nest.rows.own.points, route.rows):pieces(unit, height, function(row, rows)
        nest:each_width(width, function(column, panels)
            local tile = { rows = rows, panels = panels, unroll = route.unroll, stride = stride }
            local sums = "sums + " .. count.add(count.mul(row, stride), column)
            vectors.multiply(unit, product, tile, Nest.moved(operands, row, column), sums)
        end)
    end)
end

---@param nest GroupedNest
---@param block GroupedBand
---@param body fun()
local function run_block(nest, block, body)
    if flushes(nest.g) then
        nest:each_tile(block, function(offset, width)
            local tile, panels =
                Nest.moved(block.operands, 0, offset), count.ceil_div(width, form.PANEL)
            local length = count.mul(tile.steps, nest.columns.line)
            local least =
                exponents.of_runs(nest.unit, tile.columns, panels, tile.panel_stride, length)
            nest.unit:line("column_least[%s] = %s;", count.div(offset, nest.tile_width), least)
        end)
    end
    body()
end

---@param nest GroupedNest
---@param band GroupedBand
local function run_band(nest, band)
    local unit, rows, terms = nest.unit, band.operands, nest.rows.depth.points
    local least = flushes(nest.g)
        and unit:constant(
            "i32",
            "least",
            exponents.of_runs(unit, rows.rows, band.height, rows.row_stride, terms)
        )
    nest:each_tile(band, function(offset, width)
        local operands = Nest.moved(band.operands, 0, offset)
        local columns = ("column_least[%s]"):format(count.div(offset, nest.tile_width))
        local function usual()
            multiply(nest, operands, band.height, width)
        end
        local function keep_subnormals()
            nest:multiply_widened(operands, band.height, width, "sums")
        end
        unit:choose(
            { not least or exponents.stay_normal(least, columns), usual },
            { true, keep_subnormals }
        )
        local tile = { offset = offset, width = width, sums = "sums", row_sums = "row_sums" }
        unit:loop("row", 0, band.height, 1, function(row)
            epilogue.row(nest, choices.with(band --[[@as GroupedSums]], tile), row)
        end)
    end)
end

---@type GroupedMultiplier
local MULTIPLIER = {
    row_step = 1,
    word_step = 1,
    buffers = {},
    task = function(_, body)
        body()
    end,
    block = run_block,
    band = run_band,
}

---@type Template
return {
    priority = 65,

    accepts = function(group, target)
        local ways, reason = space.ways(group, target, false)
        return #ways > 0, reason
    end,

    space = function(group, target, machine)
        local ways = space.ways(group, target, false)
        return {
            parameters = space.parameters(ways, machine, GRAIN, {
                { name = "rows", values = choices.range(1, MOST_ROWS) },
                { name = "panels", values = choices.range(1, MOST_PANELS) },
                { name = "unroll", values = { 1, 2, 4 } },
            }),
            guesses = space.guesses(ways, machine, GRAIN, function(g)
                return good_tiles(g, target)
            end),
            valid = function(point)
                return fits(ways[point.lanes_along], target, point)
            end,
        }
    end,

    emit = function(group, target, point)
        local g = space.ways(group, target, false)[point.lanes_along]
        return Nest.emit(group, target, g, point --[[@as GroupedRoute]], MULTIPLIER)
    end,
}
