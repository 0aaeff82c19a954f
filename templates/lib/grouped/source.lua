-- One operand of a product of narrow groups, as it lies in the caller's memory: how it is best
-- read, and copies of its lines in the stored type.

local Flat = require("lib.grouped.flat")
local access = require("lib.access")
local count = require("lib.count")
local element = require("lib.element")
local expr = require("lib.expr")
local form = require("lib.grouped.form")
local grid = require("lib.grid")
local interior = require("lib.interior")
local memory = require("lib.memory")
local operations = require("lib.operations")
local packed = require("lib.packed")

---@class GroupedSource one operand of a call
---@field side GroupedSide
---@field own Flat its rows or columns
---@field depth Flat
---@field by_depth boolean whether it is read along the depth, else across its own indices
---@field needs_zeros boolean false for integers that meet the other operand's zeros
---@field line integer elements in 64 bytes
---@field windows GroupedWindows? if the rows share their copies
---@field length Count of the depth, with the padding between the windows' segments
---@field words Count along the depth, with the zeros
---@field row_stride Count elements
---@field panel_stride Count elements
---@field unit Unit
---@field loads Expr[]
---@field reduced Index[]
---@field in_panels boolean whether a load lies in panels of whole elements
local Source = {}
Source.__index = Source

local PANEL = form.PANEL
Source.SQUARE = 4 -- words that are transposed together

---@param flat Flat
---@param loads Expr[]
---@return number # the time for each element along its lines, up to a factor
local function reading_cost(flat, loads)
    local length = count.known(flat.length) or PANEL
    return math.min(grid.least_step(loads, assert(flat.index)), PANEL) * math.max(1, PANEL / length)
end

---@param scope Scope
---@param g Grouped
---@param side GroupedSide
---@param windows GroupedWindows?
---@return GroupedSource
function Source.new(scope, g, side, windows)
    local unit, loads = scope.unit, expr.find({ side.value }, "load")
    local self =
        setmetatable({ unit = unit, side = side, loads = loads, reduced = g.depth }, Source)
    self.own = Flat.new(scope, side.indices, { side.value })
    self.depth = Flat.new(scope, g.depth, { side.value })
    local own, group = self.own.index, form.group(side)
    local read = side == g.columns
        and #side.indices == 1
        and #loads == 1
        and packed.across(loads[1], own)
    self.in_panels = read
            and read.group == 1
            and read.width == PANEL
            and read.across.start.value == 0
        or false
    -- Rows that are read across, and columns that are read by depth, pass through a transposition.
    local turning = side == g.rows and 2 or 0.75
    self.by_depth = not own
        or not self.in_panels
            and reading_cost(self.depth, loads) <= turning * reading_cost(self.own, loads)
    self.needs_zeros = side == g.columns or g.type == "f32" or g.columns.given ~= nil
    self.windows, self.length = windows, windows and windows.length or self.depth.points
    if windows and side == g.rows then
        self.by_depth, self.needs_zeros = true, false
    elseif self.length ~= self.depth.points then
        self.by_depth = false
    end
    self.line = PANEL * group
    local words = count.ceil_div(self.length, group)
    self.words =
        unit:count("words", count.round_up(words, g.engine == "tiles" and PANEL or Source.SQUARE))
    local longest = count.add(self.length, self.line)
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

---Copies points in order, and follows them with 64 bytes of zeros if those may matter.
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
    if self.needs_zeros then
        unit:line("__builtin_memset(%s, 0, 64);", count.add(to, length))
    end
end

---Copies the terms along some reduced indices.
---@param scope Scope in which all others are bound
---@param box Interior
---@param indices Index[]
---@param to Count
function Source:copy_row(scope, box, indices, to)
    local is_inside = #box.indices > 0 ---@type Condition
    for _, index in ipairs(box.indices) do
        local value = scope.bound[index.id]
        is_inside = count.both(is_inside, count.at_least(value, box.from[index.id]))
        is_inside = count.both(is_inside, count.below(value, box.to[index.id]))
    end
    local function copy(at)
        local depth = Flat.new(at, indices, { self.side.value })
        self:copy(at, depth, 0, depth.points, tostring(to))
    end
    -- Away from an image's border, a row of a window is one run.
    local function copy_inside()
        local trusting = scope:copy()
        trusting.inside = box.covers
        copy(trusting)
    end
    self.unit:when(is_inside, copy_inside, function()
        copy(scope)
    end)
end

---Copies some of the operand's own points, each to a row.
---@param scope Scope
---@param first Count
---@param height Count
---@param to string
function Source:copy_rows(scope, first, height, to)
    local unit, box = self.unit, interior.of(scope, { self.side.value }, self.side.indices)
    unit:line("#pragma nounroll")
    unit:block(("for (i64 row = 0; row < %s; row++)"):format(height), function()
        local at = self.own:enter(scope, count.add(first, "row"))
        self:copy_row(at, box, self.reduced, count.add(to, count.mul("row", self.row_stride)))
    end)
end

---The term at a position of the packed depth, and the term from which zeros are packed instead.
---@param position Count
---@return Count term, Count stop
function Source:term_at(position)
    if self.length == self.depth.points then
        return self.unit:count("term", position), self.length
    end
    local term, stop = self.windows:term_at(self.unit, position)
    return self.unit:count("term", term),
        self.unit:count("stop", count.min(stop, self.depth.points))
end

---The operand's one load, and its elements from row to row, if its rows are contiguous.
---@param scope Scope
---@return Expr? load, Count stride
function Source:contiguous(scope)
    local load = self.loads[1]
    local stride = #self.loads == 1
        and self.depth:step(scope, load) == 1
        and self.own:step(scope, load)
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
        at = at:past_start(index, 0)
    end
    return access.pointer(at, load)
end

return Source
