-- Thin f32 products whose large operand is unpacked and scaled by the formula: bytes or 4-bit
-- weights, with a scale or a zero point for each block. It streams that operand once.

local choices = require("lib.choices")
local fields = require("lib.quantised.fields")
local form = require("lib.contraction.form")
local runs = require("lib.quantised.runs")
local stream = require("lib.quantised.stream")

-- More rows than this pay for unpacking the operand into panels.
local MOST_ROWS = 64
-- Fewer columns or terms than these do not pay for splitting a row into digits.
local DIGITS_COLUMNS, DIGITS_TERMS = 128, 512
local GRAIN = 1 << 17

---@param group Group
---@param target Target
---@return Form? form, Runs? runs
local function quantised_form(group, target)
    for _, f in ipairs((form.of_group(group))) do
        local thin = (choices.fixed(f.rows.indices) or 1) <= MOST_ROWS
        local found = f.type == "f32" and thin and runs.of(f, target)
        if found then
            return f, found
        end
    end
    return nil, nil
end

---@param indices Index[]
---@return number
local function fixed(indices)
    return choices.fixed(indices) or math.huge
end

---@param f Form
---@param found Runs
---@param target Target
---@param machine Machine
---@return Point[]
local function guesses_for(f, found, target, machine)
    local rows = math.max(1, math.min(4, fixed({ form.last(f.rows.indices) })))
    local columns = fixed(f.columns.indices)
    local pays = rows == 1
        and found.length > 4 -- whole bytes are converted as fast
        and columns >= DIGITS_COLUMNS
        and fixed(f.depth) >= DIGITS_TERMS
    local best = {
        products = pays and fields.of(f, found, target) and "integers" or "floats",
        rows = math.tointeger(rows),
        width = rows > 1 and 2 or 4,
        prefetch = target.vector_bytes == 64 and 2048 or 1024,
        tasks = choices.typical(f.columns.indices) >= 4 * DIGITS_COLUMNS * machine.threads and 4
            or 1,
        grain = GRAIN,
    }
    local guesses = { best }
    for i, change in ipairs({
        { width = best.width // 2 },
        { products = best.products == "floats" and "integers" or "floats", rows = 1, width = 4 },
        { width = 1, prefetch = 2048 },
        { prefetch = 512, tasks = 2 },
    }) do
        guesses[i + 1] = choices.with(best, change)
    end
    return guesses
end

---@type Template
return {
    priority = 58,

    accepts = function(group, target)
        return quantised_form(group, target) ~= nil,
            "it is no thin f32 product whose operand divides the reduced index into runs"
    end,

    space = function(group, target, machine)
        local f, found = quantised_form(group, target)
        assert(f and found)
        local splits = fields.of(f, found, target) ~= nil
        local rows, work =
            fixed({ form.last(f.rows.indices) }), fixed(f.statement.indices) * fixed(f.depth)
        return {
            parameters = {
                { name = "products", values = { "floats", splits and "integers" or nil } },
                { name = "rows", values = choices.up_to(choices.range(1, 6), rows) },
                {
                    name = "width",
                    values = choices.up_to(choices.range(1, 4), fixed(f.columns.indices)),
                },
                { name = "prefetch", values = { 0, 256, 512, 1024, 2048, 4096 } },
                { name = "tasks", values = machine.threads > 1 and { 1, 2, 4, 8 } or { 1 } },
                { name = "grain", values = choices.grains(machine, GRAIN, work) },
            },
            guesses = guesses_for(f, found, target, machine),
            valid = function(point)
                return (point.products == "floats" or point.rows == 1)
                    and point.rows * (point.width + 1) + 4 <= target.vector_registers
            end,
        }
    end,

    emit = function(group, target, point)
        local f, found = quantised_form(group, target)
        assert(f and found)
        return stream.emit(group, target, {
            form = f,
            runs = choices.with(
                found,
                { in_order = found.in_order and point.products == "floats" }
            ),
            fields = point.products == "integers" and assert(fields.of(f, found, target)) or nil,
            route = point --[[@as RunRoute]],
        })
    end,
}
