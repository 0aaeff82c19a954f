-- The kernel of `opencl/attention`: a work-group's passes along the scores of its band of rows.

local Accumulator = require("lib.accumulator")
local Program = require("lib.opencl.program")
local Shelf = require("lib.opencl.shelf")
local Team = require("lib.opencl.team")
local Tile = require("lib.opencl.product.tile")
local count = require("lib.count")
local element = require("lib.element")
local expr = require("lib.expr")
local grid = require("lib.grid")
local reduce = require("lib.reduce")
local results = require("lib.opencl.product.results")
local rows_form = require("lib.opencl.rows.form")
local space = require("lib.opencl.product.space")

local attention = {}

local PADDING = 8 -- after a row of scores, since a warp reads eight each of four rows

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
    local is_value = c.rows.producers[id] and #c.rows.inner[id] == 0 and c.rows.level_of[id] > 0
    if not (is_score or is_value) then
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
            unit:when(whole or count.below(offset, extent), function()
                reduce.step(band.own:past_start(reduction.indices[1], offset), reduction, part)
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
            local precision = reduce.precision(scope.group, reduction)
            table.insert(reductions, reduction)
            table.insert(totals, Accumulator.new(unit, reduction, precision))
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
        local id = statement.array.id
        if c.rows.level_of[id] == level and c.rows.producers[id] then
            unit:when(count.both(band.alive, count.equal(band.team.lane, 0)), function()
                local place = cell(band, band.own, statement.target)
                unit:line("%s = %s;", place, band.own:value(statement.value))
            end)
            unit:line(Program.BARRIER)
        end
    end
end

---@param scope Scope
---@param c DeviceChain
---@param shape TileShape
---@return Count bands, Count tiles across the results
function attention.tiles(scope, c, shape)
    return count.ceil_div(scope:extent(c.row), shape.rows * shape.down),
        count.ceil_div(grid.points(scope, c.second.columns), shape.columns * shape.across)
end

---Declares the local memory, and finds the work-group's rows.
---@param scope Scope
---@param c DeviceChain
---@param shape TileShape
---@return DeviceBand
local function enter(scope, c, shape)
    local unit, bands, tiles = scope.unit, attention.tiles(scope, c, shape)
    local tile = Tile.new(unit, { c.first, c.second }, shape)
    local rows, scores = tile.rows.length, c.first.statement.array
    Program.local_array(unit, scores.type, scores.name, rows * (tile.columns.length + PADDING))
    for _, statement in ipairs(c.values) do
        Program.local_array(unit, statement.array.type, statement.array.name, rows)
    end
    local rest, column = grid.divide(unit, "work_group", tiles)
    local batch, number = grid.divide(unit, rest, bands)
    local corner = {
        rows = unit:count("top", count.mul(number, rows)),
        columns = unit:count("left", count.mul(column, tile.columns.length)),
    }
    local team = Team.along(unit, tile.size, tile.size // rows)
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
function attention.run(scope, c, shape)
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
function attention.fits(group, target, c, shape)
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

return attention
