-- What the templates for products of narrow groups share of their spaces.

local choices = require("lib.choices")
local element = require("lib.element")
local expr = require("lib.expr")
local form = require("lib.grouped.form")
local grid = require("lib.opencl.grid")

local space = {}

local BLOCKS = { 16, 32, 64, 128, 192, 256, 384, 512, 768, 1024, 1536, 2048, 4096 }
local FEWEST_TERMS, FEWEST_ROWS, FEWEST_COLUMNS = 8, 3, 4

---@param indices Index[]
---@return number
local function fixed(indices)
    return choices.fixed(indices) or math.huge
end

---@param g Grouped
---@return number # the likely time, up to a factor
local function burden(g)
    local columns, lanes_along =
        choices.typical(g.columns.indices), g.columns.indices[#g.columns.indices]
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
            and (fixed(g.rows.indices) >= FEWEST_ROWS or g.columns.given and not tiles)
        ways[#ways + 1] = pays and g or nil
    end
    return ways, reason or #ways == 0 and "it is too thin or short to repay packing" or nil
end

---The parameters of `GroupedRoute` beyond the tile's.
---@param ways Grouped[]
---@param machine Machine
---@param grain integer the multiply-adds of a few microseconds
---@return Parameter ...
function space.parameters(ways, machine, grain)
    local work, stored = 0.0, false
    for _, g in ipairs(ways) do
        work = math.max(work, fixed(g.columns.indices) * fixed(g.depth))
        stored = stored or form.rows_are_stored(g)
    end
    local threaded = machine.threads > 1
    return { name = "lanes_along", values = choices.range(1, #ways) }, {
        name = "block",
        values = choices.up_to(BLOCKS, work / 256),
    }, { name = "pack_rows", values = stored and { "no", "yes" } or { "yes" } }, {
        name = "split",
        values = threaded and { "rows", "both", "columns" } or { "both" },
    }, { name = "tasks", values = threaded and { 1, 2, 4 } or { 1 } }, {
        name = "grain",
        values = choices.grains(machine, grain),
    }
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
        local is_thin = choices.typical(g.rows.indices) <= 8
        local aliases = choices.typical(g.depth) * element.bytes(g.rows.type) % 1024 == 0
        local in_place = form.rows_are_stored(g) and not (g.engine == "tiles" and aliases)
        local reads = expr.find({ g.columns.value }, "load")
        local is_turned = grid.least_step(reads, g.depth[#g.depth]) == 1
        return choices.with(tiles(g)[1], {
            lanes_along = place,
            block = is_thin and is_turned and 32 or machine.l2 // 2048,
            pack_rows = in_place and "no" or "yes",
            split = "both",
            tasks = 1,
            grain = grain,
        })
    end
    local best = base(order[1])
    for _, tile in ipairs(tiles(ways[order[1]])) do
        guesses[#guesses + 1] = choices.with(best, tile)
    end
    for _, change in ipairs({
        { block = machine.l2 // 8192 },
        { block = machine.l2 // 1024 },
        { pack_rows = best.pack_rows == "no" and "yes" or "no" },
        { split = "columns", grain = grain // 4 },
        { split = "rows", tasks = 2 },
        order[2] and base(order[2]),
    }) do
        guesses[#guesses + 1] = choices.with(best, change)
    end
    return guesses
end

return space
