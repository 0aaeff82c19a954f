-- The loops of a product of narrow groups. A task packs a block of columns over the whole depth,
-- and passes its rows by it a tile at a time. Each tile's sums go through a small buffer into the
-- epilogue, so the loops that multiply have no edges of their own.

local Axis = require("lib.axis")
local Division = require("lib.grouped.division")
local Flat = require("lib.grouped.flat")
local Source = require("lib.grouped.source")
local Unit = require("lib.unit")
local Windows = require("lib.grouped.windows")
local choices = require("lib.choices")
local count = require("lib.count")
local element = require("lib.element")
local form = require("lib.grouped.form")
local frame = require("lib.frame")
local grid = require("lib.grid")
local pack = require("lib.grouped.pack")
local vectors = require("lib.grouped.vectors")

---@class GroupedRoute
---@field rows integer of a tile
---@field panels integer
---@field unroll integer
---@field block integer KiB of packed columns
---@field pack_rows "no"|"yes"|"shared" as in lib/grouped/windows.lua
---@field split "rows"|"both"|"columns"
---@field threads "all"|"half" two threads of a core share its multipliers and its caches
---@field tasks integer for each thread
---@field grain integer

---@class GroupedBand a tile's rows by a block's columns
---@field scope Scope in which the batch is bound
---@field row Count the number of its first row
---@field number Count of the bands before it in the block
---@field height Count
---@field column Count
---@field width Count
---@field operands WordOperands at its first column

---@class GroupedMultiplier
---@field row_step integer rows that are read together, whether or not they exist
---@field word_step integer words likewise
---@field buffers Buffer[]
---@field task fun(nest: GroupedNest, body: fun()) encloses a task's work
---@field block fun(nest: GroupedNest, block: GroupedBand, body: fun()) encloses the bands of a
--- block, which has no rows of its own
---@field band fun(nest: GroupedNest, band: GroupedBand) multiplies and finishes it

---@class GroupedNest
---@field unit Unit
---@field g Grouped
---@field route GroupedRoute
---@field rows GroupedSource
---@field columns GroupedSource
---@field windows GroupedWindows?
---@field tile_width integer
---@field private multiplier GroupedMultiplier
---@field package strip Count rows that are packed at once
---@field block Count the most columns that are
---@field results table<string, Flat> of the "rows" and "columns"
---@field package division GroupedDivision
local Nest = {}
Nest.__index = Nest

local PANEL = form.PANEL
local TURNED_ROWS = 64

