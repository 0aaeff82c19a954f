-- The kernels of a product, and what other kernels for products share with them: the division into
-- tiles, and the parts of a split depth, which wait in scratch for a second kernel.

local Packet = require("lib.opencl.packet")
local Program = require("lib.opencl.program")
local Shelf = require("lib.opencl.shelf")
local Tile = require("lib.opencl.product.tile")
local bands = require("lib.opencl.bands")
local count = require("lib.count")
local grid = require("lib.grid")
local results = require("lib.opencl.product.results")
local words = require("lib.opencl.product.words")

local products = {}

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
---@param cut { rows: integer, columns: integer, depth: integer, split: integer } a tile's
--- lengths, and the most parts
---@return ProductLayout
function products.layout(scope, product, cut)
    local unit, points, tiles, total = scope.unit, {}, {}, 1 ---@type Unit, table, table, Count
    for _, side in ipairs({ "batch", "rows", "columns" }) do
        points[side] = grid.points(scope, product[side])
        tiles[side] = unit:count("tiles", count.ceil_div(points[side], cut[side] or 1))
        total = count.mul(total, points[side])
    end
    local terms = words.steps(scope, product)
    local layout = { points = points, tiles = tiles, results = total, terms = terms }
    layout.parts, layout.length = 1, terms
    if cut.split > 1 then
        local most =
            count.max(1, count.min(cut.split, count.div(MOST_SPLIT_RESULTS, count.max(total, 1))))
        local some = count.max(terms, 1)
        layout.length = unit:count("length", count.round_up(count.ceil_div(some, most), cut.depth))
        layout.parts = unit:count("parts", count.ceil_div(some, layout.length))
    end
    return layout
end

---@param scope Scope
---@param product Product
---@param point ProductPoint
---@return ProductLayout
local function layout_of(scope, product, point)
    return products.layout(scope, product, {
        rows = point.rows * point.down,
        columns = point.columns * point.across,
        depth = Tile.depth(point),
        split = point.split,
    })
end

---Stores a run of results: finished, or in scratch if the depth is split.
---@param product Product
---@param layout ProductLayout
---@param packet Packet
---@param values string[]
---@param matrix Count? if it is split: the number of the matrix, counting through all the parts
---@param numbers Count[] of the row and the first column
function products.deliver(product, layout, packet, values, matrix, numbers)
    if not matrix then
        return packet:store(product.statement, results.finish(product, packet, values))
    end
    local offset = count.add(count.mul(matrix, layout.points.rows), numbers[1])
    offset = count.add(count.mul(offset, layout.points.columns), numbers[2])
    local pointer = ("partialvalue + (%s)"):format(offset)
    Packet.write(packet.scopes[1].unit, "__global", product.type, pointer, values)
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
    local row = count.add(count.mul(above, band), in_band)
    local corner = {
        rows = unit:count("top", count.mul(row, tile.rows.length)),
        columns = unit:count("left", count.mul(column, tile.columns.length)),
    }
    local from = point.split > 1 and unit:count("from", count.mul(part, layout.length)) or 0
    local to = unit:count("to", count.min(count.add(from, layout.length), layout.terms))
    local states = tile:start(product)
    tile:multiply(at, product, corner, from, to, states)
    local done = { tile = tile, scope = at, product = product, corner = corner, states = states }
    local partial = point.split > 1 and matrix or nil
    results.each(done, function(packet, values, numbers)
        products.deliver(product, layout, packet, values, partial, numbers)
    end)
end

---@param scope Scope
---@param product Product
---@param layout ProductLayout
---@param task Count
local function merge_parts(scope, product, layout, task)
    local total, rest = Tile.state(scope.unit, product), task
    Shelf.named("partial", total):merge_into(total, task, layout.results, { 0, layout.parts, 1 })
    for _, side in ipairs({ "columns", "rows", "batch" }) do
        local number
        rest, number = grid.divide(scope.unit, rest, layout.points[side])
        scope = grid.enter(scope, product[side], number)
    end
    local packet = Packet.of(scope)
    packet:store(product.statement, results.finish(product, packet, { total.value }))
end

---@param product Product
---@param layout ProductLayout
---@return Buffer
function products.partial(product, layout)
    return { name = "partialvalue", type = product.type, shape = { layout.parts, layout.results } }
end

---@param program Program
---@param target Target
---@param product Product
---@param layout fun(scope: Scope): ProductLayout
function products.add_merging(program, target, product, layout)
    program:each("merge_parts", Program.sizes(target, 128, 128)[1], function(scope)
        return layout(scope).results
    end, function(scope, task)
        merge_parts(scope, product, layout(scope), task)
    end)
end

---@param group Group
---@param target Target
---@param product Product
---@param point ProductPoint
---@return Program
function products.program(group, target, product, point)
    local function scratch(scope)
        return { products.partial(product, layout_of(scope, product, point)) }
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
        products.add_merging(program, target, product, function(scope)
            return layout_of(scope, product, point)
        end)
    end
    return program
end

return products
