-- Sums of products as outer products in register tiles: matmul in any layout, batches, and several
-- indices on each side, with element-wise work fused into the loads and the stores.

local choices = require("lib.choices")
local expr = require("lib.expr")
local form = require("lib.contraction.form")
local model = require("lib.contraction.model")
local program = require("lib.contraction.program")
local thin = require("lib.contraction.thin")

local WIDEST = 8

---The ways of blocking that are worth a try, each with its cycles for one element of the columns
---operand beyond the arithmetic.
---@param f Form
---@param s Sizes
---@param tile { rows: integer }
---@param machine Machine
---@return Guess[]
local function blockings(f, s, tile, machine)
    local contiguous = form.contiguous(f.columns, form.last(f.columns.indices))
    local cheap = contiguous and form.is_plain(f.columns)
    local operand, passes = s.all_columns * s.depth * s.bytes, s.all_rows / tile.rows
    local copy = (contiguous and 1.5 or 4) / s.lanes
    local rows_strided = not form.contiguous(f.rows, form.last(f.depth))
        and s.all_rows * s.bytes >= 512
    local pack_rows = (rows_strided or not form.is_plain(f.rows)) and "interleaved" or "no"
    local depth = math.min(s.depth, 1536 // s.bytes)
    local in_l2 = machine.l2 // 2 // (depth * s.bytes)
    local packed = contiguous and "fused" or "interleaved"
    local guesses = {}
    local function add(cost, point)
        guesses[#guesses + 1] = { cost = cost, point = point }
    end
    add(copy, {
        depth = depth,
        row_block = 1,
        column_block = in_l2,
        pack_rows = pack_rows,
        pack_columns = "interleaved",
        prefetch_output = 1,
    })
    add(1.1 * copy, {
        depth = 256,
        row_block = in_l2,
        pack_rows = "interleaved",
        pack_columns = "interleaved",
        prefetch_output = 1,
    })
    add(s.all_rows <= 128 and 0.9 * copy or 1.2 * copy, {
        outer = "rows",
        depth = 128,
        row_block = 256,
        column_block = 1,
        pack_rows = pack_rows,
        pack_columns = packed,
        prefetch_depth = 8,
    })
    if contiguous then
        add(0.95 * copy, {
            depth = depth,
            row_block = 1,
            column_block = in_l2,
            pack_rows = pack_rows,
            pack_columns = "fused",
            prefetch_output = 1,
        })
        local resident = cheap and operand <= machine.l1
        add(resident and 0 or passes * copy / 2 + 0.1, { outer = "rows", depth = model.WHOLE })
        add(
            passes <= 1 and not resident and 0.01 or passes * copy / 2,
            { outer = "rows", depth = 16, column_block = 1, pack_rows = pack_rows }
        )
    end
    return guesses
end

---@param forms Form[]
---@param target Target
---@param machine Machine
---@return Point[]
local function guesses_for(forms, target, machine)
    local guesses = {}
    for number, f in ipairs(forms) do
        local s = model.sizes(f, target)
        local along = expr.step(f.statement.target, assert(form.last(f.columns.indices))) == 1
        local tiles = model.tiles(target, s.rows, (s.columns + s.lanes - 1) // s.lanes, WIDEST)
        for rank = 1, math.min(3, #tiles) do
            local tile = tiles[rank]
            -- All costs are in cycles for one multiply-add.
            local arithmetic = tile.cycles / (s.rows * s.columns) + (along and 0 or 1 / s.depth)
            for _, blocking in ipairs(blockings(f, s, tile, machine)) do
                local point = choices.with(
                    blocking.point,
                    { lanes_along = number, rows = tile.rows, width = tile.width }
                )
                local cost = (arithmetic + blocking.cost / s.all_rows) * (1 + 0.03 * (rank - 1))
                guesses[#guesses + 1] = { point = point, cost = cost }
            end
        end
    end
    return model.ranked(guesses, machine, 12)
end

---@type Template
return {
    priority = 50,

    accepts = function(group)
        local forms, reason = form.of_group(group)
        return #forms > 0, reason
    end,

    space = function(group, target, machine)
        local forms = form.of_group(group)
        local parameters = {
            { name = "rows", values = choices.range(1, math.min(16, target.vector_registers - 2)) },
            { name = "width", values = choices.range(1, WIDEST) },
            { name = "pack_rows", values = { "no", "lines", "interleaved" } },
            { name = "pack_columns", values = { "no", "fused", "interleaved" } },
            { name = "unroll", values = { 1, 2, 4, 8 } },
            { name = "prefetch_depth", values = { 0, 4, 8, 16, 32 } },
            { name = "prefetch_tiles", values = { 0, 1, 2, 4 } },
            { name = "prefetch_packed", values = { 0, 8 } },
            { name = "lookahead", values = { "no", "columns", "both", "rows" } },
            { name = "prefetch_output", values = { 0, 1 } },
            table.unpack(model.shared_parameters(forms, machine)),
        }
        local sizes = {}
        for i, f in ipairs(forms) do
            sizes[i] = model.sizes(f, target)
        end
        local function valid(point)
            local f, s = forms[point.lanes_along], sizes[point.lanes_along]
            local vectors = (s.columns + s.lanes - 1) // s.lanes
            local busy = math.min(6, s.rows * math.min(vectors, 4))
            return point.rows <= s.rows
                and point.width <= vectors
                and point.rows * point.width >= busy
                and model.fits_registers(target, point.rows, point.width)
                and (point.pack_columns == "interleaved" or form.contiguous(
                    f.columns,
                    form.last(f.columns.indices)
                ))
                and model.allows(f, s, point)
        end
        return {
            parameters = parameters,
            guesses = model.restrict(parameters, guesses_for(forms, target, machine)),
            valid = valid,
        }
    end,

    emit = function(group, target, point)
        local forms, route = form.of_group(group), choices.with(model.DEFAULTS, point)
        local ways = thin.ways(forms, target, route.grain)
        ways[#ways + 1] = { name = "tiles", form = forms[point.lanes_along], route = route }
        return program.emit(group, target, ways)
    end,
}
