-- A thread's copy of the image for one box of points and one block of terms, with its padding and
-- its element-wise work done, so that the tiles read it with no checks.
--
-- Taps a `period` apart read the same elements for points a `lag` apart. So a window has one copy
-- of its points, a `phase`, for each tap in a period: one with stride 1, and the even and the odd
-- elements with stride 2. A window that does not slide has a phase for every tap.
--
-- A planar band is [channels][phases][points], so that a vector of points is contiguous. The other
-- kind is [phase][points]...[channels], and keeps the last window just as the image has it.

local count = require("lib.count")
local expr = require("lib.expr")
local form = require("lib.contraction.form")
local interior = require("lib.interior")
local layer = require("lib.convolution.layer")
local memory = require("lib.memory")

---@class Dimension of a band
---@field index Index that runs along it
---@field size Count
---@field stride Count
---@field span fun(lengths: Lengths, steps: table<Dimension, Count>): Count, Count, Count the first
--- place that is used, how far `index` is from the corner there, and the number of places
---@field offset fun(steps: Lengths): Count the place that a point and a term read

---@class Band
---@field name string
---@field size Count elements
---@field private layer Layer
---@field private lanes integer
---@field private dimensions Dimension[]
---@field private line integer the last dimension that belongs to a window
---@field private dense boolean whether the dimensions from `line` on are one run of the image
local Band = {}
Band.__index = Band

-- With a greater lag, phases would hold mostly elements that no tap reads.
local LONGEST_LAG = 32

---@param window Window
---@param taps integer in a block
---@param points Count in a box
---@return integer period, integer lag
local function recurrence(window, taps, points)
    for period = 1, window.stride and taps - 1 or 0 do
        local lag = period * window.dilation // window.stride
        if lag * window.stride == period * window.dilation then
            if math.abs(lag) <= math.min(count.known(points) or LONGEST_LAG, LONGEST_LAG) then
                return period, lag
            end
            break
        end
    end
    return taps, 0
end

---@param index Index
---@param size Count
---@return Dimension
local function plain(index, size)
    return {
        index = index,
        size = size,
        stride = 0,
        span = function(lengths)
            return 0, 0, lengths[index.id]
        end,
        offset = function(steps)
            return steps[index.id] or 0
        end,
    }
end

---@param window Window
---@param sizes Lengths
---@param period integer
---@param lag integer not 0
---@return Dimension phases, Dimension points
local function phased(window, sizes, period, lag)
    local index, tap = window.index, assert(window.tap)
    local halo = (sizes[tap.id] - 1) // period * math.abs(lag)
    local phases, points = plain(tap, period), plain(index, count.add(sizes[index.id], halo))
    function phases.span(lengths)
        return 0, 0, count.min(period, lengths[tap.id])
    end
    function phases.offset(steps)
        return count.mod(steps[tap.id] or 0, period)
    end
    function points.span(lengths, steps)
        local later = count.sub(count.sub(lengths[tap.id], 1), steps[phases])
        local reach = count.mul(count.div(later, period), math.abs(lag))
        local places = count.add(lengths[index.id], reach)
        if lag < 0 then
            return count.sub(halo, reach), count.sub(0, reach), places
        end
        return 0, 0, places
    end
    function points.offset(steps)
        local moved = count.mul(count.div(steps[tap.id] or 0, period), lag)
        local origin = lag < 0 and steps[tap.id] and halo or 0
        return count.add(steps[index.id] or 0, count.add(origin, moved))
    end
    return phases, points
end

---A window as the image has it: the tap runs on past its end.
---@param window Window
---@param sizes Lengths
---@return Dimension
local function unbroken(window, sizes)
    local index, tap, stride = window.index, assert(window.tap), window.stride // window.dilation
    local function places(lengths)
        return count.add(count.mul(count.sub(lengths[index.id], 1), stride), lengths[tap.id])
    end
    local dimension = plain(tap, places(sizes))
    function dimension.span(lengths)
        return 0, 0, places(lengths)
    end
    function dimension.offset(steps)
        return count.add(count.mul(steps[index.id] or 0, stride), steps[tap.id] or 0)
    end
    return dimension
