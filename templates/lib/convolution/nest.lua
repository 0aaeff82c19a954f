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
local block = require("lib.convolution.block")
local choices = require("lib.choices")
local count = require("lib.count")
local expr = require("lib.expr")
local finish = require("lib.contraction.finish")
local frame = require("lib.frame")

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
---@field route ConvolutionRoute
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
    if route.pack ~= "no" then
        local depth = self.terms --[[@as Depth]]
        self.panels = Panels.new(f, l.filters, self.filters, depth, "interleaved", "panels")
    end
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

---How far the next block of filters is: along them, or after the last in the next block of terms.
---@private
---@param b ConvolutionBlock
---@param number Count of its block of terms
---@param share Count[] the box's tiles of filters
---@return Lengths
function Nest:ahead(b, number, share)
    local following = self.terms.boxes:enter(b.scope, count.add(number, 1))
    local filters, distances = self.filters, {}
    local function set(index, wrapping, along)
        local choice = ("%s >= %s ? %s : %s"):format(b.to, share[2], wrapping, along)
        distances[index.id] = b.scope.unit:count("ahead", wrapping == along and along or choice)
    end
    local back = count.sub(share[1], b.from)
    set(filters.index, count.mul(back, filters.tile), count.mul(self.block, filters.tile))
    for _, index in ipairs(self.layer.depth) do
        set(index, count.sub(following.bound[index.id], b.scope.bound[index.id]), 0)
    end
    return distances
end

---@private
---@param corner Scope of a box
---@param points Lengths of the box
---@param share Count[] its tiles of filters, from and to
---@param stale Condition whether the panels do not hold these filters from the last box
function Nest:box(corner, points, share, stale)
    local unit, blocks = corner.unit, self.terms.boxes
    local spots = unit:count("spots", self.spots:count(points))
    unit:loop("block", 0, blocks.count, 1, function(number)
        local at, lengths = blocks:enter(corner, number)
        local has_terms = true ---@type Condition
        for _, index in ipairs(self.layer.depth) do
            local some = index.extent ~= nil or count.at_least(lengths[index.id], 1)
            has_terms = count.both(has_terms, some)
        end
        unit:when(has_terms, function()
            self.band:fill(at, choices.with(points, lengths))
        end)
        unit:loop("first", share[1], share[2], self.block, function(from)
            local to = count.add(from, self.block)
            ---@type ConvolutionBlock
            local b = {
                nest = self,
                scope = at,
                lengths = lengths,
                first = count.at_least(0, number),
                last = count.at_least(count.add(number, 1), blocks.count),
                from = from,
                to = unit:count("to", self.block == 1 and to or count.min(to, share[2])),
                stale = stale,
            }
            b.ahead = self.route.prefetch == 1 and self:ahead(b, number, share) or nil
            block.compute(b, spots)
        end)
    end)
end

---Computes the share of the variable `task`.
---@param scope Scope
function Nest:run(scope)
    local unit, tiles, boxes = scope.unit, self.filters.tiles, self.boxes.count
    local total = count.mul(count.mul(self.batch.tiles, boxes), tiles)
    local from, to = frame.share(unit, total, self.tasks, "task")
    local past = ("%s < %s ? %s : 0"):format(from, to, count.ceil_div(to, tiles))
    frame.carve(unit, self.buffers)
    unit:loop("box", count.div(from, tiles), unit:count("past", past), 1, function(number)
        local done, box = count.mul(number, tiles), unit:count("box", count.mod(number, boxes))
        local share = {
            unit:count("from", count.max(0, count.sub(from, done))),
            unit:count("to", count.min(tiles, count.sub(to, done))),
        }
        local corner, points =
            self.boxes:enter((self.batch:enter(scope, count.div(number, boxes))), box)
        unit:block(("if (%s > 1 || %s <= %s)"):format(boxes, done, from), function()
            self.spots:list(corner, points, self.band)
        end)
        -- The panels last if they hold all the filters, and this task filled them for this batch.
        local several = ("%s > 1 || %s > %d"):format(self.terms.boxes.count, tiles, self.block)
        local unfilled = ("%s == 0 || %s < %s"):format(box, done, count.add(from, tiles))
        self:box(corner, points, share, several .. " || " .. unfilled)
    end)
end

return Nest
