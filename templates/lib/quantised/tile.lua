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

---Adds one step of depth to the sums of column `j`.
---@param t Tile
---@param found Runs
---@param sums string[][]
---@param j integer
---@param k Count from the block's start
---@param live Count? lanes
local function take_step(t, found, sums, j, k, live)
    local unit, index = t.scope.unit, t.nest.depth.index
    local lanes, parts = expr.lanes(unit.target, "f32"), {}
    local at = t.scope:shift(t.columns.axis.index, j - 1):shift(index, k)
    local operand, ahead = Operand.new(found, at, index, lanes, live), t.nest.route.prefetch_tiles
    if t.whole and not live and ahead > 0 then
        tiles.prefetch(at:shift(t.columns.axis.index, ahead * t.width), t.columns)
    end
    for phase = 0, found.length - 1 do
        local weight = operand:fine(phase)
        for i = 1, t.height do
            local line, position = count.add(t.rows.offset, i - 1), count.add(k, phase * lanes)
            local other =
                memory.load(unit, "f32", lanes, t.rows.panels:at(t.rows.panel, position, line))
            local sum = ("%s * %s%s"):format(weight, other, parts[i] and " + " .. parts[i] or "")
            parts[i] = unit:constant(unit:type("f32", lanes), "part", sum)
        end
    end
    local scale = operand:coarse()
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
        for j = 1, t.width do
            take_step(t, found, sums, j, k, live)
        end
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
