-- Thin f32 products whose large operand is unpacked and scaled by the formula: bytes or 4-bit
-- weights, with a scale or a zero point for each block. It streams that operand once.

local choices = require("lib.choices")
local expr = require("lib.expr")
local form = require("lib.contraction.form")
local model = require("lib.contraction.model")
local program = require("lib.contraction.program")
local runs = require("lib.quantised.runs")
local tile = require("lib.quantised.tile")

-- More rows than this pay for unpacking the operand into panels.
local MOST_ROWS = 64

---@param group Group
---@param target Target
---@return Form? form, Runs? runs
local function quantised_form(group, target)
    for _, f in ipairs((form.of_group(group))) do
        local thin = (choices.fixed(f.rows.indices) or 1) <= MOST_ROWS
        local found = f.type == "f32" and thin and runs.of(f, expr.lanes(target, "f32"))
        if found then
            return f, found
        end
    end
    return nil, nil
end

---@type Template
return {
    priority = 58,

    accepts = function(group, target)
        return quantised_form(group, target) ~= nil,
            "it is no thin f32 product whose operand divides the reduced index into runs"
    end,

    space = function(group, target, machine)
        local f = assert(quantised_form(group, target))
        local s = model.sizes(f, target)
        local parameters = {
            { name = "rows", values = choices.range(1, math.min(6, s.rows)) },
            { name = "width", values = choices.range(1, math.min(4, s.columns)) },
            { name = "prefetch_tiles", values = { 0, 1, 2, 4 } },
        }
        for _, parameter in ipairs(model.shared_parameters({ f }, machine)) do
            if
                parameter.name == "split"
                or parameter.name == "tasks"
                or parameter.name == "grain"
            then
                parameters[#parameters + 1] = parameter
            end
        end
        local base = { rows = math.min(4, s.rows), prefetch_tiles = 1, split = "columns" }
        local guesses = {}
        for i, width in ipairs(s.rows > 2 and { 1, 2 } or { 2, 4, 1 }) do
            guesses[i] = { cost = i, point = choices.with(base, { width = width }) }
        end
        return {
            parameters = parameters,
            guesses = model.restrict(parameters, model.ranked(guesses, machine, #guesses)),
            valid = function(point)
                return point.split ~= "depth"
                    and point.rows * (point.width + 1) + 4 <= target.vector_registers
            end,
        }
    end,

    emit = function(group, target, point)
        local f, found = quantised_form(group, target)
        assert(f and found)
        local route = choices.with(choices.with(model.DEFAULTS, point), {
            kind = "dot",
            run = found.length,
            depth = model.WHOLE,
            outer = "rows",
            row_block = 2 * point.rows,
            pack_rows = "lines",
            tile = function(t)
                return tile.sums(t, found)
            end,
        })
        return program.emit(group, target, { { name = "runs", form = f, route = route } })
    end,
}
