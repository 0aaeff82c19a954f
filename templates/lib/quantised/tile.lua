-- A tile of dot products with a quantised operand. A scale multiplies the sum of its run, not each
-- term.

local Operand = require("lib.quantised.operand")
local access = require("lib.access")
local count = require("lib.count")
local digits = require("lib.quantised.digits")
local dots = require("lib.contraction.dots")
local element = require("lib.element")
local fields = require("lib.quantised.fields")
local form = require("lib.contraction.form")
local memory = require("lib.memory")
local operations = require("lib.operations")
local shuffle = require("lib.shuffle")

---@class RunTile
---@field column fun(j: Count): Scope at the first row and term of a column, counting from 0
---@field live Count the columns that are no repeats
---@field height integer
---@field split DigitSplit?

local tile = {}

---Asks for the lines that a column will read some way after these terms.
---@param p RunProduct
---@param at Scope
---@param terms integer
local function prefetch(p, at, terms)
    local ahead = p.route.prefetch * p.runs.length // 4
    for _, leaf in ipairs(ahead > 0 and p.runs.loads or {}) do
        local line = 64 * leaf.divisor // element.bytes(leaf.node.type)
        local streams = leaf.node.array.strides[leaf.dimension].value == 1
        for term = 0, streams and terms - 1 or -1, line do
            memory.prefetch(p.unit, access.pointer(at:shift(p.k, ahead + term), leaf.node))
        end
    end
end

---Sums each lane's run, for each column and row. The columns take turns, since each sum is a chain.
---@param p RunProduct
---@param operands RunOperand[] by column
---@param height integer
---@param k Count
---@return string[][]
local function sum_runs(p, operands, height, k)
    local unit, parts = p.unit, {}
    for phase = 0, p.runs.length - 1 do
        for j, operand in ipairs(operands) do
            local weight = operand:fine(phase)
            parts[j] = parts[j] or {}
            for i = 1, height do
                local term = ("%s * %s"):format(weight, p.panel:load(i - 1, k, phase))
                local sum = phase > 0 and term .. " + " .. parts[j][i] or term
                parts[j][i] = unit:constant(unit:type("f32", p.lanes), "part", sum)
            end
        end
    end
    return parts
end

---Adds one step of depth to the sums, in floats.
---@param p RunProduct
---@param columns Scope[]
---@param sums string[][]
---@param k Count
---@param live Count? lanes
local function take_step(p, columns, sums, k, live)
    local unit, lanes, operands = p.unit, p.lanes, {}
    for j, column in ipairs(columns) do
        operands[j] = Operand.new(p.runs, column:shift(p.k, k), p.k, lanes, live)
        prefetch(p, column:shift(p.k, k), live and 0 or p.step)
    end
    for j, parts in ipairs(sum_runs(p, operands, #sums, k)) do
        local scale = operands[j]:coarse()
        for i, part in ipairs(parts) do
            local term = scale and part .. " * " .. scale or part
            if live then
                local alive = ("%s < (i32)%s"):format(shuffle.iota(unit, "i32", lanes), live)
                local zero = operations.constant(unit, "f32", lanes, 0)
                term = operations.select(unit, "f32", lanes, alive, "(" .. term .. ")", zero)
            end
            unit:line("%s += %s;", sums[i][j], term)
        end
    end
end

---Adds one term, just as the formula has it.
---@param p RunProduct
---@param at Scope
---@param total string
local function add_term(p, at, total)
    local f = p.form
    p.unit:line("%s += %s * %s;", total, form.value(f, f.rows, at), form.value(f, f.columns, at))
end

---Adds the terms that were split into digits, and the strays among them, to the only row's sums.
---@param p RunProduct
---@param columns Scope[]
---@param sums string[]
---@param split DigitSplit
local function take_digits(p, columns, sums, split)
    local unit, step, strays = p.unit, digits.step(p), {}
    unit:loop("k", 0, split.terms, step, function(k)
        for j, column in ipairs(columns) do
            prefetch(p, column:shift(p.k, k), step)
            unit:line("%s += %s;", sums[j], fields.product(p, column:shift(p.k, k), k))
            memory.settle(unit, { sums[j] })
        end
    end)
    for j = 1, #columns do
        strays[j] = unit:variable("f32", "rest", 0)
    end
    digits.each_stray(unit, split, function(k)
        for j, column in ipairs(columns) do
            add_term(p, column:shift(p.k, k), strays[j])
        end
    end)
    local excess = operations.constant(unit, "f32", nil, Operand.excess(p.runs, columns[1], p.k))
    for j, sum in ipairs(sums) do
        unit:line("%s[0] += %s, %s *= %s;", sum, strays[j], sum, excess)
    end
end

---Adds to a total what the vectors left. Taking a scale out of its run can overflow, or turn a NaN
---into an infinity, so a total that is not finite is summed again, term by term.
---@param p RunProduct
---@param at Scope at the first term
---@param total string
---@param covered Count terms
local function complete(p, at, total, covered)
    local from = p.unit:variable("i64", "from", covered)
    p.unit:line("if (%s * 0 != 0) %s = 0, %s = 0;", total, total, from)
    p.unit:loop("k", from, p.terms, 1, function(k)
        add_term(p, at:shift(p.k, k), total)
    end)
end

---@param p RunProduct
---@param t RunTile
---@param sums string[][]
---@param covered Count terms
local function finish(p, t, sums, covered)
    local unit, f, totals = p.unit, p.form, p.unit:fresh("totals")
    local rows = {}
    for i, row in ipairs(sums) do
        rows[i] = dots.sum_lanes(unit, "f32", p.lanes, row)
    end
    unit:line("const %s %s[] = {%s};", unit:type("f32", #sums[1]), totals, table.concat(rows, ", "))
    unit:line("#pragma nounroll")
    unit:block(
        ("for (i64 place = 0; place < %s; place++)"):format(count.mul(t.live, t.height)),
        function()
            local j, i = count.div("place", t.height), count.mod("place", t.height)
            local at, total = t.column(j):shift(p.axes.rows.index, i), unit:fresh("total")
            local shrink =
                operations.constant(unit, "f32", nil, 1 / Operand.excess(p.runs, at, p.k))
            unit:line("f32 %s = %s[%s][%s] * %s;", total, totals, i, j, shrink)
            complete(p, at, total, covered)
            at:define(f.sum, "(" .. operations.cast(unit, "f32", f.sum.type, nil, total) .. ")")
            at:store(f.statement)
        end
    )
end

---Computes a tile, and writes its results.
---@param p RunProduct
---@param t RunTile
function tile.run(p, t)
    local unit, columns, sums = p.unit, {}, {}
    for j = 1, p.route.width do
        columns[j] = t.column(j - 1)
        for i = 1, t.height do
            sums[i] = sums[i] or {}
            sums[i][j] = unit:variable(unit:type("f32", p.lanes), "sum", 0)
        end
    end
    if t.split then
        take_digits(p, columns, sums[1], t.split)
    end
    unit:loop("k", t.split and t.split.terms or 0, p.whole, p.step, function(k)
        take_step(p, columns, sums, k)
    end)
    local live = p.runs.in_order and 0 or unit:count("live", count.div(p.spare, p.runs.length))
    unit:when(count.at_least(live, 1), function()
        take_step(p, columns, sums, p.whole, live)
    end)
    finish(p, t, sums, count.add(p.whole, count.mul(live, p.runs.length)))
end

return tile
