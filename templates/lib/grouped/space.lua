-- What the templates for products of narrow groups share of their spaces.

local Windows = require("lib.grouped.windows")
local choices = require("lib.choices")
local expr = require("lib.expr")
local form = require("lib.grouped.form")

local space = {}

local BLOCKS = { 16, 32, 64, 128, 192, 256, 384, 512, 768, 1024, 1536, 2048, 4096 }
-- A thread with so many grains of work can afford to repack, so that others may relieve it.
local LONG_TASK = 256
local FEWEST_TERMS, FEWEST_COLUMNS = 8, 4
local FEWEST_ROWS = { i32 = 3, f32 = 6 } -- the templates for thin products are slower in i32

---@param indices Index[]
---@return number
local function fixed(indices)
    return choices.fixed(indices) or math.huge
end

---@param g Grouped
---@return number # the likely time, up to a factor
local function burden(g)
    local columns, lanes_along =
        choices.fixed(g.columns.indices) or form.PANEL, g.columns.indices[#g.columns.indices]
    local padding = math.ceil(columns / form.PANEL) * form.PANEL / math.max(columns, 1)
    local scatters = expr.step(g.statement.target, lanes_along) ~= 1
    return padding * (scatters and 1.5 or 1) * (g.columns.given and 0.01 or 1)
end

---The ways of `form.of_group` that can pay.
---@param group Group
---@param target Target
---@param tiles boolean
---@return Grouped[] ways, string? reason if there are none
function space.ways(group, target, tiles)
    local all, reason = form.of_group(group, target, tiles)
    local ways = {}
    for _, g in ipairs(all) do
        local pays = fixed(g.depth) >= FEWEST_TERMS
            and fixed(g.columns.indices) >= FEWEST_COLUMNS
            and (fixed(g.rows.indices) >= FEWEST_ROWS[g.type] or g.columns.given and not tiles)
        ways[#ways + 1] = pays and g or nil
    end
    return ways, reason or #ways == 0 and "it is too thin or short to repay packing" or nil
end

---The parameters of `GroupedRoute` beyond the tile's.
---@param ways Grouped[]
---@param machine Machine
---@param grain integer the multiply-adds of a few microseconds
---@param own Parameter[] the template's, to which they are added
---@return Parameter[]
function space.parameters(ways, machine, grain, own)
    local work, stored, overlap = 0.0, false, false
    for _, g in ipairs(ways) do
        work = math.max(work, fixed(g.columns.indices) * fixed(g.depth))
        stored = stored or form.rows_are_stored(g)
        overlap = overlap or Windows.of(g) ~= nil
    end
    local packings = stored and { "no", "yes" } or { "yes" }
    packings[#packings + 1] = overlap and "shared" or nil
    local threaded = machine.threads > 1
    for _, parameter in ipairs({
        { name = "lanes_along", values = choices.range(1, #ways) },
        { name = "block", values = choices.up_to(BLOCKS, work / 256) },
        { name = "pack_rows", values = packings },
        { name = "split", values = threaded and { "rows", "both", "columns" } or { "both" } },
        { name = "threads", values = machine.threads > 2 and { "all", "half" } or { "all" } },
        { name = "tasks", values = threaded and { 1, 2, 4 } or { 1 } },
        { name = "grain", values = choices.grains(machine, grain) },
    }) do
        own[#own + 1] = parameter
    end
    return own
end

---Good points, the best first.
---@param ways Grouped[]
---@param machine Machine
---@param grain integer
---@param tiles fun(g: Grouped): Point[] good values of the template's own parameters
---@return Point[]
function space.guesses(ways, machine, grain, tiles)
    local order, guesses = choices.range(1, #ways), {}
    table.sort(order, function(a, b)
        return burden(ways[a]) < burden(ways[b])
    end)
    local function base(place)
        local g = ways[place]
        local rows, windows = choices.typical(g.rows.indices), Windows.of(g)
        local work = rows * choices.typical(g.columns.indices) * choices.typical(g.depth)
        local long = (g.columns.given and LONG_TASK // 4 or LONG_TASK) * grain * machine.threads
        local is_long = g.engine == "tiles" and work >= long
        -- The rows are read again for each block, which matters only if they are many.
        local share = rows <= 32 and 8 or (rows <= 128 or machine.threads > 1) and 4 or 2
        return choices.with(tiles(g)[1], {
            lanes_along = place,
            block = machine.l2 // 1024 // share,
            pack_rows = windows and windows:pays(machine) and "shared"
                or form.rows_are_stored(g) and "no"
                or "yes",
            split = "both",
            threads = "all",
            tasks = is_long and machine.threads > 2 and 4 or 1,
            grain = grain,
        })
    end
    local best = base(order[1])
    for _, tile in ipairs(tiles(ways[order[1]])) do
        guesses[#guesses + 1] = choices.with(best, tile)
    end
    for _, change in ipairs({
        { threads = "half", tasks = 2, block = machine.l2 // 2048 },
        { block = best.block // 4 },
        { block = best.block * 2 },
        {
            pack_rows = best.pack_rows ~= "yes" and "yes"
                or Windows.of(ways[order[1]]) and "shared"
                or "no",
        },
        { split = "columns", grain = grain // 4 },
        { split = "rows", tasks = 2 },
        order[2] and base(order[2]),
    }) do
        guesses[#guesses + 1] = choices.with(best, change)
    end
    return guesses
end

return space
