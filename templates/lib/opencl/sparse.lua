-- The kernels of `opencl/sparse`: whole rows, the pieces of the long ones, and their merging.

local Accumulator = require("lib.accumulator")
local Team = require("lib.opencl.team")
local count = require("lib.count")
local grid = require("lib.grid")
local reduce = require("lib.reduce")

local sparse = {}

local MOST_PIECES = 128 -- of one row
local LEAST_STEPS = 64 -- of a team, in a row that counts as long

---@param scope Scope
---@param form SparseForm
---@param accumulate "default"|"f64"|"compensated"
---@return Accumulator[]
local function start(scope, form, accumulate)
    local states = {}
    for r, reduction in ipairs(form.reductions) do
        states[r] = Accumulator.new(scope.unit, reduction, accumulate)
    end
    return states
end

---A work-item's share of some entries. Blocks of an f32 sum are added up in f64.
---@param scope Scope
---@param form SparseForm
---@param from Count its first
---@param to Count
---@param step integer
---@return Accumulator[]
local function sweep(scope, form, from, to, step)
    local unit, asked = scope.unit, form.group.numerics.accumulate
    local function run(first, stop)
        local states = start(scope, form, asked)
        unit:loop("entry", first, stop, step, function(entry)
            for r, reduction in ipairs(form.reductions) do
                reduce.step(scope:at(form.entry, entry), reduction, states[r])
            end
        end)
        return states
    end
    if asked ~= "default" then
        return run(from, to)
    end
    local length = step * reduce.SHORT
    local states = run(from, unit:count("stop", count.min(count.add(from, length), to)))
    unit:block(("if (%s + %d < %s)"):format(from, length, to), function()
        local totals = start(scope, form, "f64")
        unit:loop("block", count.add(from, length), to, length, function(first)
            local stop = unit:count("stop", count.min(count.add(first, length), to))
            for r, part in ipairs(run(first, stop)) do
                totals[r]:merge(part)
            end
        end)
        for r, total in ipairs(totals) do
            states[r]:step(total:finish())
        end
    end)
    return states
end

---@param scope Scope
---@param form SparseForm
---@param states Accumulator[]
local function store(scope, form, states)
    for r, reduction in ipairs(form.reductions) do
        scope:define(reduction, states[r]:finish())
    end
    form:store(scope)
end

---Whether the scope's row is one to list. If the pointers never fall, the list has room for all.
---@param scope Scope
---@param form SparseForm
---@param point Point
---@return string
local function is_long(scope, form, point)
    local from, to = form:range(scope)
    local share = ("%s / %d"):format(form:entries(scope), point.cut)
    local least = count.max(share, LEAST_STEPS * point.team)
    return scope.unit:constant("i32", "long", ("%s - %s > %s"):format(to, from, least))
end

---@param scope Scope
---@param form SparseForm
---@param point Point
function sparse.rows(scope, form, point)
    local unit, indices = scope.unit, { form.row, table.unpack(form.others) }
    local team = Team.along(unit, point.size, point.team)
    local at, _, alive = team:enter(scope, indices, "work_group")
    local from, to = form:range(at)
    local writes = { alive, count.equal(team.lane, 0) }
    if point.cut > 0 then
        local long = is_long(at, form, point)
        local lists = { long, table.unpack(writes) }
        for _, index in ipairs(form.others) do
            lists[#lists + 1] = ("%s == %s"):format(at.bound[index.id], at:count(index.start))
        end
        unit:when(count.all(lists), function()
            local slot = unit:constant("u32", "slot", "atomic_inc(listed)")
            local row = at.bound[form.row.id]
            unit:line("if (%s < %d) long_rows[%s] = %s;", slot, point.cut, slot, row)
        end)
        to = unit:constant("i64", "to", ("%s ? %s : %s"):format(long, from, to))
        writes[3] = "!" .. long
    end
    local states = team:merge(sweep(at, form, count.add(from, team.lane), to, point.team))
    unit:when(count.all(writes), function()
        store(at, form, states)
    end)
end

---@param unit Unit
---@param point Point
---@return string # how many pieces each listed row is cut into
local function pieces_each(unit, point)
    local each = ("lesser(%d / greater(*listed, 1u), %du)"):format(point.cut, MOST_PIECES)
    return unit:constant("i64", "each", each)
end

---A work-group for each piece. One team takes it, or else a work-item for each of its results.
---@param scope Scope
---@param form SparseForm
---@param point Point
function sparse.pieces(scope, form, point)
    local unit, each = scope.unit, pieces_each(scope.unit, point)
    local slot = unit:count("slot", ("work_group / greater(%s, 1)"):format(each))
    local busy = unit:constant("i32", "busy", ("%s > 0 && %s < *listed"):format(each, slot))
    local row = ("%s ? long_rows[%s] : %s"):format(busy, slot, scope:count(form.row.start))
    local at = scope:at(form.row, unit:count("row", row))
    local first, stop = form:range(at)
    local length =
        unit:count("length", ("%s ? (%s - %s) / %s + 1 : 0"):format(busy, stop, first, each))
    local from =
        unit:count("from", ("%s + (work_group - %s * %s) * %s"):format(first, slot, each, length))
    local to = unit:count("to", count.min(count.add(from, length), stop))
    local function keep(found, states)
        for r, state in ipairs(states) do
            unit:line("*(%s) = %s;", form:piece_pointer(found, r, "work_group"), state:finish())
        end
    end
    if #form.others > 0 then
        local points = count.mul(busy, grid.points(scope, form.others))
        return unit:loop("place", "item", points, point.size, function(place)
            local found = grid.enter(at, form.others, place)
            keep(found, sweep(found, form, from, to, 1))
        end)
    end
    local team = Team.along(unit, point.size, point.size)
    local states = team:merge(sweep(at, form, count.add(from, "item"), to, point.size))
    unit:block("if (item == 0)", function()
        keep(at, states)
    end)
end

---Merges the pieces of one listed row's result. If the list overflowed, it does long rows itself.
---@param scope Scope
---@param form SparseForm
---@param point Point
---@param task Count
function sparse.merge(scope, form, point, task)
    local unit, each = scope.unit, pieces_each(scope.unit, point)
    local slot, place = grid.divide(unit, task, grid.points(scope, form.others))
    scope = grid.enter(scope, form.others, place)
    unit:choose({
        each .. " == 0",
        function()
            local first = count.add(scope:count(form.row.start), slot)
            unit:loop("row", first, scope:count(form.row.stop), point.cut, function(row)
                local at = scope:at(form.row, row)
                local from, to = form:range(at)
                unit:block(("if (%s)"):format(is_long(at, form, point)), function()
                    store(at, form, sweep(at, form, from, to, 1))
                end)
            end)
        end,
    }, {
        slot .. " < *listed",
        function()
            local at = scope:at(form.row, unit:count("row", ("long_rows[%s]"):format(slot)))
            local totals = start(at, form, "default")
            local from, to = count.mul(slot, each), count.mul(count.add(slot, 1), each)
            unit:loop("piece", from, to, 1, function(piece)
                for r, total in ipairs(totals) do
                    total:step(("*(%s)"):format(form:piece_pointer(at, r, piece)))
                end
            end)
            store(at, form, totals)
        end,
    })
end

return sparse
