-- The loops of a contraction around its register tiles:
--
--   for each block of the `outer` side
--       for each block of depth:               pack the outer side's block
--           for each block of the other side:  pack it
--               for each tile of the outer block, for each tile of the other block
--
-- So a tile's panel of the outer side stays in L1 while the other side's block passes from L2. A
-- block of one tile swaps the two.

local Axis = require("lib.axis")
local Depth = require("lib.depth")
local Lookahead = require("lib.contraction.lookahead")
local Panels = require("lib.contraction.pack")
local access = require("lib.access")
local count = require("lib.count")
local dots = require("lib.contraction.dots")
local element = require("lib.element")
local expr = require("lib.expr")
local finish = require("lib.contraction.finish")
local form = require("lib.contraction.form")
local memory = require("lib.memory")
local reach = require("lib.contraction.reach")
local tile = require("lib.contraction.tile")

---@class Route one way to run a contraction
---@field kind "outer"|"dot" of its tiles
---@field rows integer of a tile
---@field width integer of a tile: vectors, or columns for dot products
---@field depth integer terms in a block
---@field row_block integer elements, rounded to tiles
---@field column_block integer
---@field outer "rows"|"columns"
---@field pack_rows "no"|"lines"|"interleaved"
---@field pack_columns "no"|"lines"|"interleaved"|"fused"|"whole" fused: by the first tile
--- that reads them; whole: by `pack_whole`, for any number of runs
---@field unroll integer
---@field prefetch_depth integer steps ahead in the unpacked columns operand
---@field prefetch_tiles integer tiles ahead in it
---@field prefetch_packed integer steps ahead in its panel
---@field lookahead "no"|"rows"|"columns"|"both" whose next block the tiles bring into L2
---@field prefetch_output integer 0 or 1
---@field thin_routes integer 1 to add the ways of lib/contraction/thin.lua
---@field split "rows"|"columns"|"both"|"depth" what threads divide, once the batch is divided
---@field tasks integer for each thread
---@field grain integer multiply-adds that are worth a thread; 0 for one thread

---@class Region numbers of tiles and blocks, as { from, to }
---@field rows Count[]
---@field columns Count[]
---@field depth Count[]
---@field partial string? where to leave the sums of all tiles, unfinished

---@class Nest
---@field form Form
---@field route Route
---@field axes { rows: Axis, columns: Axis }
---@field depth Depth
---@field tile_size integer elements
---@field private blocks table<string, integer> tiles in a block, by side
---@field private panels table<string, Panels?> by side
---@field private carried string? the buffer in which sums wait between blocks of depth, if any
local Nest = {}
Nest.__index = Nest

local OTHER = { rows = "columns", columns = "rows" }

