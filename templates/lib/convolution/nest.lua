-- The loops of a convolution around its register tiles:
--
--   for each box of points:               list its spots
--       for each block of terms:          fill the band
--           for each block of filters:    pack it
--               for each tile of spots, for each tile of filters
--
-- Threads share out the pairs of a box and a tile of filters. So they part the points where there
-- are many, and the filters where there is one box.

local Axis = require("lib.axis")
local Band = require("lib.convolution.band")
local Boxes = require("lib.convolution.box")
local Panels = require("lib.contraction.pack")
local Spots = require("lib.convolution.spots")
local Terms = require("lib.convolution.terms")
local choices = require("lib.choices")
local count = require("lib.count")
local expr = require("lib.expr")
local finish = require("lib.contraction.finish")
local frame = require("lib.frame")
local tile = require("lib.convolution.tile")

---@class ConvolutionRoute
---@field spots integer of a tile
---@field filters integer of a tile: vectors of them, or in a planar layer single ones
---@field points integer in a box, about
---@field depth integer terms in a block, about
---@field filter_block integer filters, rounded to tiles
---@field pack integer 0 or 1: whether the filters are copied into panels
---@field seamless integer 0 or 1: whether vectors of points run on across the ends of lines
---@field unroll integer
---@field tasks integer for each thread
---@field grain integer multiply-adds that are worth a thread

---@class ConvolutionNest
---@field layer Layer
---@field terms Terms
---@field band Band
---@field spots Spots
---@field filters Axis
---@field panels Panels?
---@field threads Count
---@field tasks Count
---@field buffers Buffer[]
---@field private route ConvolutionRoute
---@field private batch Axis
---@field private boxes Boxes
---@field private block integer tiles of filters
---@field private carries boolean whether sums wait in scratch between blocks of terms
local Nest = {}
Nest.__index = Nest

---@private
---@param sizes Lengths
function Nest:reserve(sizes)
    local name, filters = self.layer.form.type, self.filters
    self.buffers =
        { { name = self.band.name, type = name, shape = { self.band.size } }, self.spots.buffer }
    if self.panels then
        local shape = { count.min(self.block, filters.tiles), self.panels.stride }
        table.insert(self.buffers, { name = self.panels.buffer, type = name, shape = shape })
    end
    if self.carries then
        local shape = { self.spots:count(sizes), filters.tiles, filters.tile, self.spots.lanes }
        table.insert(self.buffers, { name = "carried", type = name, shape = shape })
    end
    for _, buffer in ipairs(self.buffers) do
        buffer.copies = self.threads
    end
end

