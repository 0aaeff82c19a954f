-- Attention and its like, with no score in global memory. A work-group takes a band of rows, and
-- passes along their scores once for each level of reductions, computing them a tile at a time into
-- local memory. The last pass also multiplies each tile into the band's results.

local Accumulator = require("lib.accumulator")
local Bands = require("lib.opencl.bands")
local Program = require("lib.opencl.program")
local Shelf = require("lib.opencl.shelf")
local Team = require("lib.opencl.team")
local Tile = require("lib.opencl.product.tile")
local chain = require("lib.opencl.product.chain")
local choices = require("lib.choices")
local count = require("lib.count")
local element = require("lib.element")
local expr = require("lib.expr")
local grid = require("lib.opencl.grid")
local reduce = require("lib.reduce")
local results = require("lib.opencl.product.results")
local rows_form = require("lib.opencl.rows.form")
local space = require("lib.opencl.product.space")

local PADDING = 8 -- after a row of scores, since a warp reads eight each of four rows
-- In the order of `space.PARAMETERS`. Tall bands are better only while there are enough of them.
local TALL = "8 8 8 8 16 1 | 4 8 16 8 16 1"
local SHORT = "4 4 8 16 16 1 | 4 4 16 16 16 1 | 2 4 8 8 8 1 | 1 1 4 8 4 1 | 2 4 1 2 4 1"
local ROWS_TO_FILL_A_UNIT = 192

---@class DeviceBand a work-group's rows
---@field chain DeviceChain
---@field tile DeviceTile
---@field team Team the work-items that reduce one row
---@field scope Scope
---@field own Scope with the team's row bound
---@field alive Condition whether that is in range
---@field corner table<string, Count> of its results

---The element of local memory that stands for an array's, if there is one.
---@param band DeviceBand
---@param scope Scope
---@param load Expr
---@return string?
local function cell(band, scope, load)
    local c, id = band.chain, load.array.id
    local is_score = load.array == c.first.statement.array
    if
        not (
            is_score
            or c.rows.producers[id] and #c.rows.inner[id] == 0 and c.rows.level_of[id] > 0
        )
    then
        return nil
    end
    local function offset(index)
        for d, subscript in ipairs(c.rows.producers[id].target.args) do
            if subscript.index == index then
                return count.sub(scope:count(load.args[d]), scope:count(index.start))
            end
        end
    end
    local place = count.sub(offset(c.row), band.corner.rows)
    if is_score then
        local length = band.tile.columns.length
        place = count.add(count.mul(place, length + PADDING), count.mod(offset(c.line), length))
    end
    return ("%s[%s]"):format(load.array.name, place)
end

---@param band DeviceBand
---@param packet Packet
---@param statement Statement
---@param values string[]
local function keep(band, packet, statement, values)
    for position, single in ipairs(packet.scopes) do
        single.unit:line("%s = %s;", cell(band, single, statement.target), values[position])
    end
end

---Computes a tile of scores into local memory.
---@param band DeviceBand
---@param left Count
local function score(band, left)
    local tile, scope, first = band.tile, band.scope, band.chain.first
    local corner, states = { rows = band.corner.rows, columns = left }, tile:start(first)
    tile:multiply(scope, first, corner, 0, grid.points(scope, first.depth), states)
    local done = { tile = tile, scope = scope, product = first, corner = corner, states = states }
    results.each(done, function(packet, values)
        keep(band, packet, first.statement, results.finish(first, packet, values))
    end)
    tile.unit:line(Program.BARRIER)
end

---Adds the team's row of the tile to the reductions' totals.
---@param band DeviceBand
---@param left Count
---@param reductions Expr[]
---@param totals Accumulator[]
local function reduce_tile(band, left, reductions, totals)
    local unit, team, extent = band.tile.unit, band.team, band.scope:extent(band.chain.line)
    for i, reduction in ipairs(reductions) do
        local part = Accumulator.new(unit, reduction, band.scope.group.numerics.accumulate)
        unit:loop("step", 0, band.tile.columns.length, team.point.team, function(step)
            local offset = unit:count("offset", count.add(count.add(left, team.lane), step))
            local whole = count.mod(extent, band.tile.columns.length) == 0
            grid.when(unit, { whole or grid.below(offset, extent) }, function()
                reduce.step(grid.offset(band.own, reduction.indices[1], offset), reduction, part)
            end)
        end)
        totals[i]:merge(part)
    end
end

---Passes along the scores for one level's reductions, and for the second product if it is given
---its states. Then leaves the level's values for each row in local memory.
---@param band DeviceBand
---@param level integer
---@param states Accumulator[][]?
local function pass(band, level, states)
    local c, tile, scope, reductions, totals = band.chain, band.tile, band.scope, {}, {}
    local unit, extent = tile.unit, scope:extent(c.line)
    for _, batch in ipairs(c.rows.levels[level] or {}) do
        for _, reduction in ipairs(batch.reductions) do
            table.insert(reductions, reduction)
            table.insert(
                totals,
                Accumulator.new(unit, reduction, reduce.precision(scope.group, reduction))
            )
        end
    end
    Program.rounds(unit, 0, extent, tile.columns.length, function(left)
        score(band, left)
        reduce_tile(band, left, reductions, totals)
        if states then
            local to = unit:count("to", count.min(count.add(left, tile.columns.length), extent))
            tile:multiply(scope, c.second, band.corner, left, to, states)
        end
        unit:line(Program.BARRIER)
    end)
    rows_form.settle(band.own, reductions, band.team:merge(totals))
    for _, statement in ipairs(c.values) do
        if
            c.rows.level_of[statement.array.id] == level and c.rows.producers[statement.array.id]
        then
            grid.when(
                unit,
                { band.alive, band.team.lane == 0 or band.team.lane .. " == 0" },
                function()
                    unit:line(
                        "%s = %s;",
                        cell(band, band.own, statement.target),
                        band.own:value(statement.value)
                    )
                end
            )
            unit:line(Program.BARRIER)
        end
    end
