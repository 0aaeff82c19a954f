-- Brings operands into the order of words. A packed row is contiguous along the depth. A panel has
-- a line of 16 words for each step, as a `packed` input does. Both end in zeros.

local Flat = require("lib.grouped.flat")
local access = require("lib.access")
local count = require("lib.count")
local element = require("lib.element")
local expr = require("lib.expr")
local form = require("lib.grouped.form")
local grid = require("lib.opencl.grid")
local interior = require("lib.interior")
local memory = require("lib.memory")
local operations = require("lib.operations")
local packed = require("lib.packed")
local shuffle = require("lib.shuffle")

---@class GroupedSource one operand of a call
---@field side GroupedSide
---@field own Flat its rows or columns
---@field depth Flat
---@field by_depth boolean whether it is read along the depth, else across its own indices
---@field line integer elements in 64 bytes
---@field words Count along the depth, with the zeros
---@field row_stride Count elements
---@field panel_stride Count elements
---@field private unit Unit
---@field private loads Expr[]
---@field private reduced Index[]
---@field private in_panels boolean whether a load lies in panels of whole elements
local Source = {}
Source.__index = Source

local PANEL = form.PANEL
local SQUARE = 4 -- words that are transposed together
local LINES_AHEAD = 16

---@param scope Scope
---@param g Grouped
---@param side GroupedSide
---@return GroupedSource
function Source.new(scope, g, side)
    local unit, loads = scope.unit, expr.find({ side.value }, "load")
    local self =
        setmetatable({ unit = unit, side = side, loads = loads, reduced = g.depth }, Source)
    self.own = Flat.new(scope, side.indices, { side.value })
    self.depth = Flat.new(scope, g.depth, { side.value })
    local own, group = self.own.index, form.group(side)
    local read = side == g.columns and #side.indices == 1 and #loads == 1 and packed.across(loads[1], own)
    self.in_panels = read
            and read.group == 1
            and read.width == PANEL
            and read.across.start.value == 0
        or false
    self.by_depth = not own
        or not self.in_panels
            and grid.least_step(loads, g.depth[#g.depth]) <= grid.least_step(loads, own)
    self.line = PANEL * group
    local words = count.ceil_div(self.depth.points, group)
    self.words = unit:count("words", count.round_up(words, g.engine == "tiles" and PANEL or SQUARE))
    local longest = count.add(self.depth.points, self.line)
    self.row_stride = unit:count("stride", memory.odd_lines(side.type, longest))
    self.panel_stride = side.given and scope:count(side.given.load.array.strides[1])
        or unit:count("stride", count.mul(count.add(self.words, 1), self.line))
    return self
end

---The elements of `staged` that packing some panels at once needs.
---@param width Count their rows or columns
---@return Count
function Source:staging(width)
    if self.by_depth then
        return count.mul(PANEL, self.row_stride)
    end
    return count.mul(form.group(self.side), count.add(width, self.line))
end

---The stored elements of a scope's lanes.
---@private
---@param scope Scope
---@return string
function Source:read(scope)
    local unit, side, lanes = self.unit, self.side, scope.lane.lanes
    if self.in_panels then
        local load = self.loads[1]
        scope:define(load, memory.load(unit, load.type, lanes, access.pointer(scope, load)))
    end
    local value, from = scope:spread(side.value, lanes), side.value.type
    if element.is_float(side.type) or from == "bool" then
        value = operations.cast(unit, from, side.type, lanes, value)
    else
        value = operations.convert(unit, side.type, lanes, value)
    end
    return side.bias == 0 and value or ("(%s ^ (%s)128)"):format(value, side.type)
end

---Copies points in order, and follows them with 64 bytes of zeros.
---@private
---@param scope Scope
---@param flat Flat
---@param from Count
---@param length Count
---@param to string
function Source:copy(scope, flat, from, length, to)
    local unit, name = self.unit, self.side.type
    local contiguous = expr.contiguous(self.side.value, assert(flat.index))
    local widest = element.is_float(name) and self.side.value.type or name
    local lanes = contiguous and unit.target.vector_bytes // element.bytes(widest) or PANEL
    flat:vectors(scope, from, length, lanes, function(at, before)
        local place = tostring(count.add(to, before))
        memory.store(unit, name, at.lane.lanes, place, self:read(at))
    end, not self.in_panels)
    unit:line("__builtin_memset(%s, 0, 64);", count.add(to, length))
end

---Copies some of the operand's own points, each to a row.
---@private
---@param scope Scope
---@param first Count
---@param height Count
---@param to string
function Source:copy_rows(scope, first, height, to)
    local unit, roots = self.unit, { self.side.value }
    local box = interior.of(scope, roots, self.side.indices)
    unit:line("#pragma nounroll")
    unit:block(("for (i64 row = 0; row < %s; row++)"):format(height), function()
        local at, is_inside = self.own:enter(scope, count.add(first, "row")), #box.indices > 0
        local place = ("%s + %s"):format(to, count.mul("row", self.row_stride))
        for _, index in ipairs(box.indices) do
            local value = at.bound[index.id]
            is_inside = count.both(is_inside, count.at_least(value, box.from[index.id]))
            is_inside = count.both(is_inside, grid.below(value, box.to[index.id]))
        end
        -- Away from an image's border, a row of a window is one run.
        local function copy_inside()
            local trusting = at:copy()
            trusting.inside = box.covers
            local depth = Flat.new(trusting, self.reduced, roots)
            self:copy(trusting, depth, 0, depth.points, place)
        end
        local function copy()
            self:copy(at, self.depth, 0, self.depth.points, place)
        end
        unit:choose({ is_inside, copy_inside }, { true, copy })
    end)
end

---Writes a line of a panel from a vector for each element of its words.
---@private
---@param to string
---@param read fun(position: integer): string
function Source:zip(to, read)
    local name, group, parts = self.side.type, form.group(self.side), {}
    for position = 1, group do
        parts[position] =
            self.unit:constant(self.unit:type(name, PANEL), "part", read(position - 1))
    end
    local all = self.unit:fresh("all")
    self.unit:line("%s %s = %s;", self.unit:type(name, self.line), all, shuffle.join(parts, PANEL))
    if group == 4 and self.unit.target.features.avx512vbmi then
        memory.settle(self.unit, { all }) -- or one permutation becomes eight narrow ones
    end
    local zipped = shuffle.pick(all, all, self.line, function(lane)
        return lane % group * PANEL + lane // group
    end)
    memory.store(self.unit, name, self.line, to, zipped)
end

---Asks for the lines that a later step of depth reads, which lie too far apart for the hardware.
---@private
---@param scope Scope
---@param position Count of the term in that step
function Source:prefetch(scope, position)
    for _, load in ipairs(self.loads) do
        local step = self.depth:step(scope, load)
        if step and load.uses[self.own.index.id] and not self.in_panels then
            local ahead = count.mul(step, count.add(LINES_AHEAD, position))
            memory.prefetch(self.unit, ("%s + %s"):format(access.pointer(scope, load), ahead))
        end
    end
end

---Writes one step of whole panels straight from the operand.
---@private
---@param scope Scope
---@param first Count
---@param width Count
---@param term Count the step's first
---@param place fun(offset: Count): string
function Source:zip_directly(scope, first, width, term, place)
    local terms = {}
    for position = 0, form.group(self.side) - 1 do
        terms[position] = self.depth:enter(scope, count.add(term, position))
    end
    self.unit:loop("offset", 0, width, PANEL, function(offset)
        self:zip(place(offset), function(position)
            local at = self.own:enter(terms[position], count.add(first, offset))
            at = at:across(self.own.index, PANEL)
            if position == 0 then
                -- A panel takes a part of a line from each term, so the terms take turns.
                self:prefetch(at, count.mod(count.div(offset, PANEL), form.group(self.side)))
            end
            return self:read(at)
        end)
    end)
end

---Writes one step of panels through `staged`, which takes any edge.
---@private
---@param scope Scope
---@param first Count
---@param width Count
---@param term Count the step's first
---@param place fun(offset: Count): string
function Source:zip_staged(scope, first, width, term, place)
    local unit, name = self.unit, self.side.type
    local pitch = unit:count("pitch", count.add(width, self.line))
    local function staged(position, offset)
        return ("(%s *)staged + %s"):format(name, count.add(count.mul(position, pitch), offset))
    end
    unit:loop("position", 0, form.group(self.side), 1, function(position)
        local number = unit:count("term", count.add(term, position))
        local function copy()
            self:copy(self.depth:enter(scope, number), self.own, first, width, staged(position, 0))
        end
        local function clear()
            local bytes = count.mul(pitch, element.bytes(name))
            unit:line("__builtin_memset(%s, 0, %s);", staged(position, 0), bytes)
        end
        unit:choose({ grid.below(number, self.depth.points), copy }, { true, clear })
    end)
    unit:loop("offset", 0, width, PANEL, function(offset)
        self:zip(place(offset), function(position)
            return memory.load(unit, name, PANEL, staged(position, offset))
        end)
    end)
end

---@private
---@param scope Scope
---@param first Count
---@param width Count
---@param to string
function Source:interleave(scope, first, width, to)
    local unit, group = self.unit, form.group(self.side)
    unit:loop("step", 0, self.words, 1, function(step)
        local term, done = unit:count("term", count.mul(step, group)), 0 ---@type Count, Count
        local function place(offset)
            local panel = count.mul(count.div(offset, PANEL), self.panel_stride)
            return ("%s + %s"):format(to, count.add(panel, count.mul(step, self.line)))
        end
        if self.own.is_line then
            local whole = count.at_least(self.depth.points, count.add(term, group))
            done =
                unit:count("done", count.pick(whole, count.mul(count.div(width, PANEL), PANEL), 0))
            grid.when(unit, { count.at_least(done, 1) }, function()
                self:zip_directly(scope, first, done, term, place)
            end)
        end
        grid.when(unit, { grid.below(done, width) }, function()
            local rest = unit:count("rest", count.sub(width, done))
            self:zip_staged(
                scope,
                unit:count("first", count.add(first, done)),
                rest,
                term,
                function(offset)
                    return place(count.add(done, offset))
                end
            )
        end)
    end)
end

---@private
---@param scope Scope
---@param first Count
---@param width Count
---@param to string
function Source:transpose(scope, first, width, to)
    local unit, name, lanes = self.unit, self.side.type, self.unit.target.vector_bytes // 4
    local staged = ("(%s *)staged"):format(name)
    local function row(number)
        return ("(%s + %s)"):format(staged, count.mul(number, self.row_stride))
    end
    unit:loop("offset", 0, width, PANEL, function(offset)
        local height = unit:count("height", count.min(PANEL, count.sub(width, offset)))
        self:copy_rows(scope, count.add(first, offset), height, staged)
        grid.when(unit, { grid.below(height, PANEL) }, function()
            local missing = count.mul(count.sub(PANEL, height), self.row_stride)
            unit:line(
                "__builtin_memset(%s, 0, %s);",
                row(height),
                count.mul(missing, element.bytes(name))
            )
        end)
        local panel = ("(i32 *)(%s + %s)"):format(
            to,
            count.mul(count.div(offset, PANEL), self.panel_stride)
        )
        unit:loop("step", 0, self.words, SQUARE, function(step)
            for lane = 0, PANEL - 1, lanes do
                local lines = shuffle.read_transposed(unit, "i32", lanes, function(i)
                    return memory.load(
                        unit,
                        "i32",
                        SQUARE,
                        ("(i32 *)%s + %s"):format(row(lane + i), step)
                    )
                end)
                for i, line in ipairs(lines) do
                    local place = count.add(count.mul(step, PANEL), (i - 1) * PANEL + lane)
                    memory.store(unit, "i32", lanes, ("%s + %s"):format(panel, place), line)
                end
            end
        end)
    end)
end

---Packs some of the operand's own points into panels.
---@param scope Scope
---@param first Count
---@param width Count at least 1
---@param to string
function Source:panels(scope, first, width, to)
    if self.by_depth then
        return self:transpose(scope, first, width, to)
    end
    self:interleave(scope, first, width, to)
end

---Packs some of the operand's own points into rows. Unless it is read by depth, they pass through
---panels in `turned`, and `to` must have room for whole panels.
---@param scope Scope
---@param first Count
---@param height Count at least 1
---@param to string
function Source:rows(scope, first, height, to)
    if self.by_depth then
        return self:copy_rows(scope, first, height, to)
    end
    local unit = self.unit
    self:interleave(scope, first, height, "turned")
    unit:loop("offset", 0, height, PANEL, function(offset)
        local panel = count.mul(count.div(offset, PANEL), self.panel_stride)
        unit:loop("step", 0, self.words, SQUARE, function(step)
            local lines = {}
            for i = 1, SQUARE do
                local line = count.mul(count.add(step, i - 1), self.line)
                lines[i] = memory.load(unit, "i32", PANEL, "turned + " .. count.add(panel, line))
            end
            lines = shuffle.transpose(unit, "i32", PANEL, lines)
            for i = 0, PANEL - 1 do
                local row = count.mul(count.add(offset, i), self.row_stride)
                local piece = shuffle.slice(lines[i % SQUARE + 1], i - i % SQUARE, SQUARE)
                memory.store(
                    unit,
                    "i32",
                    SQUARE,
                    ("(i32 *)(%s + %s) + %s"):format(to, row, step),
                    piece
                )
            end
        end)
    end)
end

---Puts the terms of packed i16 rows in the order in which bytes are widened.
---@param height Count
---@param rows string
function Source:spread(height, rows)
    local unit, lanes = self.unit, self.unit.target.vector_bytes // 2
    unit:loop("term", 0, count.mul(height, self.row_stride), lanes, function(term)
        local place = ("%s + %s"):format(rows, term)
        local terms = memory.load(unit, "i16", lanes, place)
        memory.store(
            unit,
            "i16",
            lanes,
            place,
            shuffle.pick(terms, terms, lanes, function(lane)
                return lane - lane % 4 + lane % 2 * 2 + lane % 4 // 2
            end)
        )
    end)
end

---The operand's one load, and its elements from row to row, if its rows are contiguous.
---@param scope Scope
---@return Expr? load, Count stride
function Source:contiguous(scope)
    local load = #self.loads == 1 and self.loads[1]
    local stride = load and self.depth:step(scope, load) == 1 and self.own:step(scope, load)
    return stride and not expr.may_leave(load) and load or nil, stride or 0
end

---The address of a load's first term at one of the operand's own points.
---@param scope Scope
---@param load Expr
---@param number Count
---@return string
function Source:pointer(scope, load, number)
    local at = self.own:enter(scope, number)
    for _, index in ipairs(self.reduced) do
        at = grid.offset(at, index, 0)
    end
    return access.pointer(at, load)
end

return Source
