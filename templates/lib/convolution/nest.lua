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
---@field pack "no"|"fused"|"ahead" the filters; fused: by the first tile that reads them
---@field seamless integer 0 or 1: whether vectors of points run on across the ends of lines
---@field prefetch integer 0 or 1: whether tiles ask for the next block of filters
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

-- This many tiles of spots take turns at asking for the next filters.
local MOST_TURNS = 4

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
    self.panels = route.pack ~= "no"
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
---@param body fun(first: Count, size: integer, present: Count, number: Count)
function Nest:each_spot_tile(unit, total, body)
    local height = self.route.spots
    local tiles = unit:count("tiles", count.ceil_div(total, height))
    local tall = count.max(0, count.sub(total, count.mul(tiles, height - 1)))
    local middle = unit:count("middle", count.mul(tall, height))
    local function tiles_of(size, before, from, to, exact)
        unit:loop("spot", from, to, size, function(first)
            local present = exact and size
                or unit:count("present", count.min(size, count.sub(to, first)))
            body(first, size, present, count.add(before, count.div(count.sub(first, from), size)))
        end)
    end
    tiles_of(height, 0, 0, middle, true)
    if height > 1 then
        tiles_of(
            height - 1,
            tall,
            middle,
            total,
            count.mod(count.sub(total, middle), height - 1) == 0
        )
    end
end

---One tile of spots by one of filters.
---@private
---@param patch Patch with all but its filters
---@param first Count the tile of filters in the first panel
---@param number Count
---@param fresh Condition whether it has to fill its panel
function Nest:tile(patch, first, number, fresh)
    local unit, filters = patch.scope.unit, self.filters
    local at, left = filters:enter(patch.scope, number)
    local function compute(offset, size, live, filling)
        tile.compute(choices.with(patch, {
            scope = at:shift(filters.index, offset),
            filter = count.add(count.mul(number, filters.tile), offset),
            panel = count.sub(number, first),
            offset = offset,
            filters = size,
            live = live,
            filling = filling,
            edge = size ~= self.route.filters,
            unroll = self.route.unroll,
        }))
    end
    local function fill()
        self.panels:fill(patch.scope, patch.lengths, first, number, count.add(number, 1))
    end
    local whole = count.at_least(left, filters.tile)
    unit:choose({
        count.both(fresh, whole),
        function()
            compute(0, self.route.filters, nil, true)
        end,
    }, {
        true,
        function()
            unit:choose({ whole ~= true and fresh, fill })
            if self.layer.planar then
                filters:pieces(unit, left, compute)
            else
                filters:vectors(unit, left, expr.lanes(unit.target, self.layer.form.type), compute)
            end
        end,
    })
end

---The tiles of a box for one block of terms and one of filters.
---@private
---@param block Patch with what the tiles share
---@param spots Count
---@param from Count
---@param to Count
---@param stale Condition
function Nest:block_product(block, spots, from, to, stale)
    local unit, pack = block.scope.unit, self.route.pack
    local tiles = count.known(count.ceil_div(spots, self.route.spots))
    local turns = math.min(MOST_TURNS, tiles or MOST_TURNS)
    unit:choose({
        pack == "ahead" and stale,
        function()
            self.panels:fill(block.scope, block.lengths, from, from, to)
        end,
    })
    self:each_spot_tile(unit, spots, function(first, size, present, place)
        local turn = block.ahead and unit:count("turn", count.mod(place, turns))
        local patch = choices.with(
            block,
            { spot = first, spots = size, present = present, turn = turn, turns = turns }
        )
        local fresh = pack == "fused" and count.both(stale, count.at_least(0, place))
        unit:loop("filter_tile", from, to, 1, function(number)
            self:tile(patch, from, number, fresh)
        end)
    end)
end

---How far the next block of filters is: along them, or after the last in the next block of terms.
---@private
---@param scope Scope at the corner of a block of terms
---@param block Count its number
---@param back Count tiles from this block of filters to the first
---@param last string whether this block of filters is the last
---@return Lengths
function Nest:ahead(scope, block, back, last)
    local following, filters, distances =
        self.terms.boxes:enter(scope, count.add(block, 1)), self.filters, {}
    local function set(index, wrapping, along)
        distances[index.id] = wrapping == along and along
            or scope.unit:count("ahead", ("%s ? %s : %s"):format(last, wrapping, along))
    end
    set(filters.index, count.mul(back, filters.tile), count.mul(self.block, filters.tile))
    for _, index in ipairs(self.layer.depth) do
        set(index, count.sub(following.bound[index.id], scope.bound[index.id]), 0)
    end
    return distances
end

---Computes the tiles of filters `from` to `to` for one box.
---@private
---@param scope Scope with the batch bound
---@param number Count
---@param from Count
---@param to Count
---@param stale Condition whether the panels do not hold these filters from the last box
---@param first_box string whether it is the task's first
function Nest:box(scope, number, from, to, stale, first_box)
    local unit, blocks = scope.unit, self.terms.boxes
    local corner, points = self.boxes:enter(scope, number)
    local spots = unit:count("spots", self.spots:count(points))
    unit:choose({
        count.at_least(self.boxes.count, 2) == true
            or ("%s > 1 || %s"):format(self.boxes.count, first_box),
        function()
            self.spots:list(corner, points, self.band)
        end,
    })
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
            self:block_product({
                nest = self,
                scope = at,
                lengths = lengths,
                ahead = self.route.prefetch == 1 and self:ahead(
                    at,
                    block,
                    count.sub(from, first),
                    ("%s >= %s"):format(past, to)
                ) or nil,
                first = count.at_least(0, block),
                last = count.at_least(count.add(block, 1), blocks.count),
            } --[[@as Patch]], spots, first, past, stale)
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
        self:box(
            (self.batch:enter(scope, count.div(number, boxes))),
            box,
            first,
            last,
            stale,
            ("%s <= %s"):format(done, from)
        )
    end)
end

return Nest
