-- Products of words on AMX. Tiles 0 to 3 hold up to 32 x 32 sums, 4 and 5 the rows, and 6 and 7
-- two panels. Where the system withholds the tiles, or they would flush a subnormal, vectors do.

local Nest = require("lib.grouped.nest")
local choices = require("lib.choices")
local count = require("lib.count")
local element = require("lib.element")
local epilogue = require("lib.grouped.epilogue")
local form = require("lib.grouped.form")
local grid = require("lib.opencl.grid")
local memory = require("lib.memory")

---@class TileRoute : GroupedRoute
---@field overlap integer whether a tile's epilogue runs among the next one's steps
---@field lookahead integer rows of the next band that each tile brings into L2
---@field stream integer whether panels pass by L1

local tiles = {}

local PANEL, SIDE, TILE_BYTES = form.PANEL, 16, 1024

local INSTRUCTIONS = [[
#define AMX(text, ...) __asm__ volatile(text : : __VA_ARGS__ : "memory")
#define TILE_CONFIGURE(shapes) AMX("ldtilecfg (%0)", "r"(shapes))
#define TILE_RELEASE() AMX("tilerelease")
#define TILE_ZERO(t) AMX("tilezero %%tmm" #t)
#define TILE_LOAD(t, p, stride) AMX("tileloadd (%0,%1,1), %%tmm" #t, "r"(p), "r"((i64)(stride)))
#define TILE_STREAM(t, p, stride) AMX("tileloaddt1 (%0,%1,1), %%tmm" #t, "r"(p), "r"((i64)(stride)))
#define TILE_STORE(t, p, stride) AMX("tilestored %%tmm" #t ", (%0,%1,1)", "r"(p), "r"((i64)(stride)))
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
    local is_tall = (choices.fixed(g.rows.indices) or math.huge) > SIDE
    return { rows = is_tall and 2 * SIDE or height_of(g), panels = 2 }
end

---@param nest GroupedNest
---@param body fun()
local function around(nest, body)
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
                { i == 0 or grid.below(SIDE, height), j == 0 or grid.below(PANEL, width) }
            grid.when(unit, exists, function()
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
    grid.when(unit, { count.at_least(spare, 1) }, function()
        unit:loop("panel", 0, count.ceil_div(count.max(width, 0), PANEL), 1, function(panel)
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
        return count.pick(spare == 0 or grid.below(step, whole), place(step, panel), copy)
    end
end

---Asks for a step's share of the next band's rows.
---@param nest GroupedNest
---@param band GroupedBand
---@param offset Count
---@param step Count
local function look_ahead(nest, band, offset, step)
    local unit, route = nest.unit, nest.route --[[@as TileRoute]]
    local load, stride = nest.rows:contiguous(band.scope)
    if not load or route.lookahead == 0 then
        return
    end
    local first =
        unit:count("first", count.mul(count.div(offset, nest.tile_width), route.lookahead))
    grid.when(unit, { grid.below(first, route.rows) }, function()
        local row = count.add(count.add(band.row, route.rows), first)
        local pointer = nest.rows:pointer(band.scope, load, row)
        for i = 0, route.lookahead - 1 do
            for term = 0, nest.rows.line - 1, 64 // element.bytes(load.type) do
                local place = count.add(count.mul(step, nest.rows.line), term)
                memory.prefetch(
                    unit,
                    ("%s + %s"):format(pointer, count.add(place, count.mul(i, stride))),
                    2
                )
            end
        end
    end)
end

---@param nest GroupedNest
---@param band GroupedBand
---@param width Count
---@param step Count
---@param panel_at fun(step: Count, panel: integer): Count
local function multiply_step(nest, band, width, step, panel_at)
    local unit, operands, route = nest.unit, band.operands, nest.route --[[@as TileRoute]]
    local row_bytes = count.mul(operands.row_stride, element.bytes(nest.g.rows.type))
    each_tile(unit, band.height, width, function(i, j)
        if j == 0 then
            local rows =
                count.add(Nest.moved(operands, i * SIDE, 0).rows, count.mul(step, nest.rows.line))
            unit:line("TILE_LOAD(%d, %s, %s);", 4 + i, rows, row_bytes)
        end
        if i == 0 then
            unit:line(
                "TILE_%s(%d, %s, 64);",
                route.stream == 1 and "STREAM" or "LOAD",
                6 + j,
                panel_at(step, j)
            )
        end
        unit:line("TILE_DOT(%s, %d, %d, %d);", kind_of(nest.g), 2 * i + j, 4 + i, 6 + j)
    end)
end

---Multiplies the tile at `offset`, if the band has one, into `sums`. With `overlap`, it finishes
---the tile before meanwhile.
---@param nest GroupedNest
---@param band GroupedBand
---@param offset Count
---@param width Count
local function run_tile(nest, band, offset, width)
    local unit, route, tile_width =
        nest.unit,
        nest.route, --[[@as TileRoute]]
        nest.tile_width
    local operands, exists = Nest.moved(band.operands, 0, offset), grid.below(offset, band.width)
    local fast =
        unit:count("fast", count.both(count.both("has_tiles", exists), nest:is_exact(band, offset)))
    local all = count.ceil_div(operands.steps, SIDE)
    local steps = unit:count("steps", count.pick(fast, all, 0))
    local panel_at = panel_reader(nest, operands, count.pick(fast, width, 0))
    unit:block(("if (%s)"):format(fast), function()
        each_tile(unit, band.height, width, function(i, j)
            unit:line("TILE_ZERO(%d);", 2 * i + j)
        end)
    end)
    local waiting = route.overlap == 1 and count.pick(count.at_least(offset, 1), band.height, 0)
        or 0
    local pace = unit:count("pace", count.ceil_div(route.rows, count.max(all, 1)))
    unit:line("#pragma nounroll")
    local head = "for (i64 step = 0; step < %s || step * %s < %s; step++)"
    unit:block(head:format(steps, pace, waiting), function()
        unit:block(("if (step < %s)"):format(steps), function()
            multiply_step(nest, band, width, "step", panel_at)
            look_ahead(nest, band, offset, "step")
        end)
        if route.overlap == 1 then
            local before = unit:count("before", count.sub(offset, tile_width))
            local left = nest:left(nest.columns.own.points, tile_width, band.width, before)
            local stop = unit:count("stop", count.min(count.mul("step + 1", pace), waiting))
            unit:loop("row", count.mul("step", pace), stop, 1, function(row)
                epilogue.row(nest, band, row, before, left)
            end)
        end
    end)
    local function store()
        each_tile(unit, band.height, width, function(i, j)
            local place = i * SIDE * tile_width + j * PANEL
            unit:line("TILE_STORE(%d, sums + %d, %d);", 2 * i + j, place, 4 * tile_width)
        end)
    end
    local function without_tiles()
        nest:multiply_widened(operands, band.height, width)
    end
    unit:choose({ fast, store }, { exists, without_tiles })
end

---@param nest GroupedNest
---@param band GroupedBand
local function run_band(nest, band)
    local unit, route, tile_width =
        nest.unit,
        nest.route, --[[@as TileRoute]]
        nest.tile_width
    unit:loop(
        "offset",
        0,
        count.add(band.width, route.overlap * tile_width),
        tile_width,
        function(offset)
            local width = nest:left(nest.columns.own.points, tile_width, band.width, offset)
            run_tile(nest, band, offset, width)
            if route.overlap == 0 then
                unit:loop("row", 0, band.height, 1, function(row)
                    epilogue.row(nest, band, row, offset, width)
                end)
            end
        end
    )
end

---@param g Grouped
---@return GroupedMultiplier
function tiles.multiplier(g)
    local shape = { 2 * TILE_BYTES // element.bytes(g.columns.type) }
    return {
        row_step = height_of(g),
        word_step = SIDE,
        buffers = g.columns.given and {
            { name = "last_step", type = g.columns.type, shape = shape },
        } or {},
        around = around,
        band = run_band,
    }
end

return tiles
