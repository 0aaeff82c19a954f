-- Sums of products as tiles of dot products, with vectors along the reduced index. It streams an
-- operand that is contiguous in that index once and unpacked, which suits thin outputs.

local choices = require("lib.choices")
local expr = require("lib.expr")
local form = require("lib.contraction.form")
local model = require("lib.contraction.model")
local program = require("lib.contraction.program")

---Outer products need no sums across lanes, and win unless the rows are too few to pay for packing,
---or leave much of a vector idle while the sums are long.
---@param f Form
---@param target Target
---@return boolean
local function has_few_rows(f, target)
    local rows, lanes = choices.most(f.rows.indices), expr.lanes(target, f.type)
    local long = choices.most(f.depth) >= 64 * lanes
    return rows < lanes or long and rows <= 64 and (rows <= 12 or -rows % lanes >= rows / 12)
end

---The forms that stream their columns operand past few enough rows.
---@param group Group
---@param target Target
---@return Form[] forms, string? reason
local function streaming_forms(group, target)
    local all, reason = form.of_group(group)
    local forms = {}
    if #all > 0 and form.is_lone_filter(all[1], target) then
        return forms, "it is one filter that slides"
    end
    for _, f in ipairs(all) do
        local depth = assert(form.last(f.depth))
        local fills = (depth.extent or math.huge) >= expr.lanes(target, f.type)
        local streams = expr.any_uses(expr.find(f.columns.factors, "load"), depth)
        if fills and streams and form.contiguous(f.columns, depth) and has_few_rows(f, target) then
            forms[#forms + 1] = f
        end
    end
    return forms, reason or "no operand is contiguous in a long reduced index and meets few rows"
end

---@param forms Form[]
---@param target Target
---@param machine Machine
---@return Point[]
local function guesses_for(forms, target, machine)
    local guesses = {}
    for number, f in ipairs(forms) do
        local s = model.sizes(f, target)
        local in_place = form.is_plain(f.rows) and form.contiguous(f.rows, form.last(f.depth))
        local tiles = model.tiles(target, s.rows, s.columns, math.min(8, s.lanes))
        for rank = 1, math.min(3, #tiles) do
            local tile = tiles[rank]
            local point = {
                lanes_along = number,
                rows = tile.rows,
                width = tile.width,
                depth = math.max(512, machine.l1 // 2 // (s.rows * s.bytes)),
                outer = "rows",
                column_block = 1,
                pack_rows = in_place and "no" or "lines",
                unroll = 2,
                split = "columns",
            }
            local cost = tile.cycles / (s.rows * s.columns) + 1 / s.all_columns
            guesses[#guesses + 1] = { point = point, cost = cost }
            guesses[#guesses + 1] =
                { point = choices.with(point, { prefetch_tiles = 1 }), cost = 1.05 * cost }
        end
    end
    return model.ranked(guesses, machine, 5)
end

---@type Template
return {
    priority = 55,
    code_limit = 32 << 10, -- a core's instruction cache

    accepts = function(group, target)
        local forms, reason = streaming_forms(group, target)
        return #forms > 0, reason
    end,

    space = function(group, target, machine)
        local forms = streaming_forms(group, target)
        local parameters = {
            { name = "rows", values = choices.range(1, 8) },
            { name = "width", values = choices.range(1, 8) },
            { name = "pack_rows", values = { "no", "lines" } },
            { name = "unroll", values = { 1, 2, 4 } },
            { name = "prefetch_depth", values = { 0, 8, 16, 32, 64 } },
            { name = "lookahead", values = { "no", "columns" } },
            { name = "prefetch_tiles", values = { 0, 1, 2 } },
            table.unpack(model.shared_parameters(forms, machine)),
        }
        local function valid(point)
            local f = forms[point.lanes_along]
            local s = model.sizes(f, target)
            return point.rows <= s.rows
                and point.width <= math.min(s.columns, s.lanes)
                and point.depth >= math.min(s.depth, 128)
                and model.fits_registers(target, point.rows, point.width)
                and model.allows(f, s, choices.with(point, { pack_columns = "no" }))
        end
        return {
            parameters = parameters,
            guesses = model.restrict(parameters, guesses_for(forms, target, machine)),
            valid = valid,
        }
    end,

    emit = function(group, target, point)
        local route = choices.with(choices.with(model.DEFAULTS, point), { kind = "dot" })
        local f = streaming_forms(group, target)[point.lanes_along]
        return program.emit(group, target, { { name = "dots", form = f, route = route } })
    end,
}
