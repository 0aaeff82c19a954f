-- Products of words on AMX. Tiles 0 to 3 hold up to 32 x 32 sums, 4 and 5 the rows, and 6 and 7
-- two panels, which unless they are few pass by L1 so that the rows stay there. Where the system
-- withholds the tiles, or they would flush a subnormal, vectors give the same sums.
--
-- The vector units are idle while tiles multiply. So each step also finishes a few rows of the
-- tile before, whose sums wait in the other half of `sums`, and looks over its operands.

local Nest = require("lib.grouped.nest")
local choices = require("lib.choices")
local count = require("lib.count")
local element = require("lib.element")
local epilogue = require("lib.grouped.epilogue")
local exponents = require("lib.grouped.exponents")
local form = require("lib.grouped.form")
local memory = require("lib.memory")

---@class TileRoute : GroupedRoute
---@field slack integer shares of the epilogue that are left for the time when sums are being stored
---@field lookahead integer rows of the next band that each tile brings into L2

local tiles = {}

local PANEL, SIDE, TILE_BYTES = form.PANEL, 16, 1024
local RESIDENT_BYTES = 24 << 10 -- a block of panels up to this size stays in L1 beside the rows

local INSTRUCTIONS = [[
#define AMX(text, ...) __asm__ volatile(text : : __VA_ARGS__ : "memory")
#define TILE_CONFIGURE(shapes) AMX("ldtilecfg (%0)", "r"(shapes))
#define TILE_RELEASE() AMX("tilerelease")
#define TILE_ZERO(t) AMX("tilezero %%tmm" #t)
#define TILE_LOAD(t, p, stride) AMX("tileloadd (%0,%1,1), %%tmm" #t, "r"(p), "r"((i64)(stride)))
#define TILE_STREAM(t, p, stride) AMX("tileloaddt1 (%0,%1,1), %%tmm" #t, "r"(p), "r"((i64)(stride)))
#define TILE_STORE(t, p, step) AMX("tilestored %%tmm" #t ", (%0,%1,1)", "r"(p), "r"((i64)(step)))
#define TILE_DOT(kind, sums, a, b) AMX("tdp" #kind " %%tmm" #b ", %%tmm" #a ", %%tmm" #sums)]]

---The rows of one tile register: fewer rows take less time.
---@param g Grouped
---@return integer
local function height_of(g)
    return math.tointeger(math.min(SIDE, choices.fixed(g.rows.indices) or SIDE)) or SIDE
end

---The rows and panels of a band's tiles.
---@param g Grouped
---@return { rows: integer, panels: integer }
function tiles.shape(g)
    local is_tall = choices.most(g.rows.indices) > SIDE
    return { rows = is_tall and 2 * SIDE or height_of(g), panels = 2 }
end

---@param nest GroupedNest
---@param body fun()
local function run_task(nest, body)
    local unit = nest.unit
    unit:need("tile_instructions", function()
        local rows = (", " .. height_of(nest.g)):rep(6)
        local shapes = "static const u8 tile_shapes[64] = {1, [16] = %s[48] = %s, 16, 16};"
        return INSTRUCTIONS .. "\n" .. shapes:format(("64, 0, "):rep(8), rows:sub(3))
    end)
    unit:line("const int has_tiles = call->claim_tiles();")
    unit:line("if (has_tiles) TILE_CONFIGURE(tile_shapes);")
    if nest.g.columns.given then
        unit:line("__builtin_memset(last_step, 0, %d);", 2 * TILE_BYTES)
    end
    body()
    unit:line("if (has_tiles) TILE_RELEASE();")
end

---@param g Grouped
---@return string
local function kind_of(g)
    local letters = { u8 = "u", i8 = "s" }
    return g.type == "f32" and "bf16ps"
        or ("b%s%sd"):format(letters[g.rows.type], letters[g.columns.type])
end

---Runs `body` for each tile of sums that has any in range. `i` and `j` are 0 or 1.
---@param unit Unit
---@param height Count
---@param width Count
---@param body fun(i: integer, j: integer)
local function each_tile(unit, height, width, body)
    for i = 0, 1 do
        for j = 0, 1 do
            local exists =
                { i == 0 or count.below(SIDE, height), j == 0 or count.below(PANEL, width) }
            unit:when(count.all(exists), function()
                body(i, j)
            end)
        end
    end
end

---A `packed` panel may end within a tile's 16 steps, so those last steps are copied among zeros.
---@param nest GroupedNest
---@param operands WordOperands
---@param width Count
---@return fun(step: Count, panel: integer): Count # the address of a tile of columns
local function panel_reader(nest, operands, width)
    local unit, line = nest.unit, nest.columns.line
    local spare = nest.g.columns.given and count.mod(operands.steps, SIDE) or 0
    local whole = count.div(operands.steps, SIDE)
    local function place(step, panel)
        local offset =
            count.add(count.mul(panel, operands.panel_stride), count.mul(step, SIDE * line))
        return count.add(operands.columns, offset)
    end
    unit:when(count.at_least(spare, 1), function()
        unit:loop("panel", 0, count.ceil_div(width, PANEL), 1, function(panel)
            local to = count.add("last_step", count.mul(panel, SIDE * line))
            unit:line(
                "__builtin_memcpy(%s, %s, %s);",
                to,
                place(whole, panel),
                count.mul(spare, 64)
            )
        end)
    end)
    return function(step, panel)
        local copy = count.add("last_step", panel * SIDE * line)
        return count.pick(spare == 0 or count.below(step, whole), place(step, panel), copy)
    end
end

---Asks for a step's share of the next band's rows.
---@param nest GroupedNest
---@param band GroupedBand
---@param offset Count
local function ask_for_rows(nest, band, offset)
    local unit, route = nest.unit, nest.route --[[@as TileRoute]]
    local ahead, line = route.lookahead, nest.rows.line
    local load, stride = nest.rows:contiguous(band.scope)
    local first = count.mul(count.div(offset, nest.tile_width), ahead)
    unit:when(count.both(load ~= nil and ahead > 0, count.below(first, nest.route.rows)), function()
        local row = count.add(count.add(band.row, nest.route.rows), first)
        local pointer = nest.rows:pointer(band.scope, assert(load), row)
        for i = 0, ahead - 1 do
            for term = 0, line - 1, 64 // element.bytes(assert(load).type) do
                local place = count.add(count.mul(i, stride), term)
                memory.prefetch(unit, ("%s + step * %d + %s"):format(pointer, line, place), 2)
            end
        end
    end)
end

---@class TileAt one tile of a band
---@field offset Count
---@field width Count
---@field panel_at fun(step: Count, panel: integer): Count

---@param nest GroupedNest
---@param band GroupedBand
---@param tile TileAt
local function multiply_step(nest, band, tile)
    local unit, operands = nest.unit, band.operands
    local row_bytes = count.mul(operands.row_stride, element.bytes(nest.g.rows.type))
    local fits = count.at_least(RESIDENT_BYTES // 4, count.mul(nest.block, nest.columns.words))
        == true
    local offset = nest.windows and nest.windows:step_offset(band.scope, "step")
        or count.mul("step", nest.rows.line)
    local function rows_at(first)
        return ("%s + %s"):format(Nest.moved(operands, first, 0).rows, offset)
    end
    each_tile(unit, band.height, tile.width, function(i, j)
        if j == 0 then
            unit:line("TILE_LOAD(%d, %s, %s);", 4 + i, rows_at(i * SIDE), row_bytes)
        end
        if i == 0 then
            unit:line(
                "TILE_%s(%d, %s, 64);",
                fits and "LOAD" or "STREAM",
                6 + j,
                tile.panel_at("step", j)
            )
        end
        unit:line("TILE_DOT(%s, %d, %d, %d);", kind_of(nest.g), 2 * i + j, 4 + i, 6 + j)
    end)
    local flushes = nest.g.type == "f32"
    unit:when(count.both(flushes, count.below(tile.offset, 1)), function()
        exponents.take_lines(unit, "of_rows", rows_at(0), band.height, operands.row_stride)
    end)
    for j = 0, flushes and 1 or -1 do
        unit:when(
            count.both(count.below(band.number, 1), count.below(j * PANEL, tile.width)),
            function()
                exponents.take_lines(
                    unit,
                    "of_columns",
                    tile.panel_at("step", j),
                    SIDE,
                    nest.columns.line
                )
            end
        )
    end
    ask_for_rows(nest, band, tile.offset)
end

---Puts a tile's sums in `filling`, once all its steps are taken.
---@param nest GroupedNest
---@param band GroupedBand
---@param tile TileAt
local function deliver(nest, band, tile)
    local unit, stride, is_sound = nest.unit, nest.tile_width, "has_tiles"
    if nest.g.type == "f32" then
        local columns = ("column_least[%s]"):format(count.div(tile.offset, stride))
        unit:line("if (%s == 0) row_least = %s;", tile.offset, exponents.least("of_rows"))
        unit:line("if (%s == 0) %s = %s;", band.number, columns, exponents.least("of_columns"))
        is_sound = "has_tiles && " .. exponents.stay_normal("row_least", columns)
    end
    unit:block(("if (__builtin_expect(%s, 1))"):format(is_sound), function()
        each_tile(unit, band.height, tile.width, function(i, j)
            local place = i * SIDE * stride + j * PANEL
            unit:line("TILE_STORE(%d, filling + %d, %d);", 2 * i + j, place, 4 * stride)
        end)
    end)
    unit:block("else", function()
        local operands = Nest.moved(band.operands, 0, tile.offset)
        if nest.windows then
            operands = nest.windows:join(band.scope, operands, band.height, "joined")
        end
        nest:multiply_widened(operands, band.height, tile.width, "filling")
    end)
end

---Finishes some rows of the tile that waits.
---@param nest GroupedNest
---@param block GroupedBand
---@param from Count
---@param to Count
local function finish_waiting(nest, block, from, to)
    local tile = {
        scope = block.scope,
        row = "waiting.row",
        column = block.column,
        offset = "waiting.offset",
        width = nest:left(nest.columns.own.points, nest.tile_width, block.width, "waiting.offset"),
        sums = "waiting.sums",
        row_sums = ("(row_sums + %d)"):format(nest.route.rows),
    }
    nest.unit:loop("row", from, nest.unit:count("stop", to), 1, function(row)
        epilogue.row(nest, tile, row)
    end)
end

---Multiplies a tile while the one before is finished, and leaves it waiting in turn.
---@param nest GroupedNest
---@param band GroupedBand
---@param offset Count
---@param width Count
local function run_tile(nest, band, offset, width)
    local unit, type, route = nest.unit, nest.g.type, nest.route --[[@as TileRoute]]
    local panel_at = panel_reader(nest, Nest.moved(band.operands, 0, offset), width)
    local tile = { offset = offset, width = width, panel_at = panel_at }
    local steps = unit:count("steps", count.ceil_div(band.operands.steps, SIDE))
    local turns = unit:count("turns", count.add(steps, route.slack))
    local pace = unit:count("pace", count.ceil_div(route.rows, turns))
    if type == "f32" then
        exponents.declare(unit, "of_rows")
        exponents.declare(unit, "of_columns")
    end
    unit:block("if (has_tiles)", function()
        each_tile(unit, band.height, width, function(i, j)
            unit:line("TILE_ZERO(%d);", 2 * i + j)
        end)
    end)
    unit:line("#pragma nounroll")
    unit:block(("for (i64 step = 0; step < %s; step++)"):format(turns), function()
        unit:block(("if (step < %s && has_tiles)"):format(steps), function()
            multiply_step(nest, band, tile)
        end)
        unit:block(("else if (step == %s)"):format(steps), function()
            deliver(nest, band, tile)
        end)
        local to = count.min(count.mul("step + 1", pace), "waiting.height")
        finish_waiting(nest, band, count.mul("step", pace), to)
    end)
    unit:line("%s *const spent = waiting.sums;", type)
    unit:line("waiting = (struct waiting){%s, %s, %s, filling};", band.row, band.height, offset)
    unit:line("filling = spent;")
    if form.is_offset(nest.g.columns) then
        unit:line("__builtin_memcpy(row_sums + %d, row_sums, %d);", route.rows, 4 * route.rows)
    end
end

---@param nest GroupedNest
---@param block GroupedBand
---@param body fun()
local function run_block(nest, block, body)
    local unit, type = nest.unit, nest.g.type
    unit:line(
        "struct waiting { i64 row, height, offset; %s *sums; } waiting = {.sums = sums};",
        type
    )
    unit:line("%s *filling = sums + %d;", type, nest.route.rows * nest.tile_width + PANEL)
    if type == "f32" then
        unit:line("i32 row_least = 0;")
    end
    body()
    finish_waiting(nest, block, 0, "waiting.height")
end

---@param g Grouped
---@return GroupedMultiplier
function tiles.multiplier(g)
    local shape = { 2 * TILE_BYTES // element.bytes(g.columns.type) }
    local last_step = { name = "last_step", type = g.columns.type, shape = shape }
    return {
        row_step = height_of(g),
        word_step = SIDE,
        buffers = { g.columns.given and last_step },
        task = run_task,
        block = run_block,
        band = function(nest, band)
            nest:each_tile(band, function(offset, width)
                run_tile(nest, band, offset, width)
            end)
        end,
    }
end

return tiles