---@param scope Scope
---@param f Form
---@param route Route
---@return Nest
function Nest.new(scope, f, route)
    local lanes = route.kind == "outer" and expr.lanes(scope.unit.target, f.type) or 1
    local sizes = { rows = #f.rows.indices > 0 and route.rows or 1, columns = route.width * lanes }
    local self =
        setmetatable({ form = f, route = route, axes = {}, blocks = {}, panels = {} }, Nest)
    scope = form.hull(f, scope)
    self.depth = Depth.new(scope, f.depth, route.depth)
    self.tile_size = sizes.rows * sizes.columns
    local carries = self.depth.axis.tiles ~= 1 and route.split ~= "depth"
    local name = scope.unit:fresh("carried")
    self.carried = carries and not finish.sums_in_output(f) and name or nil
    for _, side in ipairs({ "rows", "columns" }) do
        local axis = Axis.new(scope, f[side].indices, sizes[side])
        local block = side == "rows" and route.row_block or route.column_block
        self.axes[side] = axis
        self.blocks[side] = math.min(
            count.known(axis.tiles) or math.maxinteger,
            (block + sizes[side] - 1) // sizes[side]
        )
        local layout = route["pack_" .. side]
        if layout ~= "no" then
            layout = layout == "lines" and layout or "interleaved"
            self.panels[side] =
                Panels.new(f, f[side], axis, self.depth, layout, scope.unit:fresh(side))
        end
    end
    return self
end

---The scratch that `run` needs on each thread.
---@param threads Count
---@return Buffer[]
function Nest:buffers(threads)
    local buffers, outer = {}, self.route.outer
    local function add(name, side, ...)
        local shape = { count.min(self.blocks[side], self.axes[side].tiles), ... }
        buffers[#buffers + 1] =
            { name = name, type = self.form.type, shape = shape, copies = threads }
    end
    for side, panels in pairs(self.panels) do
        add(panels.buffer, side, panels.stride)
        if self.route["pack_" .. side] == "whole" then
            buffers[#buffers].shape =
                { self.depth.axis.tiles, self.axes[side].tiles, panels.stride }
        end
    end
    if self.carried then
        add(self.carried, outer, self.axes[OTHER[outer]].tiles, self.tile_size)
    end
    return buffers
end

---@class TilePiece
---@field row Count where it starts in its tile
---@field column Count
---@field height integer
---@field width integer
---@field live Count? as in `Tile`

---Writes `body` for each shape that a tile's pieces take, since each needs its own code.
---@param scope Scope at the tile's first element
---@param left table<string, Count> by side
---@param body fun(at: Scope, piece: TilePiece)
function Nest:pieces(scope, left, body)
    local unit, rows, columns = scope.unit, self.axes.rows, self.axes.columns
    local lanes = expr.lanes(unit.target, self.form.type)
    rows:pieces(unit, left.rows, function(row, height)
        local function piece(column, width, live)
            local at = scope:shift(rows.index, row):shift(columns.index, column)
            body(at, { row = row, column = column, height = height, width = width, live = live })
        end
        if self.route.kind == "dot" then
            return columns:pieces(unit, left.columns, piece)
        end
        columns:vectors(unit, left.columns, lanes, piece)
    end)
end

---@private
---@param t Tile
function Nest:prefetch_output(t)
    local target, lanes =
        self.form.statement.target, expr.lanes(t.scope.unit.target, self.form.type)
    for i = 0, t.height - 1 do
        for column = 0, t.width * lanes - 1, 64 // element.bytes(target.type) do
            local at = t.scope:shift(self.axes.rows.index, i):shift(self.axes.columns.index, column)
            memory.prefetch(at.unit, access.pointer(at, target))
        end
    end
end

---@class Place where the loops stand; the tables are by side
---@field scope Scope
---@field left table<string, Count> by side, and for "depth"
---@field block Count of depth
---@field first table<string, Count> the tile of each buffer's first panel
---@field tile table<string, Count>
---@field carry Carry for the whole tile
---@field lookaheads Lookahead[]
---@field fresh Condition no tile has read this panel of columns yet

---Computes and finishes one piece of the tile at `place`.
---@private
---@param place Place
---@param at Scope at the piece's first element
---@param piece TilePiece
---@param filling boolean? as in `Source`
function Nest:compute(place, at, piece, filling)
    local route, rows, columns = self.route, self.axes.rows, self.axes.columns
    local function source(side, offset)
        local axis, panel = self.axes[side], count.sub(place.tile[side], place.first[side])
        if route["pack_" .. side] == "whole" then
            panel = count.add(count.mul(place.block, axis.tiles), place.tile[side])
        end
        local found = { side = self.form[side], axis = axis, offset = offset, panel = panel }
        found.panels, found.filling = self.panels[side], side == "columns" and filling
        return found
    end
    ---@type Tile
    local t = {
        nest = self,
        scope = at,
        left = place.left.depth,
        rows = source("rows", piece.row),
        columns = source("columns", piece.column),
        height = piece.height,
        width = piece.width,
        live = piece.live,
        lookaheads = place.lookaheads,
        whole = piece.width == route.width and piece.height == rows.tile
            or count.known(rows.extent) ~= nil and count.known(columns.extent) ~= nil,
    }
    local carry = { first = place.carry.first, last = place.carry.last, row_stride = columns.tile }
    if place.carry.pointer then
        local within = count.add(count.mul(piece.row, columns.tile), piece.column)
        carry.pointer = count.add(place.carry.pointer, within)
    elseif route.prefetch_output == 1 and route.kind == "outer" and t.whole then
        self:prefetch_output(t)
    end
    finish.tile(self.form, at, route.kind == "dot" and dots.tile(t) or tile.outer(t), carry)
end

---A fused panel is filled by the first tile that reads it, or ahead of that tile if it is an edge.
---@private
---@param place Place
function Nest:tile(place)
    local scope, left, rows = place.scope, place.left, self.axes.rows
    local fresh = self.route.pack_columns == "fused" and place.fresh
    local whole = count.both(
        count.at_least(left.rows, rows.tile),
        count.at_least(left.columns, self.axes.columns.tile)
    )
    scope.unit:when(count.both(fresh, whole), function()
        local piece = { row = 0, column = 0, height = rows.tile, width = self.route.width }
        self:compute(place, scope, piece, true)
    end, function()
        scope.unit:when(whole ~= true and fresh, function()
            local at = place.tile.columns
            self.panels.columns:fill(scope, left.depth, place.first.columns, at, count.add(at, 1))
        end)
        self:pieces(scope, left, function(at, piece)
            self:compute(place, at, piece)
        end)
    end)
end

---Writes a loop over the blocks of one side within `range`.
---@private
---@param unit Unit
---@param side string
---@param range Count[]
---@param body fun(from: Count, to: Count)
function Nest:each_block(unit, side, range, body)
    if self.blocks[side] == self.axes[side].tiles then
        return body(range[1], range[2])
    end
    unit:loop(side .. "_from", range[1], range[2], self.blocks[side], function(from)
        local to = count.add(from, self.blocks[side])
        to = self.blocks[side] == 1 and to or count.min(to, range[2])
        body(from, unit:count(side .. "_to", to))
    end)
end

---The tiles of a block of each side, for one block of depth.
---@private
---@param place Place
---@param region Region
---@param to table<string, Count> the end of each side's block
function Nest:block_product(place, region, to)
    local unit, outer = place.scope.unit, self.route.outer
    local inner, around = OTHER[outer], place.scope
    unit:loop(outer .. "_tile", place.first[outer], to[outer], 1, function(slow)
        local line
        place.tile[outer], line, place.left[outer] = slow, self.axes[outer]:enter(around, slow)
        unit:loop(inner .. "_tile", place.first[inner], to[inner], 1, function(fast)
            place.tile[inner], place.scope, place.left[inner] =
                fast, self.axes[inner]:enter(line, fast)
            local top = outer == "rows" and place.first.rows or region.rows[1]
            place.fresh = count.at_least(top, place.tile.rows)
            if region.partial then
                local above = count.mul(place.tile.rows, self.axes.columns.tiles)
                local number = count.add(above, place.tile.columns)
                place.carry.pointer = count.add(region.partial, count.mul(number, self.tile_size))
            elseif self.carried then
                local before =
                    count.mul(count.sub(slow, place.first[outer]), self.axes[inner].tiles)
                local number = count.add(before, fast)
                place.carry.pointer = count.add(self.carried, count.mul(number, self.tile_size))
            end
            unit:when(reach.has_work(self, place), function()
                self:tile(place)
            end)
        end)
    end)
end

---Starts a cursor on the block of a side that follows this one, if the route asks for it.
---@private
---@param scope Scope of the region
---@param side string
---@param range Count[] the tiles of the present block
---@param next_block Count[] its successor's first tile, and block of depth
---@param tiles Count of the other side that meet the present block
---@return Lookahead?
function Nest:look_ahead(scope, side, range, next_block, tiles)
    local route, axis, terms = self.route, self.axes[side], self.depth.capacity
    if route.lookahead ~= side and route.lookahead ~= "both" then
        return nil
    end
    local unit, block = scope.unit, count.sub(range[2], range[1])
    local at = axis:enter(
        self.depth.axis:enter(scope, unit:count("next", next_block[2])),
        unit:count("next", next_block[1])
    )
    local step = route.unroll
        * (route.kind == "dot" and expr.lanes(unit.target, self.form.type) or 1)
    local rounds = count.mul(count.mul(block, tiles), math.max(1, terms // step))
    return Lookahead.new(self.form, self.form[side], at, count.mul(block, axis.tile), terms, rounds)
end

---Packs all of the columns operand, for a route that asks for it.
---@param scope Scope as for `run`
function Nest:pack_whole(scope)
    local tiles = self.axes.columns.tiles
    scope.unit:loop("block", 0, self.depth.axis.tiles, 1, function(block)
        local at, left = self.depth.axis:enter(scope, block)
        self.panels.columns:fill(at, left, count.mul(block, count.sub(0, tiles)), 0, tiles)
    end)
end

---Computes a region. The scope has the batch indices bound, and the buffers declared.
---@param scope Scope
---@param region Region
function Nest:run(scope, region)
    local unit, outer = scope.unit, self.route.outer
    local inner = OTHER[outer]
    region = reach.region(self, scope, region)
    local function pack(side, at, left, from, to)
        local layout = self.route["pack_" .. side]
        if layout == "lines" or layout == "interleaved" then
            self.panels[side]:fill(at, left, from, from, to)
        end
    end
    self:each_block(unit, outer, region[outer], function(outer_from, outer_to)
        unit:loop("block", region.depth[1], region.depth[2], 1, function(block)
            local at, left = self.depth.axis:enter(scope, block)
            local deeper = count.negate(count.at_least(count.add(block, 1), region.depth[2]))
            local next_depth = count.pick(deeper, count.add(block, 1), region.depth[1])
            pack(outer, at, left, outer_from, outer_to)
            local outer_ahead = self:look_ahead(
                scope,
                outer,
                { outer_from, outer_to },
                { count.pick(deeper, outer_from, outer_to), next_depth },
                count.sub(region[inner][2], region[inner][1])
            )
            self:each_block(unit, inner, region[inner], function(inner_from, inner_to)
                pack(inner, at, left, inner_from, inner_to)
                local ends = count.at_least(inner_to, region[inner][2])
                local next_block = {
                    count.pick(ends, region[inner][1], inner_to),
                    count.pick(ends, next_depth, block),
                }
                local lookaheads = { outer_ahead }
                lookaheads[#lookaheads + 1] = self:look_ahead(
                    scope,
                    inner,
                    { inner_from, inner_to },
                    next_block,
                    count.sub(outer_to, outer_from)
                )
                self:block_product({
                    scope = at,
                    left = { depth = left },
                    block = block,
                    first = { [outer] = outer_from, [inner] = inner_from },
                    tile = {},
                    lookaheads = lookaheads,
                    fresh = false,
                    carry = {
                        first = count.at_least(region.depth[1], block),
                        last = not region.partial
                            and count.at_least(count.add(block, 1), region.depth[2]),
                        row_stride = 0,
                    },
                }, region, { [outer] = outer_to, [inner] = inner_to })
            end)
        end)
    end)
end

return Nest