end

---@param scope Scope
---@param c DeviceChain
---@param shape TileShape
---@return Count bands, Count tiles across the results
local function tiles_of(scope, c, shape)
    return count.ceil_div(scope:extent(c.row), shape.rows * shape.down),
        count.ceil_div(grid.points(scope, c.second.columns), shape.columns * shape.across)
end

---Declares the local memory, and finds the work-group's rows.
---@param scope Scope
---@param c DeviceChain
---@param shape TileShape
---@return DeviceBand
local function enter(scope, c, shape)
    local unit, bands, tiles = scope.unit, tiles_of(scope, c, shape)
    local tile = Tile.new(unit, { c.first, c.second }, shape)
    local rows, scores = tile.rows.length, c.first.statement.array
    unit:line(
        "__local %s %s[%d];",
        element.stored(scores.type),
        scores.name,
        rows * (tile.columns.length + PADDING)
    )
    for _, statement in ipairs(c.values) do
        unit:line(
            "__local %s %s[%d];",
            element.stored(statement.array.type),
            statement.array.name,
            rows
        )
    end
    local rest, column = grid.divide(unit, "work_group", tiles)
    local batch, number = grid.divide(unit, rest, bands)
    local corner = {
        rows = unit:count("top", count.mul(number, rows)),
        columns = unit:count("left", count.mul(column, tile.columns.length)),
    }
    local team = Team.new(
        unit,
        { size = tile.size, team = tile.size // rows, layout = "along", width = 1, unroll = 1 },
        0,
        1
    )
    local band = { chain = c, tile = tile, team = team, corner = corner }
    band.scope = rows_form.recomputing(c.rows, grid.enter(scope, c.first.batch, batch))
    local recompute = assert(band.scope.serve)
    function band.scope.serve(at, load)
        return cell(band, at, load) or recompute(at, load)
    end
    local _
    band.own, _, band.alive = team:enter(band.scope, { c.row }, number)
    return band
end

---@param scope Scope
---@param c DeviceChain
---@param shape TileShape
local function attend(scope, c, shape)
    local band = enter(scope, c, shape)
    for level = 1, c.last_pass - 1 do
        pass(band, level, nil)
    end
    local states = band.tile:start(c.second)
    pass(band, c.last_pass, states)
    local done = {
        tile = band.tile,
        scope = band.scope,
        product = c.second,
        corner = band.corner,
        states = states,
    }
    results.each(done, function(packet, values)
        packet:store(c.second.statement, results.finish(c.second, packet, values))
    end)
end

---@param group Group
---@param target Target
---@param c DeviceChain
---@param shape TileShape
---@return boolean
local function fits(group, target, c, shape)
    local rows, columns, size =
        shape.rows * shape.down, shape.columns * shape.across, Tile.work_items(shape)
    local bytes = rows * (columns + PADDING) * element.bytes(c.first.statement.array.type)
        + 8 * rows * #group.statements
    for _, statement in ipairs(c.values) do
        bytes = bytes + #expr.find({ statement.value }, "reduce") * size * Shelf.BYTES
    end
    return size % rows == 0
        and columns % (size // rows) == 0
        and columns % Tile.depth(shape) == 0
        and shape.rows * shape.columns <= 64
        and space.fits(c.first, target, shape, bytes)
        and space.fits(c.second, target, shape, bytes)
end

---@type Template
return {
    priority = 60,

    accepts = function(group, target)
        local c = chain.of(group)
        if not c then
            return false, "it is no chain of two products"
        end
        local reason = space.objection(c.first, target) or space.objection(c.second, target)
        for _, shape in ipairs(reason and {} or space.shapes(SHORT)) do
            if fits(group, target, c, shape) then
                return true
            end
        end
        return false, reason or "the device's work-groups are too small"
    end,

    space = function(group, target)
        local c = assert(chain.of(group))
        local many = choices.typical(c.rows.outer)
            >= ROWS_TO_FILL_A_UNIT * target.device.compute_units
        return {
            parameters = space.PARAMETERS,
            guesses = space.shapes(many and TALL .. "|" .. SHORT or SHORT .. "|" .. TALL),
            valid = function(point)
                return fits(group, target, c, point --[[@as TileShape]])
            end,
        }
    end,

    emit = function(group, target, point)
        local c, program = assert(chain.of(group)), Program.new(group, target)
        ---@cast point TileShape
        program:add({
            name = "attend",
            size = Tile.work_items(point),
            bands = Bands.over(group, c.first.batch, function(scope)
                return { each = count.mul(tiles_of(scope, c, point)) }
            end),
            work_groups = function(scope)
                return count.mul(
                    grid.points(scope, c.first.batch),
                    count.mul(tiles_of(scope, c, point))
                )
            end,
            body = function(scope)
                attend(scope, c, point)
            end,
        })
        return program:emit()
    end,
}
