-- What the contraction templates share of their spaces, and the machine model behind their guesses.

local choices = require("lib.choices")
local element = require("lib.element")
local expr = require("lib.expr")
local form = require("lib.contraction.form")
local terms = require("lib.contraction.terms")

local model = {}

model.WHOLE = 4096 -- the largest block
local BLOCKS = { 1, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024, 2048, model.WHOLE }
local DEPTHS = { 4, 8, 16, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024, 2048, model.WHOLE }
local GRAIN = 1 << 16
local DIVISIONS = {
    { split = "depth", tasks = 1, grain = GRAIN // 4 },
    { split = "rows", tasks = 1 },
    { split = "columns", tasks = 1, grain = GRAIN // 4 },
    { split = "both", tasks = 4 },
    { grain = 16 * GRAIN },
}
-- An extent that only the call knows must do well at any size, so it counts as a large one that the
-- usual tiles divide.
model.EVEN_EXTENT = 5040 * 16
local MOST_PACKED_BYTES = 8 << 20

---@type Route
model.DEFAULTS = {
    kind = "outer",
    rows = 1,
    width = 1,
    depth = 256,
    row_block = model.WHOLE,
    column_block = model.WHOLE,
    outer = "columns",
    pack_rows = "no",
    pack_columns = "no",
    unroll = 4,
    prefetch_depth = 0,
    prefetch_tiles = 0,
    prefetch_packed = 0,
    prefetch_output = 0,
    lookahead = "no",
    thin_routes = 1,
    split = "both",
    tasks = 1,
    grain = GRAIN,
}

---The registers that a tile needs: its sums, its shorter side, and one of the other.
---@param target Target
---@param rows integer
---@param width integer
---@param f Form? if its terms may be more than products
---@return boolean
function model.fits_registers(target, rows, width, f)
    local fused = target.features.fma or target.architecture == "aarch64"
    local shorter = math.min(rows, width)
    local spare = f and terms.spare_registers(f, target, shorter) or 0
    return rows * width + shorter + math.max(spare, fused and 0 or 1) + 1 <= target.vector_registers
end

---The cycles of one step of a tile, with two multiply-adds and two loads a cycle.
---@param rows integer
---@param width integer
---@return number
local function step_cycles(rows, width)
    local tight = rows * width <= 8 and 0.2 or 0 -- no slack beyond the multiply-add's latency
    -- With 32 registers, a wide tile fills them with fewer loads and row streams than a tall one.
    local tall = rows * width > 16 and 0.05 * math.max(0, rows - 8) or 0
    return tight
        + tall
        + math.max(rows * width, 1.1 * (rows + width)) / 2
        + 0.02 * rows
        + 0.06 * width
        + 0.1
end

---The cycles of one step of depth over all tiles, edges included.
---@param rows integer of a tile
---@param width integer of a tile
---@param all_rows integer
---@param all_width integer
---@return number
function model.cycles(rows, width, all_rows, all_width)
    local total = 0
    for _, down in ipairs({ { rows, all_rows // rows }, { all_rows % rows, 1 } }) do
        for _, along in ipairs({ { width, all_width // width }, { all_width % width, 1 } }) do
            if down[1] * along[1] > 0 then
                total = total + down[2] * along[2] * step_cycles(down[1], along[1])
            end
        end
    end
    return total
end

---The tiles that fit the registers, the fastest by the model first.
---@param target Target
---@param all_rows integer
---@param all_width integer
---@param widest integer
---@param f Form?
---@return { rows: integer, width: integer, cycles: number }[]
function model.tiles(target, all_rows, all_width, widest, f)
    local tiles = {}
    for width = 1, math.min(widest, all_width) do
        for rows = 1, math.min(all_rows, 16) do
            if model.fits_registers(target, rows, width, f) then
                local cycles = model.cycles(rows, width, all_rows, all_width) * (1 + 1e-4 * width)
                tiles[#tiles + 1] = { rows = rows, width = width, cycles = cycles }
            end
        end
    end
    table.sort(tiles, function(x, y)
        return x.cycles < y.cycles or x.cycles == y.cycles and x.rows > y.rows
    end)
    return tiles
end

---@class Sizes likely ones, of a form
---@field rows integer along the tile's rows
---@field columns integer
---@field vectors integer that those fill
---@field all_rows number with the side's other indices
---@field all_columns number
---@field depth number
---@field bytes integer of an element
---@field lanes integer

---@param f Form
---@param target Target
---@return Sizes
function model.sizes(f, target)
    local row, column = form.last(f.rows.indices), assert(form.last(f.columns.indices))

    local function all(indices)
        return choices.fixed(indices) or math.max(choices.typical(indices), 1024)
    end
    local columns, lanes = column.extent or model.EVEN_EXTENT, expr.lanes(target, f.type)
    return {
        rows = row and (row.extent or model.EVEN_EXTENT) or 1,
        columns = columns,
        vectors = (columns + lanes - 1) // lanes,
        all_rows = all(f.rows.indices),
        all_columns = all(f.columns.indices),
        depth = all(f.depth),
        bytes = element.bytes(f.type),
        lanes = lanes,
    }
end

---The parameters for blocks and threads.
---@param forms Form[]
---@param machine Machine
---@return Parameter[]
function model.shared_parameters(forms, machine)
    local f = forms[1]
    local depth, outputs = choices.fixed(f.depth), choices.fixed(f.statement.indices)
    local longest = outputs and 1 or math.huge
    for _, each in ipairs(outputs and forms or {}) do
        longest = math.max(
            longest,
            choices.typical(each.rows.indices),
            choices.typical(each.columns.indices)
        )
    end
    local threaded = machine.threads > 1
    return {
        { name = "lanes_along", values = choices.range(1, #forms) },
        { name = "depth", values = choices.up_to(DEPTHS, depth) },
        { name = "row_block", values = choices.up_to(BLOCKS, longest) },
        { name = "column_block", values = choices.up_to(BLOCKS, longest) },
        { name = "outer", values = { "columns", "rows" } },
        {
            name = "split",
            values = threaded and { "rows", "both", "columns", "depth" } or { "both" },
        },
        { name = "tasks", values = threaded and { 1, 2, 4, 8 } or { 1 } },
        {
            name = "grain",
            values = choices.grains(machine, GRAIN, depth and outputs and depth * outputs),
        },
    }
end

---Whether a point's blocks and split make sense for its form.
---@param f Form
---@param sizes Sizes
---@param point Point
---@return boolean
function model.allows(f, sizes, point)
    local depth = math.min(point.depth, sizes.depth)
    local function packed_bytes(layout, block, all)
        return layout ~= "no" and math.min(block, all) * depth * sizes.bytes or 0
    end
    local thin = choices.most(f.statement.indices) <= 1 << 18
    return (point.split ~= "depth" or thin and depth < sizes.depth)
        and packed_bytes(point.pack_rows, point.row_block, sizes.all_rows) <= MOST_PACKED_BYTES
        and packed_bytes(point.pack_columns, point.column_block, sizes.all_columns)
            <= MOST_PACKED_BYTES
end

---@class Guess
---@field point Point
---@field cost number

---The cheapest guesses in order; of equals, the earlier first.
---@param guesses Guess[]
---@param most integer
---@return Guess[]
function model.cheapest(guesses, most)
    local sorted = { table.unpack(guesses) }
    table.sort(sorted, function(x, y)
        return x.cost < y.cost
    end)
    return table.move(sorted, 1, most, 1, {})
end

---The points of the guesses, the cheapest first; with threads, the best also in other divisions.
---@param guesses Guess[]
---@param machine Machine
---@param most integer
---@return Point[]
function model.ranked(guesses, machine, most)
    local points = {}
    for i, guess in ipairs(model.cheapest(guesses, most)) do
        points[i] = choices.with(model.DEFAULTS, guess.point)
    end
    for _, change in ipairs(machine.threads > 1 and DIVISIONS or {}) do
        points[#points + 1] = choices.with(points[1], change)
    end
    return points
end

---Keeps of each guess only what the space has a parameter for.
---@param parameters Parameter[]
---@param points Point[]
---@return Point[]
function model.restrict(parameters, points)
    local restricted = {}
    for i, point in ipairs(points) do
        restricted[i] = {}
        for _, parameter in ipairs(parameters) do
            restricted[i][parameter.name] = point[parameter.name]
        end
    end
    return restricted
end

return model