---@param scope Scope
---@param l Layer
---@param route ConvolutionRoute
---@return ConvolutionNest
function Nest.new(scope, l, route)
    local f, self = l.form, setmetatable({ layer = l, route = route }, Nest)
    local lanes, work = expr.lanes(scope.unit.target, f.type), {}
    local width = l.planar and route.filters or route.filters * lanes
    self.batch, self.filters =
        Axis.new(scope, f.batch, 1), Axis.new(scope, l.filters.indices, width)
    self.boxes = Boxes.of_about(scope, l.points, route.points, l.planar and lanes or 1)
    self.terms = Terms.new(scope, l, route.depth)
    local sizes = choices.with(self.boxes.sizes, self.terms.boxes.sizes)
    self.band = Band.new(scope, l, sizes, route.seamless == 1)
    self.spots = Spots.new(scope, l, sizes, route.seamless == 1)
    self.block = math.min(
        count.known(self.filters.tiles) or math.maxinteger,
        (route.filter_block + width - 1) // width
    )
    self.panels = route.pack == 1
            and Panels.new(f, l.filters, self.filters, self.terms, "interleaved", "panels")
        or nil
    self.carries = self.terms.boxes.count ~= 1 and not finish.sums_in_output(f)
    for _, indices in ipairs({ f.statement.indices, f.depth }) do
        for _, index in ipairs(indices) do
            work[#work + 1] = scope:extent(index)
        end
    end
    self.threads = frame.threads(scope.unit, work, route.grain)
    self.tasks = (route.tasks == 1 or self.threads == 1) and self.threads
        or ("(%s > 1 ? %d * %s : 1)"):format(self.threads, route.tasks, self.threads)
    self:reserve(sizes)
    return self
end

---@param spot Count
---@param filter Count
---@return string? # where their sums wait for the next block of terms, if not in the output
function Nest:carried(spot, filter)
    local row = count.mul(spot, count.mul(self.filters.tiles, self.filters.tile))
    return self.carries and "carried + " .. count.mul(count.add(row, filter), self.spots.lanes)
        or nil
end

---Writes `body` for the tiles of a box's spots. They differ by one spot at most, so none is thin.
---@private
---@param unit Unit
---@param total Count
---@param body fun(spots: Count[], present: Condition[])
function Nest:each_spot_tile(unit, total, body)
    local height = self.route.spots
    local tiles = unit:count("tiles", count.ceil_div(total, height))
    local tall = count.max(0, count.sub(total, count.mul(tiles, height - 1)))
    local middle = unit:count("middle", count.mul(tall, height))
    local function tiles_of(size, from, to, exact)
        unit:loop("spot", from, to, size, function(first)
            local spots, present = {}, {}
            for i = 1, size do
                spots[i] = count.add(first, i - 1)
                present[i] = exact or i == 1 or count.at_least(to, count.add(first, i))
                spots[i] = present[i] == true and spots[i]
                    or unit:count("spot", count.min(spots[i], count.sub(to, 1)))
            end
            body(spots, present)
        end)
    end
    tiles_of(height, 0, middle, true)
    if height > 1 then
        tiles_of(height - 1, middle, total, count.mod(count.sub(total, middle), height - 1) == 0)
    end
end

---Writes `body` for each shape that the pieces of a tile of filters take.
---@private
---@param unit Unit
---@param left Count
---@param body fun(offset: Count, size: integer, live: Count?)
function Nest:filter_pieces(unit, left, body)
    if self.layer.planar then
        return self.filters:pieces(unit, left, body)
    end
    self.filters:vectors(unit, left, expr.lanes(unit.target, self.layer.form.type), body)
end

---The tiles of a box for one block of terms and one of filters.
---@private
---@param block Patch with what the tiles share
---@param spots Count
---@param from Count
---@param to Count
function Nest:block_product(block, spots, from, to)
    local unit, filters = block.scope.unit, self.filters
    self:each_spot_tile(unit, spots, function(numbers, present)
        unit:loop("filter_tile", from, to, 1, function(number)
            local at, left = filters:enter(block.scope, number)
            self:filter_pieces(unit, left, function(offset, size, live)
                tile.compute(choices.with(block, {
                    scope = at:shift(filters.index, offset),
                    spots = numbers,
                    present = present,
                    filter = count.add(count.mul(number, filters.tile), offset),
                    panel = count.sub(number, from),
                    offset = offset,
                    filters = size,
                    live = live,
                    unroll = size == self.route.filters and self.route.unroll or 1,
                }))
            end)
        end)
    end)
end

---Computes the tiles of filters `from` to `to` for one box.
---@private
---@param scope Scope with the batch bound
---@param number Count
---@param from Count
---@param to Count
---@param stale Condition whether the panels do not hold these filters from the last box
function Nest:box(scope, number, from, to, stale)
    local unit, blocks = scope.unit, self.terms.boxes
    local corner, points = self.boxes:enter(scope, number)
    local spots = unit:count("spots", self.spots:count(points))
    self.spots:list(corner, points, self.band)
    unit:loop("block", 0, blocks.count, 1, function(block)
        local at, lengths = blocks:enter(corner, block)
        local some = true ---@type Condition
        for _, index in ipairs(self.layer.depth) do
            some = count.both(some, index.extent ~= nil or count.at_least(lengths[index.id], 1))
        end
        unit:choose({
            some,
            function()
                self.band:fill(at, choices.with(points, lengths))
            end,
        })
        unit:loop("first", from, to, self.block, function(first)
            local past = unit:count(
                "past",
                self.block == 1 and count.add(first, 1)
                    or count.min(count.add(first, self.block), to)
            )
            unit:choose({
                self.panels ~= nil and stale,
                function()
                    self.panels:fill(at, lengths, first, first, past)
                end,
            })
            self:block_product({
                nest = self,
                scope = at,
                lengths = lengths,
                first = count.at_least(0, block),
                last = count.at_least(count.add(block, 1), blocks.count),
            } --[[@as Patch]], spots, first, past)
        end)
    end)
end

---Computes the share of the variable `task`.
---@param scope Scope
function Nest:run(scope)
    local unit, tiles, boxes = scope.unit, self.filters.tiles, self.boxes.count
    local total = count.mul(count.mul(self.batch.tiles, boxes), tiles)
    local from, to = frame.share(unit, total, self.tasks, "task")
    local past =
        unit:count("past", ("%s < %s ? %s : 0"):format(from, to, count.ceil_div(to, tiles)))
    frame.carve(unit, self.buffers)
    unit:loop("box", count.div(from, tiles), past, 1, function(number)
        local done = count.mul(number, tiles)
        local first = unit:count("first", count.max(0, count.sub(from, done)))
        local last = unit:count("past", count.min(tiles, count.sub(to, done)))
        local box = unit:count("box", count.mod(number, boxes))
        local stale = ("%s > 1 || %s > %d || %s == 0 || %s < %s"):format(
            self.terms.boxes.count,
            tiles,
            self.block,
            box,
            done,
            count.add(from, tiles)
        )
        self:box((self.batch:enter(scope, count.div(number, boxes))), box, first, last, stale)
    end)
end

return Nest