end

---@param window Window
---@param sizes Lengths
---@param kind "apart"|"unbroken"|nil how to keep it, if not in the fewest phases
---@return Dimension? phases, Dimension points
local function dimensions_of(window, sizes, kind)
    local index, tap = window.index, window.tap
    if not tap then
        return nil, plain(index, sizes[index.id])
    end
    local period, lag = recurrence(window, sizes[tap.id] --[[@as integer]], sizes[index.id])
    if lag == 0 or kind == "apart" then
        return plain(tap, sizes[tap.id]), plain(index, sizes[index.id])
    elseif lag == 1 and kind == "unbroken" then
        return nil, unbroken(window, sizes)
    end
    return phased(window, sizes, period, lag)
end

---@param l Layer
---@param sizes Lengths
---@param seamless boolean
---@return Dimension[] dimensions, integer line
local function lay_out(l, sizes, seamless)
    local channels, phases, points = {}, {}, {}
    for i, index in ipairs(l.channels) do
        channels[i] = plain(index, sizes[index.id])
    end
    for i, window in ipairs(l.windows) do
        local kind = i == #l.windows and (seamless and "apart" or not l.planar and "unbroken")
        phases[#phases + 1], points[i] = dimensions_of(window, sizes, kind or nil)
    end
    local all = {}
    local parts = l.planar and { channels, phases, points } or { phases, points, channels }
    for _, part in ipairs(parts) do
        table.move(part, 1, #part, #all + 1, all)
    end
    return all, l.planar and #all or #all - #channels
end

---@param scope Scope
---@param l Layer
---@param sizes Lengths of a box of points and of a block of terms
---@param seamless boolean whether each line of points must follow the last with no gap
---@return Band
function Band.new(scope, l, sizes, seamless)
    local unit, lanes = scope.unit, expr.lanes(scope.unit.target, l.form.type)
    local dimensions, line = lay_out(l, sizes, seamless)
    local stride, dense = 1, true ---@type Count, boolean
    for i = #dimensions, 1, -1 do
        local dimension, inner = dimensions[i], dimensions[i + 1]
        if l.planar and i == #dimensions - #l.points then
            -- Planes an odd number of cache lines apart fall in different sets.
            local elements = lanes * 64 // unit.target.vector_bytes
            local pairs_of_lines = count.div(count.ceil_div(stride, elements), 2)
            stride = count.mul(count.add(count.mul(pairs_of_lines, 2), 1), elements)
        elseif i >= line and inner then
            dense = dense
                and inner.size == inner.index.extent
                and layer.joins(l.image.factors, dimension.index, inner.index, true)
        end
        dimension.stride = unit:count("stride", stride)
        stride = count.mul(dimension.stride, dimension.size)
    end
    return setmetatable({
        name = "band",
        size = count.add(stride, 2 * lanes),
        layer = l,
        lanes = lanes,
        dimensions = dimensions,
        line = line,
        dense = dense,
    }, Band)
end

---@param offset Count
---@return string pointer
function Band:at(offset)
    return ("%s + %s"):format(self.name, offset)
end

---Where the band has the image for a term at a point: the sum of this for the steps of each.
---@param steps Lengths from the corner, of either the points or the terms
---@return Count
function Band:offset(steps)
    local offset = 0 ---@type Count
    for _, dimension in ipairs(self.dimensions) do
        offset = count.add(offset, count.mul(dimension.offset(steps), dimension.stride))
    end
    return offset
end

---Copies elements along the last dimension. It may write zeros for up to a vector past them, where
---later copies or the band's slack are.
---@private
---@param scope Scope at the first
---@param offset Count
---@param length Count
function Band:copy_run(scope, offset, length)
    local unit, f, lanes = scope.unit, self.layer.form, self.lanes
    local index = form.last(self.dimensions).index
    local function copy(at, live)
        local value =
            form.value(f, self.layer.image, scope:shift(index, at):across(index, lanes, live))
        memory.store(unit, f.type, lanes, self:at(count.add(offset, at)), value)
    end
    length = unit:count("length", length)
    unit:choose({
        count.at_least(length, lanes),
        function()
            local last = unit:count("last", count.sub(length, lanes))
            unit:loop("at", 0, last, lanes, copy)
            copy(last)
        end,
    }, {
        count.at_least(length, 1),
        function()
            copy(0, length)
        end,
    })
end

---Whether the interior needs no check on the dimensions from the line on.
---@private
---@param box Interior
---@return boolean
function Band:unchecked(box)
    for _, load in ipairs(expr.find(self.layer.image.factors, "load")) do
        for d, subscript in ipairs(load.args) do
            for level = self.line, load.outside[d] and #self.dimensions or 0 do
                local moves = subscript.uses[self.dimensions[level].index.id]
                if moves and (level > self.line or not box.covers(load, d)) then
                    return false
                end
            end
        end
    end
    return true
end

---Copies one line. Only its ends check the array's bounds along it.
---@private
---@param scope Scope
---@param offset Count
---@param length Count
---@param pixel fun(scope: Scope, offset: Count) copies what lies at one place of the line
function Band:copy_line(scope, offset, length, pixel)
    local unit, l, line = scope.unit, self.layer, self.dimensions[self.line]
    local box, first =
        interior.of(scope, l.image.factors, { line.index }), scope.bound[line.index.id]
    local function clipped(bound, least, otherwise)
        return bound
                and unit:count("edge", count.max(least, count.min(count.sub(bound, first), length)))
            or otherwise
    end
    local function place(at, step)
        return at:shift(line.index, step), count.add(offset, count.mul(step, line.stride))
    end
    local function pixels(at, from, to)
        unit:loop("pixel", from, to, 1, function(step)
            pixel(place(at, step))
        end)
    end
    local from = clipped(box.from[line.index.id], 0, 0)
    local to, within = clipped(box.to[line.index.id], from, length), scope:copy()
    within.inside = box.covers
    pixels(scope, 0, from)
    if self.line == #self.dimensions or self.dense and self:unchecked(box) then
        local at, start = place(within, from)
        self:copy_run(at, start, count.mul(count.sub(to, from), line.stride))
    else
        pixels(within, from, to)
    end
    pixels(scope, to, length)
end

---@param scope Scope at the corner of the box and the block
---@param lengths Lengths of both, none of them 0
function Band:fill(scope, lengths)
    local unit, f, dimensions, steps = scope.unit, self.layer.form, self.dimensions, {}
    local function descend(level, at, offset)
        local dimension = dimensions[level]
        if not dimension then
            return unit:line("%s[%s] = %s;", self.name, offset, form.value(f, self.layer.image, at))
        end
        local first, shift, length = dimension.span(lengths, steps)
        at, length = at:shift(dimension.index, shift), unit:count("length", length)
        offset = unit:count("offset", count.add(offset, count.mul(first, dimension.stride)))
        if level == self.line then
            if self.layer.planar then -- dead lanes would be slow on stale subnormals
                local past = self:at(count.add(offset, length))
                memory.store(unit, f.type, self.lanes, past, "0")
            end
            self:copy_line(at, offset, length, function(pixel, place)
                descend(level + 1, pixel, place)
            end)
        elseif level == #dimensions then
            self:copy_run(at, offset, length)
        else
            unit:loop("step", 0, length, 1, function(step)
                steps[dimension] = step
                local place = count.add(offset, count.mul(step, dimension.stride))
                descend(level + 1, at:shift(dimension.index, step), place)
            end)
        end
    end
    descend(1, scope, 0)
end

return Band
