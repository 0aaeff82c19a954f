-- A group as rows: reductions that give one value a row, in levels that each need those before, and
-- then the outputs. No temporary is stored: a read of one is its formula, computed in place.

local expr = require("lib.expr")
local grid = require("lib.grid")
local reduce = require("lib.reduce")

---@class DeviceBatch reductions that share their loops
---@field indices Index[] a team shares out the last
---@field reductions Expr[]
---@field terms Expr[]

---@class DeviceRows
---@field outer Index[]
---@field inner table<integer, Index[]> by array id: its statement's other loops, as in a batch
---@field producers table<integer, Statement> by array id, of those that the group reads back
---@field levels DeviceBatch[][]
---@field level_of table<integer, integer> by array id: the last level that it needs
---@field loads Expr[] from memory
---@field in_place boolean
---@field sweeps boolean whether an output has loops within a row

local form = {}

local LONG_ENOUGH = 32

---Puts last the index that is best shared out, if the order is free.
---@param indices Index[]
---@param loads Expr[]
---@return Index[]
local function loop_order(indices, loads)
    for _, index in ipairs(indices) do
        if expr.bounds_use(indices, index) then
            return indices
        end
    end
    local sorted = grid.by_step(indices, loads)
    table.sort(sorted, function(a, b)
        return math.min(a.extent or LONG_ENOUGH, LONG_ENOUGH)
            < math.min(b.extent or LONG_ENOUGH, LONG_ENOUGH)
    end)
    return sorted
end

---@param batches DeviceBatch[]
---@param reduction Expr
local function join(batches, reduction)
    local indices, found =
        loop_order(assert(reduction.indices), expr.find(reduction.args, "load")), nil
    for _, batch in ipairs(batches) do
        local same = #batch.indices == #indices
        for i, index in ipairs(indices) do
            same = same and batch.indices[i] == index
        end
        found = same and batch or found
    end
    if not found then
        found = { indices = indices, reductions = {}, terms = {} }
        batches[#batches + 1] = found
    end
    table.insert(found.reductions, reduction)
    table.insert(found.terms, reduction.args[1])
end

---Whether a read of the statement's array may be replaced by its formula at any later time.
---@param statement Statement
---@param load Expr
---@param per_row boolean such a value is computed before anything is stored
---@return boolean
local function can_recompute(statement, load, per_row)
    for d, subscript in ipairs(statement.target.args) do
        local index = subscript.index ---@cast index Index
        local whole = index.start.value == 0 and index.stop == statement.array.extents[d]
        if load.outside[d] or not whole and statement.array.role ~= "temporary" then
            return false
        end
    end
    for _, read in ipairs(expr.find({ statement.value }, "load")) do
        if read.array.updated and not per_row then
            return false
        end
    end
    return not statement.array.updated
end

---Fills in the levels and the producers.
---@param f DeviceRows
---@param group Group
---@return boolean possible
local function order(f, group)
    local written, level_of, seen = {}, f.level_of, {}
    for _, statement in ipairs(group.statements) do
        local level, id = 0, statement.array.id
        for _, load in ipairs(expr.find({ statement.value }, "load")) do
            local producer = written[load.array.id]
            if producer and not can_recompute(producer, load, #f.inner[load.array.id] == 0) then
                return false
            end
            f.producers[load.array.id] = producer
            f.loads[#f.loads + 1] = not producer and load or nil
            level = math.max(level, level_of[load.array.id] or 0)
        end
        written[id], level_of[id] = statement, level
        local reductions = #f.inner[id] == 0 and expr.outermost({ statement.value }) or {}
        for _, reduction in ipairs(reductions) do
            level_of[id], f.levels[level + 1] = level + 1, f.levels[level + 1] or {}
            if not seen[reduction.id] then
                join(f.levels[level + 1], reduction)
            end
            seen[reduction.id] = true
        end
    end
    return true
end

---@param group Group
---@return DeviceRows? form, string? reason if there is none
function form.of(group)
    local outer = grid.split(group.outer, expr.is_sized)
    ---@type DeviceRows
    local f = {
        outer = outer,
        inner = {},
        producers = {},
        levels = {},
        level_of = {},
        loads = {},
        in_place = false,
        sweeps = false,
    }
    for _, statement in ipairs(group.statements) do
        local _, inner = grid.split(statement.indices, grid.among(outer))
        if statement.value.along then
            return nil, "it has a cumsum"
        end
        f.inner[statement.array.id] = loop_order(inner, { statement.target })
        f.in_place = f.in_place or statement.array.updated
        f.sweeps = f.sweeps or #inner > 0 and statement.array.role ~= "temporary"
    end
    if not grid.is_box(outer) then
        return nil, "it has no rows"
    elseif not order(f, group) then
        return nil, "it reads back what cannot be computed again"
    end
    f.outer = grid.by_step(outer, f.loads)
    return f
end

---Whether a line of reductions would be computed again for each term or element of another line.
---@param f DeviceRows
---@param group Group
---@return boolean
function form.repeats_lines(f, group)
    local costly = {}
    for _, statement in ipairs(group.statements) do
        local id, reduces = statement.array.id, #expr.find({ statement.value }, "reduce") > 0
        for _, load in ipairs(#f.inner[id] > 0 and expr.find({ statement.value }, "load") or {}) do
            if costly[load.array.id] and reduces then
                return true
            end
            costly[id] = costly[id] or costly[load.array.id]
        end
        costly[id] = costly[id] or reduces and #f.inner[id] > 0
    end
    return false
end

---Gives the reductions their values in `scope`.
---@param scope Scope
---@param reductions Expr[]
---@param states Accumulator[] merged over the row
function form.settle(scope, reductions, states)
    for i, reduction in ipairs(reductions) do
        reduce.finish(scope, reduction, states[i])
    end
end

---A scope in which a read of what the group writes is that statement's formula.
---@param f DeviceRows
---@param scope Scope
---@return Scope
function form.recomputing(f, scope)
    scope = scope:copy()
    function scope.serve(at, load)
        local producer, there = f.producers[load.array.id], at
        for d, subscript in ipairs(producer and producer.target.args or {}) do
            there = there:at(subscript.index, at:count(load.args[d]))
        end
        return producer and there:value(producer.value)
    end
    return scope
end

return form
