-- Sums of products in tiles of local memory and of registers: matmul in any layout, batches, tensor
-- contractions and convolutions, with element-wise work fused into the loads and the stores. Other
-- reductions over pairs of rows and columns, such as distances, go the same way.
--
-- Where tiles are too few to fill the device, the depth is split among work-groups, which leave
-- their results in scratch for a second kernel.

local Packet = require("lib.opencl.packet")
local Program = require("lib.opencl.program")
local Shelf = require("lib.opencl.shelf")
local Tile = require("lib.opencl.product.tile")
local bands = require("lib.opencl.bands")
local count = require("lib.count")
local form = require("lib.opencl.product.form")
local grid = require("lib.opencl.grid")
local guess = require("lib.opencl.product.guess")
local results = require("lib.opencl.product.results")
local space = require("lib.opencl.product.space")

local MOST_SPLIT_RESULTS = 1 << 25
local BAND = 8 -- rows of tiles that run together, and so share their columns in the cache

---@class ProductPoint : TileShape
---@field split integer

---@class ProductLayout the work-groups of a product
---@field points table<string, Count> of the "batch", "rows" and "columns"
---@field tiles table<string, Count> of the "rows" and "columns"
---@field results Count
---@field terms Count
---@field parts Count of the depth
---@field length Count of a part

---@param scope Scope
---@param product Product
---@param point ProductPoint
---@return ProductLayout
local function layout_of(scope, product, point)
    local unit, points, tiles, total = scope.unit, {}, {}, 1 ---@type Unit, table, table, Count
    local lengths =
        { batch = 1, rows = point.rows * point.down, columns = point.columns * point.across }
    for _, side in ipairs({ "batch", "rows", "columns" }) do
        points[side] = grid.points(scope, product[side])
        tiles[side] = unit:count("tiles", count.ceil_div(points[side], lengths[side]))
        total = count.mul(total, points[side])
    end
    local terms = grid.points(scope, product.depth)
    local layout = {
        points = points,
        tiles = tiles,
        results = total,
        terms = terms,
        parts = 1,
        length = terms,
    }
    if point.split > 1 then
        local most =
            count.max(1, count.min(point.split, count.div(MOST_SPLIT_RESULTS, count.max(total, 1))))
        local some = count.max(terms, 1)
        layout.length =
            unit:count("length", count.round_up(count.ceil_div(some, most), Tile.depth(point)))
        layout.parts = unit:count("parts", count.ceil_div(some, layout.length))
    end
    return layout
end

---@param layout ProductLayout
---@return integer
local function band_of(layout)
    local rows = count.known(layout.tiles.rows)
    return rows and math.min(BAND, rows & -rows) or 1
end

---@param group Group
---@param product Product
---@param point ProductPoint
---@return Bands?
local function bands_of(group, product, point)
    local is_batched = #product.batch > 0
    return bands.over(group, is_batched and product.batch or product.rows, function(scope)
        local layout = layout_of(scope, product, point)
        if is_batched then
            return { each = count.mul(layout.tiles.rows, layout.tiles.columns) }
        end
        return {
            work_groups = count.mul(band_of(layout), layout.tiles.columns),
            points = band_of(layout) * point.rows * point.down,
        }
    end)
end

---@param scope Scope
---@param product Product
---@param point ProductPoint
local function multiply(scope, product, point)
    local unit, layout = scope.unit, layout_of(scope, product, point)
    local band = band_of(layout)
    local rest, in_band = grid.divide(unit, "work_group", band)
    local line, column = grid.divide(unit, rest, layout.tiles.columns)
    local matrix, above = grid.divide(unit, line, count.div(layout.tiles.rows, band))
    local part, batch = grid.divide(unit, matrix, layout.points.batch)
    local at, tile = grid.enter(scope, product.batch, batch), Tile.new(unit, { product }, point)
    local corner = {
        rows = unit:count(
            "top",
            count.mul(count.add(count.mul(above, band), in_band), tile.rows.length)
        ),
        columns = unit:count("left", count.mul(column, tile.columns.length)),
    }
    local from = point.split > 1 and unit:count("from", count.mul(part, layout.length)) or 0
    local to = unit:count("to", count.min(count.add(from, layout.length), layout.terms))
    local done = {
        tile = tile,
        scope = at,
        product = product,
        corner = corner,
        states = tile:start(product),
    }
    tile:multiply(at, product, corner, from, to, done.states)
    results.each(done, function(packet, values, numbers)
        if point.split == 1 then
            return packet:store(product.statement, results.finish(product, packet, values))
        end
        local offset = count.add(count.mul(matrix, layout.points.rows), numbers[1])
        offset = count.add(count.mul(offset, layout.points.columns), numbers[2])
        Packet.write(unit, "__global", product.type, ("partialvalue + (%s)"):format(offset), values)
    end)
end

---@param scope Scope
---@param product Product
---@param point ProductPoint
---@param task Count
local function merge_parts(scope, product, point, task)
    local layout, total, rest =
        layout_of(scope, product, point), Tile.state(scope.unit, product), task
    Shelf.named("partial", total):merge_into(total, task, layout.results, { 0, layout.parts, 1 })
    for _, side in ipairs({ "columns", "rows", "batch" }) do
        local number
        rest, number = grid.divide(scope.unit, rest, layout.points[side])
        scope = grid.enter(scope, product[side], number)
    end
    local packet = Packet.of(scope)
    packet:store(product.statement, results.finish(product, packet, { total.value }))
end

---@type Template
return {
    priority = 50,

    accepts = function(group, target)
        if #group.statements > 1 then
            return false, "it has several statements"
        end
        local product, reason = form.of(group.statements[1], group.numerics)
        reason = product and space.objection(product, target) or reason
        return reason == nil, reason
    end,

    space = function(group, target)
        local product = assert(form.of(group.statements[1], group.numerics))
        local function valid(point)
            return space.fits(product, target, point, 0)
        end
        return {
            parameters = {
                { name = "split", values = guess.SPLITS },
                table.unpack(space.PARAMETERS),
            },
            guesses = guess.points(product, target, valid),
            valid = valid,
        }
    end,

    emit = function(group, target, point)
        local product = assert(form.of(group.statements[1], group.numerics))
        ---@cast point ProductPoint
        local function scratch(scope)
            local layout = layout_of(scope, product, point)
            return {
                {
                    name = "partialvalue",
                    type = product.type,
                    shape = { layout.parts, layout.results },
                },
            }
        end
        local program = Program.new(group, target, point.split > 1 and scratch or nil)
        program:add({
            name = "multiply",
            size = Tile.work_items(point),
            bands = point.split == 1 and bands_of(group, product, point) or nil,
            work_groups = function(scope)
                local layout = layout_of(scope, product, point)
                local tiles = count.mul(layout.tiles.rows, layout.tiles.columns)
                return count.mul(tiles, count.mul(layout.points.batch, layout.parts))
            end,
            body = function(scope)
                multiply(scope, product, point)
            end,
        })
        if point.split > 1 then
            program:each("merge_parts", Program.sizes(target, 128, 128)[1], function(scope)
                return layout_of(scope, product, point).results
            end, function(scope, task)
                merge_parts(scope, product, point, task)
            end)
        end
        return program:emit()
    end,
}
