-- Tiles of dot products with a quantised operand. The other operand is packed in the order of the
-- phases, and a scale multiplies the sum of its run, not each term.

local Operand = require("lib.quantised.operand")
local count = require("lib.count")
local expr = require("lib.expr")
local form = require("lib.contraction.form")
local memory = require("lib.memory")
local operations = require("lib.operations")
local shuffle = require("lib.shuffle")
local tiles = require("lib.contraction.tile")

local tile = {}

---Sums each lane's run, for each row and column. The columns take turns, since each sum is a chain.
---@param t Tile
---@param found Runs
---@param operands RunOperand[] by column
---@param k Count
---@return string[][]
local function sum_runs(t, found, operands, k)
    local unit, rows, parts = t.scope.unit, t.rows, {}
    local lanes = expr.lanes(unit.target, "f32")
    for phase = 0, found.length - 1 do
        for j, operand in ipairs(operands) do
            local weight, position = operand:fine(phase), count.add(k, phase * lanes)
            parts[j] = parts[j] or {}
            for i = 1, t.height do
                local pointer = rows.panels:at(rows.panel, position, count.add(rows.offset, i - 1))
                local term = ("%s * %s"):format(weight, memory.load(unit, "f32", lanes, pointer))
                local sum = phase > 0 and term .. " + " .. parts[j][i] or term
                parts[j][i] = unit:constant(unit:type("f32", lanes), "part", sum)
            end
        end
    end
    return parts
end

---Adds one step of depth to the sums.
---@param t Tile
---@param found Runs
---@param sums string[][]
---@param k Count from the block's start
---@param live Count? lanes
local function take_step(t, found, sums, k, live)
    local unit, index, ahead = t.scope.unit, t.nest.depth.index, t.nest.route.prefetch_tiles
    local lanes, operands = expr.lanes(unit.target, "f32"), {}
    for j = 1, t.width do
        local at = t.scope:shift(t.columns.axis.index, j - 1):shift(index, k)
        operands[j] = Operand.new(found, at, index, lanes, live)
        if t.whole and not live and ahead > 0 then
            tiles.prefetch(at:shift(t.columns.axis.index, ahead * t.width), t.columns)
        end
    end
    for j, parts in ipairs(sum_runs(t, found, operands, k)) do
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

---Adds the terms from `from` on to the totals of row `i` one by one, just as the formula has them.
---@param t Tile
---@param totals string
---@param i integer
---@param from Count
local function add_plainly(t, totals, i, from)
    local unit, f = t.scope.unit, t.nest.form
    unit:loop("column", 0, t.width, 1, function(j)
        unit:loop("k", from, t.left, 1, function(k)
            local at = t.scope:shift(t.rows.axis.index, i - 1):shift(t.columns.axis.index, j)
            at = at:shift(t.nest.depth.index, k)
            local row, column = form.value(f, f.rows, at), form.value(f, f.columns, at)
            unit:line("%s[%s] += %s * %s;", totals, j, row, column)
        end)
    end)
end

---Sums the lanes of a row, and takes in what the vectors left. Taking a scale out of its run can
---overflow, or turn a NaN into an infinity, so a total that is not finite is summed again plainly.
---@param t Tile
---@param found Runs
---@param row string[]
---@param i integer
---@param covered Count terms
---@return string
local function total_of(t, found, row, i, covered)
    local unit, from = t.scope.unit, t.scope.unit:fresh("from")
    local totals = tiles.sum_lanes(unit, "f32", expr.lanes(unit.target, "f32"), row)
    local excess = Operand.excess(found, t.scope, t.nest.depth.index)
    unit:line("%s *= %s;", totals, operations.constant(unit, "f32", nil, 1 / excess))
    unit:line("i64 %s = %s;", from, covered)
    unit:block(
        ("if (!%s)"):format(operations.every(#row, ("%s * 0 == 0"):format(totals))),
        function()
            unit:line("%s = 0, %s = 0;", totals, from)
        end
    )
    unit:block(("if (%s < %s)"):format(from, t.left), function()
        add_plainly(t, totals, i, from)
    end)
    return totals
end

---@param t Tile
---@param found Runs
---@return Sums
function tile.sums(t, found)
    local unit, sums = t.scope.unit, {}
    local lanes = expr.lanes(unit.target, "f32")
    for i = 1, t.height do
        sums[i] = {}
        for j = 1, t.width do
            sums[i][j] = unit:fresh("sum")
            unit:line("%s %s = 0;", unit:type("f32", lanes), sums[i][j])
        end
    end
    local function step(k, live)
        take_step(t, found, sums, k, live)
    end
    local covered = t.nest.depth:whole_steps(unit, t.left, found.length * lanes, step)
    if covered ~= t.left then
        local live = unit:count("live", count.div(count.sub(t.left, covered), found.length))
        unit:choose({
            count.at_least(live, 1),
            function()
                step(covered, live)
            end,
        })
        covered = count.add(covered, count.mul(live, found.length))
    end
    local vectors = {}
    for i, row in ipairs(sums) do
        vectors[i] = { total_of(t, found, row, i, covered) }
    end
    return { vectors = vectors, lanes = #sums[1], live = t.width }
end

return tile
