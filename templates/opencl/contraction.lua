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
local cost = require("lib.cost")
local count = require("lib.count")
local element = require("lib.element")
local form = require("lib.opencl.product.form")
local grid = require("lib.opencl.grid")
local guess = require("lib.opencl.product.guess")
local operations = require("lib.operations")

local MOST_WORDS = 128 -- of results in a work-item
local MOST_STAGED = 32 -- elements that it fetches for a slab
local MOST_INSTRUCTIONS = 12000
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
    local unit, points, tiles, results = scope.unit, {}, {}, 1 ---@type Unit, table, table, Count
    for _, side in ipairs({ "batch", "rows", "columns" }) do
        points[side] = grid.points(scope, product[side])
        tiles[side] = unit:count("tiles", count.ceil_div(points[side], point[side] or 1))
        results = count.mul(results, points[side])
    end
    local terms = grid.points(scope, product.depth)
    local layout = {
        points = points,
        tiles = tiles,
        results = results,
        terms = terms,
        parts = 1,
        length = terms,
    }
    if point.split > 1 then
        local most = count.max(
            1,
            count.min(point.split, count.div(MOST_SPLIT_RESULTS, count.max(results, 1)))
        )
        local some = count.max(terms, 1)
        layout.length =
            unit:count("length", count.round_up(count.ceil_div(some, most), point.depth))
        layout.parts = unit:count("parts", count.ceil_div(some, layout.length))
    end
    return layout
end

---@param packet Packet
---@param product Product
---@param states Accumulator[] one for each of its elements
local function store(packet, product, states)
    for position, single in ipairs(packet.scopes) do
        local value = operations.cast(
            single.unit,
            product.type,
            product.reduction.type,
            nil,
            states[position].value
        )
        single:define(product.reduction, "(" .. value .. ")")
    end
    packet:store(product.statement)
end

---@param scope Scope
---@param product Product
---@param point ProductPoint
local function multiply(scope, product, point)
    local unit, layout = scope.unit, layout_of(scope, product, point)
    local band = count.known(layout.tiles.rows)
            and math.min(BAND, layout.tiles.rows & -layout.tiles.rows)
        or 1
    local rest, in_band = grid.divide(unit, "work_group", band)
    local line, column = grid.divide(unit, rest, layout.tiles.columns)
    local matrix, bands = grid.divide(unit, line, count.div(layout.tiles.rows, band))
    local part, batch = grid.divide(unit, matrix, layout.points.batch)
    local corner = {
        rows = unit:count("top", count.mul(count.add(count.mul(bands, band), in_band), point.rows)),
        columns = unit:count("left", count.mul(column, point.columns)),
    }
    local from = point.split > 1 and unit:count("from", count.mul(part, layout.length)) or 0
    local to = unit:count("to", count.min(count.add(from, layout.length), layout.terms))
    local at, tile = grid.enter(scope, product.batch, batch), Tile.new(unit, { product }, point)
    local results = tile:start(product)
    tile:multiply(at, product, corner, from, to, results)
    tile:merge_slices(results)
    if point.slices > 1 then
        unit:line("if (%s > 0) return;", tile.slice)
    end
    tile:each_result(at, product, corner, function(packet, row, first, numbers)
        local states, values = { table.unpack(results[row], first, first + #packet.scopes - 1) }, {}
        if point.split == 1 then
            return store(packet, product, states)
        end
        for position, state in ipairs(states) do
            values[position] = state.value
        end
        local offset = count.add(count.mul(matrix, layout.points.rows), numbers[1])
        offset = count.add(count.mul(offset, layout.points.columns), numbers[2])
        Packet.write(
            unit,
            "__global",
            product.type,
            ("partialvalue + (%s)"):format(offset),
            values
        )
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
    store(Packet.of(scope), product, { total })
end

---@type Template
return {
    priority = 50,

    accepts = function(group, target)
        if #group.statements > 1 then
            return false, "it has several statements"
        end
        local product, reason = form.of(group.statements[1], group.numerics)
        if product and product.type == "bool" then
            return false, "it reduces truth values"
        elseif product and product.type == "f64" and not target.device.has_f64 then
            return false, "the device has no f64"
        end
        return product ~= nil, reason
    end,

    space = function(group, target)
        local product = assert(form.of(group.statements[1], group.numerics))
        local words = element.bytes(product.type) / 4
        local code = product.source.pairwise and cost.code(product.reduction.args) or 1
        local function valid(point)
            local size, own = Tile.size(point), point.item_rows * point.item_columns
            return point.item_rows <= point.rows
                and point.item_columns <= point.columns
                and point.slices <= point.depth // 2
                and size <= math.min(Program.largest(target), own * words > 32 and 256 or 512)
                and size >= math.min(32, Program.largest(target) // 64)
                and own * words <= MOST_WORDS
                and (own == 1 or own * code * point.depth // point.slices <= MOST_INSTRUCTIONS)
                and (point.rows + point.columns) * point.depth <= MOST_STAGED * size
                and select(2, Tile.slabs(product, point)) <= target.device.local_bytes
        end
        local sides = { 4, 8, 16, 32, 64, 128, 256 }
        return {
            parameters = {
                { name = "rows", values = sides },
                { name = "columns", values = sides },
                { name = "depth", values = { 4, 8, 16, 32, 64, 128 } },
                { name = "item_rows", values = { 1, 2, 4, 8, 16 } },
                { name = "item_columns", values = { 1, 2, 4, 8, 16 } },
                { name = "slices", values = { 1, 2, 4, 8, 16 } },
                { name = "split", values = guess.SPLITS },
            },
            guesses = guess.points(product, target, valid),
            valid = valid,
        }
    end,

    emit = function(group, target, point)
        local product = assert(form.of(group.statements[1], group.numerics)) ---@cast point ProductPoint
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
            size = Tile.size(point),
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