---@param scope Scope
---@param g Grouped
---@param route GroupedRoute
---@param multiplier GroupedMultiplier
---@return GroupedNest
local function new(scope, g, route, multiplier)
    local unit = scope.unit
    local self = setmetatable({ unit = unit, g = g, route = route, multiplier = multiplier }, Nest)
    self.windows = route.pack_rows == "shared" and assert(Windows.of(g)) or nil
    self.rows = Source.new(scope, g, g.rows, self.windows)
    self.columns = Source.new(scope, g, g.columns, self.windows)
    self.tile_width = route.panels * PANEL
    self.strip = self.windows and self.windows:strip(scope, route.rows)
        or route.rows * (self.rows.by_depth and 1 or math.ceil(TURNED_ROWS / route.rows))
    local used = { g.statement.target, g.statement.value }
    for _, side in ipairs({ g.rows, g.columns }) do
        used[#used + 1] = side.zero
    end
    self.results = {
        rows = Flat.new(scope, g.rows.indices, used),
        columns = Flat.new(scope, g.columns.indices, used),
    }
    local points = { batch = grid.points(scope, g.batch), depth = self.rows.depth.points }
    points.rows, points.columns = self.rows.own.points, self.columns.own.points
    self.division = Division.new(unit, route, points)
    local most_words = route.block * 256 // self.tile_width
    local fitting = count.div(most_words, count.max(self.columns.words, 1))
    local tiles = count.max(1, count.min(fitting, self.division.tiles.columns))
    self.block = unit:count("block", count.mul(tiles, self.tile_width))
    return self
end

---@package
---@param scope Scope
---@return Buffer[]
function Nest:buffers(scope)
    local g, rows, columns, list = self.g, self.rows, self.columns, {}
    local function add(needed, name, type, ...)
        list[#list + 1] = needed
                and { name = name, type = type, shape = { ... }, copies = self.division.threads }
            or nil
    end
    local strip = rows.by_depth and self.strip or count.round_up(self.strip, PANEL)
    local staged = count.max(
        g.columns.given and 0
            or count.mul(columns:staging(self.block), element.bytes(g.columns.type)),
        rows.by_depth and 0 or count.mul(rows:staging(strip), element.bytes(g.rows.type))
    )
    add(true, "sums", g.type, 2, self.route.rows * self.tile_width + PANEL)
    if self.windows then
        local held = count.min(strip, count.round_up(rows.own.points, self.route.rows))
        add(
            true,
            "segments",
            g.rows.type,
            count.add(held, self.windows:halo(scope)),
            self.windows.pitch
        )
        add(
            true,
            "joined",
            g.rows.type,
            self.route.rows,
            self.windows.segments,
            self.windows.padded
        )
    else
        add(true, "packed_rows", g.rows.type, strip, rows.row_stride)
    end
    add(not rows.by_depth, "turned", g.rows.type, count.div(strip, PANEL), rows.panel_stride)
    add(
        not g.columns.given,
        "panels",
        g.columns.type,
        count.div(self.block, PANEL),
        columns.panel_stride
    )
    add(staged ~= 0, "staged", "u8", staged)
    add(form.is_offset(g.rows), "ones", "u8", columns.row_stride)
    add(form.is_offset(g.rows), "column_sums", "i32", count.add(self.block, PANEL))
    add(form.is_offset(g.columns), "row_sums", "i32", 2, self.route.rows)
    add(
        g.type == "f32" and g.engine ~= "widened",
        "column_least",
        "i32",
        count.div(self.block, self.tile_width)
    )
    for _, buffer in ipairs(self.multiplier.buffers) do
        add(true, buffer.name, buffer.type, table.unpack(buffer.shape))
    end
    return list
end

---The size of the tile at `offset` in a run that is whole tiles or reaches the end of `points`.
---@param points Count
---@param tile integer
---@param length Count
---@param offset Count
---@return Count
function Nest:left(points, tile, length, offset)
    if count.mod(points, tile) == 0 or count.at_least(tile, points) == true then
        return count.min(tile, count.known(points) or tile)
    end
    return self.unit:count("left", count.min(tile, count.sub(length, offset)))
end

---The operands of the tile that starts so many rows and columns further on.
---@param operands WordOperands
---@param rows Count
---@param columns Count
---@return WordOperands
function Nest.moved(operands, rows, columns)
    local panels = count.mul(count.div(columns, PANEL), operands.panel_stride)
    return {
        rows = tostring(count.add(operands.rows, count.mul(rows, operands.row_stride))),
        row_stride = operands.row_stride,
        columns = tostring(count.add(operands.columns, panels)),
        panel_stride = operands.panel_stride,
        steps = operands.steps,
    }
end

---Multiplies a tile by the instructions that every CPU has.
---@param operands WordOperands
---@param height Count
---@param width Count
---@param sums string
function Nest:multiply_widened(operands, height, width, sums)
    local unit, g = self.unit, self.g
    local product =
        { engine = "widened", rows = g.rows.type, columns = g.columns.type, type = g.type }
    local tall = math.min(8, self.route.rows)
    local whole = unit:count("whole", count.mul(count.div(height, tall), tall))
    unit:loop("column", 0, width, PANEL, function(column)
        for _, run in ipairs({ { 0, whole, tall }, { whole, height, 1 } }) do
            unit:loop("row", run[1], run[2], run[3], function(row)
                local tile = { rows = run[3], panels = 1, unroll = 1, stride = self.tile_width }
                local place = sums .. " + " .. count.add(count.mul(row, self.tile_width), column)
                vectors.multiply(unit, product, tile, Nest.moved(operands, row, column), place)
            end)
        end
    end)
end

---Fills `column_sums` for a block, by multiplying it with a row of ones.
---@private
---@param block GroupedBand
function Nest:sum_columns(block)
    local unit = self.unit
    local product = vectors.with_ones(unit.target, self.g.columns.type)
    self:each_tile(block, function(offset, left)
        self:each_width(left, function(column, panels)
            local place = count.add(offset, column)
            local operands = Nest.moved(block.operands, 0, place)
            local tile = { rows = 1, panels = panels, unroll = self.route.unroll, stride = 0 }
            operands.rows = "(const void *)ones"
            vectors.multiply(unit, product, tile, operands, "column_sums + " .. place)
        end)
    end)
end

---Writes a loop over the tiles of a band's columns.
---@param band GroupedBand
---@param body fun(offset: Count, width: Count)
function Nest:each_tile(band, body)
    self.unit:loop("offset", 0, band.width, self.tile_width, function(offset)
        body(offset, self:left(self.columns.own.points, self.tile_width, band.width, offset))
    end)
end

---Cuts a tile's columns into pieces whose panels are known now.
---@param left Count
---@param body fun(offset: Count, panels: integer)
function Nest:each_width(left, body)
    Axis.of_points(self.columns.own.points, self.tile_width):vectors(self.unit, left, PANEL, body)
end

---Packs a strip of rows, unless they can be read where they lie.
---@private
---@param scope Scope
---@param first Count
---@param height Count
---@return string pointer, Count stride
function Nest:place_rows(scope, first, height)
    local unit, g, rows, multiplier = self.unit, self.g, self.rows, self.multiplier
    if self.windows then
        self.windows:copy(rows, scope, first, height, "segments")
        return "segments", self.windows.pitch
    end
    local load, stride = rows:contiguous(scope)
    local spreads = g.engine == "widened" and g.type == "i32"
    ---@type Condition
    local in_place = self.route.pack_rows == "no" and form.rows_are_stored(g) and load ~= nil
    local terms = multiplier.word_step * form.group(g.columns)
    for _, spare in ipairs({
        count.mod(rows.depth.points, terms),
        count.mod(height, multiplier.row_step),
    }) do
        in_place = count.both(in_place, count.negate(count.at_least(spare, 1)))
    end
    unit:when(count.negate(in_place), function()
        pack.rows(rows, scope, first, height, "packed_rows")
        if spreads then
            pack.spread(rows, height, "packed_rows")
        end
    end)
    local own = in_place and rows:pointer(scope, assert(load), first) or ""
    return unit:constant(
        ("const %s *"):format(g.rows.type),
        "rows",
        count.pick(in_place, own, "packed_rows")
    ),
        unit:count("stride", count.pick(in_place, stride, rows.row_stride))
end

---@private
---@param band GroupedBand
function Nest:run_band(band)
    local unit, g, operands, terms = self.unit, self.g, band.operands, self.rows.depth.points
    if form.is_offset(g.columns) then
        -- Spreading moves the last terms among the zeros.
        local length = g.engine == "widened" and count.round_up(terms, 4) or terms
        unit:loop("row", 0, band.height, 1, function(row)
            local total =
                vectors.total(unit, g.rows.type, Nest.moved(operands, row, 0).rows, length)
            unit:line("row_sums[%s] = %s;", row, total)
        end)
    end
    self.multiplier.band(self, band)
end

---@private
---@param block GroupedBand
---@param first Count
---@param range Count[] of rows
function Nest:run_strip(block, first, range)
    local unit, tile = self.unit, self.route.rows
    local points = self.windows and self.windows:pixels(block.scope) or self.rows.own.points
    local length = self.strip == tile and self:left(points, tile, range[2], first)
        or unit:count("length", count.min(self.strip, count.sub(range[2], first)))
    local rows, stride = self:place_rows(block.scope, first, length)
    local operands = choices.with(block.operands, { rows = rows, row_stride = stride })
    unit:loop("row", 0, self.strip == tile and 1 or length, tile, function(row)
        local top = unit:count("top", count.add(first, row))
        self:run_band(choices.with(block, {
            row = top,
            number = count.div(count.sub(top, range[1]), tile),
            height = self:left(points, tile, length, row),
            operands = Nest.moved(operands, row, 0),
        }))
    end)
end

---@private
---@param scope Scope
---@param column Count
---@param width Count
---@param range Count[] of rows
function Nest:run_block(scope, column, width, range)
    local unit, g, columns = self.unit, self.g, self.columns
    local given = g.columns.given
    local operands =
        { rows = "", row_stride = 0, columns = "panels", panel_stride = columns.panel_stride }
    operands.steps = unit:count("steps", count.ceil_div(columns.length, form.group(g.columns)))
    if given then
        local pointer = columns:pointer(scope, given.load, column)
        operands.columns = unit:constant(("const %s *"):format(g.columns.type), "panels", pointer)
    else
        pack.panels(columns, scope, column, width, "panels")
    end
    local block = { scope = scope, column = column, width = width, operands = operands }
    if form.is_offset(g.rows) then
        self:sum_columns(block)
    end
    self.multiplier.block(self, block, function()
        local function run_rows(rows)
            unit:loop("strip", rows[1], rows[2], self.strip, function(first)
                self:run_strip(block, first, rows)
            end)
        end
        if self.windows then
            return self.windows:each_image(scope, range, run_rows)
        end
        run_rows(range)
    end)
end

---@package
---@param scope Scope
function Nest:run_task(scope)
    local unit, ranges = self.unit, self.division:ranges()
    frame.carve(unit, self:buffers(scope))
    if form.is_offset(self.g.rows) then
        unit:line("__builtin_memset(ones, 1, %s);", self.columns.length)
        unit:line("__builtin_memset(ones + %s, 0, 4);", self.columns.length)
    end
    local from, to = table.unpack(ranges.columns)
    local blocks = count.max(1, count.ceil_div(count.sub(to, from), self.block))
    local even = unit:count(
        "even",
        count.round_up(count.ceil_div(count.sub(to, from), blocks), self.tile_width)
    )
    self.multiplier.task(self, function()
        unit:loop("batch", ranges.batch[1], ranges.batch[2], 1, function(batch)
            local at = grid.enter(scope, self.g.batch, batch)
            unit:loop("column", from, to, even, function(column)
                local width = unit:count("width", count.min(even, count.sub(to, column)))
                self:run_block(at, column, width, ranges.rows)
            end)
        end)
    end)
end

---A whole source.
---@param group Group
---@param target Target
---@param g Grouped
---@param route GroupedRoute
---@param multiplier GroupedMultiplier
---@return string
function Nest.emit(group, target, g, route, multiplier)
    local unit = Unit.new(target)
    frame.task(unit, group, "product", function(scope)
        new(scope, g, route, multiplier):run_task(scope)
    end)
    frame.entry(unit, group, function(scope)
        frame.return_if_empty(scope, g.statement.indices)
        local nest = new(scope, g, route, multiplier)
        frame.run(unit, "product", nest.division.tasks, nest.division.threads)
    end)
    frame.scratch(unit, group, function(scope)
        frame.return_bytes(unit, new(scope, g, route, multiplier):buffers(scope))
    end)
    return unit:source()
end

return Nest
