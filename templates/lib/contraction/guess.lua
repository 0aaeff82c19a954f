-- The machine model's guesses for outer-product tiles: a few ways of blocking, each with the tiles
-- that suit the shape, ranked by their estimated cycles for one multiply-add.

local choices = require("lib.choices")
local expr = require("lib.expr")
local form = require("lib.contraction.form")
local model = require("lib.contraction.model")

local guess = {}

guess.WIDEST = 8 -- vectors in a tile's row
local PAGE = 4096

---Every x86 library carries the baseline target, for CPUs that hardly exist. Its first guess is
---the smallest code, not the fastest.
---@param target Target
---@return boolean
function guess.is_safety_net(target)
    return target.architecture == "x86_64" and not target.features["sse4.2"]
end

---Whether tiles would read the rows operand badly in place: with work to repeat, or a few elements
---of each of many distant cache lines.
---@param f Form
---@param s Sizes
---@return boolean
local function rows_need_packing(f, s)
    local strided = not form.panels(f.rows)
        and not form.contiguous(f.rows, form.last(f.depth))
        and s.all_rows * s.bytes >= 512
    return strided or not form.is_plain(f.rows)
end

---Blockings that pack the columns operand; `cost` is in cycles for one of its elements.
---@param f Form
---@param s Sizes
---@param machine Machine
---@return Guess[]
local function packing(f, s, machine)
    local contiguous = form.loads_vectors(f.columns)
    local copy = (contiguous and 1.5 or 4) / s.lanes
    local distant = s.all_columns * s.depth * s.bytes > machine.l2
    local function in_l2(depth, share)
        return math.max(1, machine.l2 // share // (math.min(s.depth, depth) * s.bytes))
    end
    local base = {
        depth = 256,
        row_block = 1,
        column_block = in_l2(256, 4),
        pack_rows = rows_need_packing(f, s) and "interleaved" or "no",
        pack_columns = contiguous and not f.triangle and "fused" or "interleaved",
        lookahead = distant and "columns" or "no",
        prefetch_output = 1,
    }
    -- Deep blocks write the output least often. But they are narrow, so the rows operand passes
    -- more often, and the columns operand is read in short runs.
    local deep =
        choices.with(base, { depth = 1024, column_block = in_l2(1024, 2), lookahead = "rows" })
    local both = {
        row_block = in_l2(256, 3),
        column_block = 2048,
        pack_rows = "interleaved",
        pack_columns = "interleaved",
        lookahead = "no",
    }
    local middling = { depth = 512, column_block = in_l2(512, 2), lookahead = "no" }
    local shallow = { depth = 128, column_block = in_l2(128, 4), lookahead = "both" }
    return {
        { cost = copy, point = base },
        { cost = copy * ((s.all_rows >= 512 or not contiguous) and 0.9 or 1.1), point = deep },
        { cost = 1.1 * copy, point = choices.with(deep, middling) },
        { cost = 1.2 * copy, point = choices.with(base, shallow) },
        { cost = 1.2 * copy, point = choices.with(base, both) },
    }
end

---Blockings that read the columns operand in place.
---@param f Form
---@param s Sizes
---@param tile { rows: integer, width: integer }
---@param machine Machine
---@return Guess[]
local function in_place(f, s, tile, machine)
    local bytes, passes = s.all_columns * s.depth * s.bytes, math.ceil(s.all_rows / tile.rows)
    local narrow = s.all_columns <= tile.width * s.lanes and bytes <= machine.l2 / 2
    local resident = form.is_plain(f.columns) and (bytes <= machine.l1 or narrow)
    local reread = (passes - 1) / s.lanes + 0.01
    local pack_rows = rows_need_packing(f, s) and not narrow and "interleaved" or "no"
    local streaming = { outer = "rows", depth = 16, column_block = 1, pack_rows = pack_rows }
    return {
        { cost = resident and 0 or reread + 0.1, point = { outer = "rows", depth = model.WHOLE } },
        {
            cost = resident and 0.001 or math.huge,
            point = { outer = "rows", depth = model.WHOLE, unroll = 16 },
        },
        { cost = reread + 0.02, point = streaming },
        {
            cost = reread,
            point = choices.with(streaming, { depth = 8, prefetch_tiles = 4 }),
        },
    }
end

---Blockings for a columns operand that the caller has packed. Its panels pass once from memory,
---fetched ahead within the stream if few rows meet them, and else while the panel before is used.
---@param f Form
---@param s Sizes
---@param tile { rows: integer, width: integer }
---@param machine Machine
---@return Guess[]
local function prepacked(f, s, tile, machine)
    local passes, columns = math.ceil(s.all_rows / tile.rows), tile.width * s.lanes
    local width = assert(form.panels(f.columns)).width
    -- A tile that takes part of a panel fetches lines that it does not use.
    local waste = (columns % width == 0 and 0 or 1) + (form.is_plain(f.columns) and 0 or passes - 1)
    local base = {
        depth = passes > 2 and 1024 or model.WHOLE,
        column_block = 1,
        pack_rows = rows_need_packing(f, s) and "interleaved" or "no",
        prefetch_depth = passes > 1 and 0 or 32,
        lookahead = passes > 1 and "columns" or "no",
        prefetch_output = passes > 2 and 1 or 0,
    }
    if
        base.pack_rows ~= "no"
        or s.all_rows * math.min(s.depth, 1024) * s.bytes > machine.l2 / 2
    then
        base.outer, base.row_block = "rows", machine.l2 // 2 // (math.min(s.depth, 1024) * s.bytes)
    end
    local changes = {
        {},
        { depth = 256, outer = "rows", row_block = machine.l2 // 2 // (256 * s.bytes) },
        { lookahead = "no", prefetch_depth = 16 },
    }
    local guesses = {}
    for i, change in ipairs(changes) do
        guesses[i] = {
            cost = (waste + 0.1 * math.min(1, passes - 1) + 0.01 * i) / s.lanes,
            point = choices.with(base, change),
        }
    end
    return guesses
end

---The cycles for one multiply-add that go to packing the rows operand, once for each block of
---columns.
---@param s Sizes
---@param point Point
---@return number
local function rows_cost(s, point)
    local columns = point.outer == "rows" and s.all_columns
        or math.min(s.all_columns, point.column_block)
    return point.pack_rows == "interleaved" and 0.5 / columns or 0
end

---@param f Form
---@param target Target
---@param machine Machine
---@return Guess[]
local function of_form(f, target, machine)
    local s, index = model.sizes(f, target), assert(form.last(f.columns.indices))
    local transposing = expr.step(f.statement.target, index) == 1 and 0 or 1 / s.depth
    local tiles = model.tiles(target, s.rows, s.vectors, guess.WIDEST, f)
    -- As the rows operand, packed panels are read a few elements of a line at a time.
    local misused = form.panels(f.rows) and 0.1 / s.lanes or 0
    local guesses = {}
    for rank, tile in ipairs({ table.unpack(tiles, 1, 4) }) do
        local blockings = packing(f, s, machine)
        if form.panels(f.columns) then
            table.move(prepacked(f, s, tile, machine), 1, 3, #blockings + 1, blockings)
        elseif form.contiguous(f.columns, index) then
            table.move(in_place(f, s, tile, machine), 1, 4, #blockings + 1, blockings)
        end
        -- The best tile is tried with each blocking, and the others with the best blocking.
        for place, blocking in ipairs(model.cheapest(blockings, #blockings)) do
            local cost = tile.cycles / (s.rows * s.columns)
                + transposing
                + misused
                + blocking.cost / s.all_rows
                + rows_cost(s, blocking.point)
            guesses[#guesses + 1] = {
                point = choices.with(blocking.point, { rows = tile.rows, width = tile.width }),
                cost = cost * (rank > 1 and place > 1 and 1.4 or 1),
            }
        end
    end
    return guesses
end

---Each block of columns is packed and passes all the rows on its own, so tasks of whole blocks
---repeat no work. Several for each thread even out cores of unequal speed.
---@param point Point
---@param f Form
---@param machine Machine
local function divide_by_blocks(point, f, machine)
    local columns, block = choices.fixed(f.columns.indices), point.column_block
    if columns and block and point.outer ~= "rows" and columns / block >= 2 * machine.threads then
        point.split, point.tasks =
            "columns", math.min(8, math.floor(columns / block / machine.threads))
    end
end

---A columns operand that streams in place is better shared out by whole lines than in runs of less
---than a page, which the hardware fetches badly and which fall in few sets of a cache.
---@param point Point
---@param f Form
---@param s Sizes
---@param machine Machine
local function divide_by_depth(point, f, s, machine)
    local streams = point.outer == "rows" and point.depth <= 16 and #f.batch == 0
    local is_fixed = choices.fixed(f.statement.indices) and choices.fixed(f.depth)
    local run, share = s.all_columns * s.bytes / machine.threads, s.depth / machine.threads
    if streams and is_fixed and machine.threads > 1 and run < PAGE and share >= 32 * s.all_rows then
        point.split = "depth"
    end
end

---@param forms Form[]
---@param target Target
---@param machine Machine
---@return Point[]
function guess.points(forms, target, machine)
    local guesses = {}
    for number, f in ipairs(forms) do
        for _, each in ipairs(of_form(f, target, machine)) do
            each.point.lanes_along = number
            divide_by_blocks(each.point, f, machine)
            divide_by_depth(each.point, f, model.sizes(f, target), machine)
            if f.triangle and machine.threads > 1 then -- Equal shares are unequal work.
                each.point.tasks = 4
            end
            guesses[#guesses + 1] = each
        end
    end
    local points = model.ranked(guesses, machine, 12)
    if guess.is_safety_net(target) then
        local small =
            { pack_columns = "interleaved", lookahead = "no", unroll = 1, thin_routes = 0 }
        small.rows = math.min(points[1].rows, 4)
        table.insert(points, 1, choices.with(points[1], small))
    end
    return points
end

return guess
