-- Sums of products as outer products in register tiles: matmul in any layout, batches, and several
-- indices on each side, with element-wise work fused into the loads and the stores. The same
-- tiles take any other body of two operands under a sum, min or max: distances, min-plus products.
-- Results or terms may fill just a triangle.

local choices = require("lib.choices")
local expr = require("lib.expr")
local form = require("lib.contraction.form")
local guess = require("lib.contraction.guess")
local model = require("lib.contraction.model")
local program = require("lib.contraction.program")
local thin = require("lib.contraction.thin")

local LEEWAY = { pairwise = true, triangles = true }

---Whether tiles of two operands have nothing to gain over plain vectors along a kept index.
---@param forms Form[]
---@param target Target
---@return boolean
local function suits_map(forms, target)
    local f = forms[1]
    for _, index in ipairs(f.batch) do
        local fills = (index.extent or math.huge) >= expr.lanes(target, f.type)
        local contiguous = expr.step(f.statement.target, index) == 1
        if fills and contiguous and form.contiguous(f.columns, index) then
            return true
        end
    end
    local depth = choices.most(f.depth)
    -- Such as a colour matrix on each pixel: all of the small operand stays in registers.
    local small = math.min(choices.most(f.rows.indices), choices.most(f.columns.indices))
    return #f.rows.indices == 0 and depth <= 32 or #f.batch == 0 and depth <= 4 and small <= 4
end

---@type Template
return {
    priority = 50,
    code_limit = 32 << 10, -- a core's instruction cache

    accepts = function(group, target)
        local forms, reason = form.of_group(group, LEEWAY)
        if #forms > 0 and suits_map(forms, target) then
            return false, "its contiguous index is a batch, or it is a short sum with no reuse"
        elseif #forms > 0 and form.is_lone_filter(forms[1], target) then
            return false, "it is one filter that slides"
        end
        return #forms > 0, reason
    end,

    space = function(group, target, machine)
        local forms = form.of_group(group, LEEWAY)
        local parameters = {
            { name = "rows", values = choices.range(1, math.min(16, target.vector_registers - 2)) },
            { name = "width", values = choices.range(1, guess.WIDEST) },
            { name = "pack_rows", values = { "no", "lines", "interleaved" } },
            { name = "pack_columns", values = { "no", "fused", "interleaved" } },
            {
                name = "unroll",
                values = choices.up_to({ 1, 2, 4, 8, 16 }, choices.fixed(forms[1].depth)),
            },
            { name = "prefetch_depth", values = { 0, 4, 8, 16, 32 } },
            { name = "prefetch_tiles", values = { 0, 1, 2, 4 } },
            { name = "prefetch_packed", values = { 0, 8 } },
            { name = "lookahead", values = { "no", "columns", "both", "rows" } },
            { name = "thin_routes", values = guess.is_safety_net(target) and { 0, 1 } or { 1 } },
            { name = "prefetch_output", values = { 0, 1 } },
            table.unpack(model.shared_parameters(forms, machine)),
        }
        local sizes = {}
        for i, f in ipairs(forms) do
            sizes[i] = model.sizes(f, target)
        end
        local function valid(point)
            local f, s = forms[point.lanes_along], sizes[point.lanes_along]
            local busy = math.min(6, s.rows * math.min(s.vectors, 4))
            -- A cursor in every step costs little alone, but much on a core that is shared.
            local lean = point.lookahead == "no" or point.unroll >= 4
            return lean
                and point.rows <= s.rows
                and point.width <= s.vectors
                and point.rows * point.width >= busy
                and model.fits_registers(target, point.rows, point.width, f)
                and (point.pack_columns == "interleaved" or form.loads_vectors(f.columns))
                and not (f.triangle and (point.pack_columns == "fused" or point.split == "depth"))
                and model.allows(f, s, point)
        end
        return {
            parameters = parameters,
            guesses = model.restrict(parameters, guess.points(forms, target, machine)),
            valid = valid,
        }
    end,

    emit = function(group, target, point)
        local forms, route = form.of_group(group, LEEWAY), choices.with(model.DEFAULTS, point)
        local ways = route.thin_routes == 1 and thin.ways(forms, target, route.grain) or {}
        ways[#ways + 1] = { name = "tiles", form = forms[point.lanes_along], route = route }
        return program.emit(group, target, ways)
    end,
}
