-- Copies a block of an operand into panels, one for each tile, doing its element-wise work on the
-- way.
--
-- An "interleaved" panel holds, for each position in turn, the tile's elements side by side. A
-- panel of "lines" holds, for each of the tile's elements in turn, all its positions.

local count = require("lib.count")
local expr = require("lib.expr")
local form = require("lib.contraction.form")
local memory = require("lib.memory")
local shuffle = require("lib.shuffle")

---@class Panels
---@field form Form
---@field side Side
---@field axis Axis
---@field depth Depth
---@field buffer string
---@field layout "interleaved"|"lines"
---@field width integer elements of a tile
---@field line integer elements from one line to the next
---@field stride integer elements from one panel to the next
local Panels = {}
Panels.__index = Panels

-- Reading this many lines of the source side by side keeps the hardware's prefetchers busy.
local STREAMS = 8

---@param f Form
---@param side Side
---@param axis Axis
---@param depth Depth
---@param layout "interleaved"|"lines"
---@param buffer string
---@return Panels
function Panels.new(f, side, axis, depth, layout, buffer)
    local width, line = assert(count.known(axis.tile)), memory.odd_lines(f.type, depth.capacity)
    return setmetatable({
        form = f,
        side = side,
        axis = axis,
        depth = depth,
        buffer = buffer,
        layout = axis.index and layout or "lines",
        width = width,
        line = line,
        stride = layout == "lines" and width * line
            or memory.odd_lines(f.type, width * depth.capacity),
    }, Panels)
end

---@param panel Count counted from the block's first
---@param position Count
---@param across Count
---@return string pointer
function Panels:at(panel, position, across)
    local within = self.layout == "lines" and count.add(count.mul(across, self.line), position)
        or count.add(count.mul(position, self.width), across)
    return ("%s + (%s)"):format(self.buffer, count.add(count.mul(panel, self.stride), within))
end

---Calls `body` for each vector that a tile's elements fill, if any of the first `live` is in it.
---@private
---@param unit Unit
---@param live Count
---@param body fun(offset: integer, lanes: integer, room: integer, filled: Count)
function Panels:vectors(unit, live, body)
    local native = expr.lanes(unit.target, self.form.type)
    for offset = 0, self.width - 1, native do
        local room = math.min(native, self.width - offset)
        unit:when(offset == 0 or count.at_least(live, offset + 1), function()
            local filled = unit:count("live", count.min(room, count.sub(live, offset)))
            body(offset, math.max(2, count.power_of_two(room)), room, filled)
        end)
    end
end

---Packs positions `from` to `to` of a line, with vectors that run along the tile.
---@private
---@param scope Scope at the tile's and the line's start
---@param panel Count
---@param live Count
---@param position Count of the line's start
---@param from Count
---@param to Count
function Panels:copy_along(scope, panel, live, position, from, to)
    local unit = scope.unit
    unit:loop("k", from, to, 1, function(k)
        self:vectors(unit, live, function(offset, lanes, room, filled)
            local at = scope:shift(self.depth.index, k):shift(self.axis.index, offset)
            at = at:across(self.axis.index, lanes, filled)
            at.lane.aligned = self.axis.index.start.value == 0 and self.width % lanes == 0
            local value = form.value(self.form, self.side, at)
            local pointer = self:at(panel, count.add(position, k), offset)
            memory.store(unit, self.form.type, lanes, pointer, value, room)
        end)
    end)
end

---Packs a line of an operand that is contiguous in depth. Past the edge, the last element repeats.
---@private
---@param scope Scope
---@param panel Count
---@param live Count
---@param position Count
---@param terms Count
function Panels:copy_transposing(scope, panel, live, position, terms)
    local unit, name = scope.unit, self.form.type

    self:vectors(unit, live, function(offset, lanes, room, filled)
        local square, lines = shuffle.square(name, lanes), {}
        for i = 0, lanes - 1 do
            local line = count.add(offset, count.min(i, count.sub(filled, 1)))
            lines[i] = scope:shift(self.axis.index, unit:count("line", line))
        end
        local covered = self.depth:whole_steps(unit, terms, square, function(k)
            local vectors = shuffle.read_transposed(unit, name, lanes, function(lane)
                local at = lines[lane]:shift(self.depth.index, k):across(self.depth.index, square)
                return form.value(self.form, self.side, at)
            end)
            for i, vector in ipairs(vectors) do
                local pointer = self:at(panel, count.add(position, count.add(k, i - 1)), offset)
                memory.store(unit, name, lanes, pointer, vector, room)
            end
        end)
        if covered ~= terms then
            unit:loop("k", covered, terms, 1, function(k)
                unit:loop("line", offset, count.add(offset, filled), 1, function(line)
                    local at = scope:shift(self.axis.index, line):shift(self.depth.index, k)
                    local value = form.value(self.form, self.side, at)
                    unit:line("*(%s) = %s;", self:at(panel, count.add(position, k), line), value)
                end)
            end)
        end
    end)
end

---@private
---@param scope Scope
---@param panel Count
---@param live Count
---@param position Count
---@param terms Count
function Panels:copy_lines(scope, panel, live, position, terms)
    local unit, lanes = scope.unit, expr.lanes(scope.unit.target, self.form.type)
    unit:loop("line", 0, live, 1, function(line)
        local function copy(k, filled)
            local at = scope:shift(self.axis.index, line):shift(self.depth.index, k)
            local value =
                form.value(self.form, self.side, at:across(self.depth.index, lanes, filled))
            local pointer = self:at(panel, count.add(position, k), line)
            memory.store(unit, self.form.type, lanes, pointer, value, filled)
        end
        local covered = self.depth:whole_steps(unit, terms, lanes, copy)
        unit:when(count.negate(count.at_least(covered, terms)), function()
            copy(covered, unit:count("live", count.sub(terms, covered)))
        end)
    end)
end

---Packs the tiles `from` to `to` for one block of depth.
---@param scope Scope at the block's start
---@param left Count from entering the block
---@param first Count the tile of the buffer's first panel
---@param from Count
---@param to Count
function Panels:fill(scope, left, first, from, to)
    local unit = scope.unit
    local function each_panel(at, body)
        unit:loop("panel", from, to, 1, function(number)
            body(count.sub(number, first), self.axis:enter(at, number))
        end)
    end
    local transposing = form.contiguous(self.side, self.depth.index)
        and not form.contiguous(self.side, self.axis.index)
    if self.layout == "lines" or transposing then
        local copy = self.layout == "lines" and self.copy_lines or self.copy_transposing
        return each_panel(scope, function(panel, tile, live)
            self.depth:lines(tile, left, function(line, position, terms)
                copy(self, line, panel, live, position, terms)
            end)
        end)
    end
    self.depth:lines(scope, left, function(line, position, terms)
        unit:loop("chunk", 0, terms, STREAMS, function(chunk)
            local stop = unit:count("stop", count.min(count.add(chunk, STREAMS), terms))
            each_panel(line, function(panel, tile, edge)
                self.axis:cases(unit, edge, function(live)
                    self:copy_along(tile, panel, live, position, chunk, stop)
                end)
            end)
        end)
    end)
end

return Panels
