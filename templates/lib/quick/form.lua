-- The groups that libcopt's quick tier takes: statements that each sweep over one index.

local element = require("lib.element")
local expr = require("lib.expr")

local form = {}

local MOST_STREAMS, MOST_REDUCTIONS = 120, 8

---The operation that merges the terms of each reduction that a sweep can fold.
form.COMBINE = { sum = "add", min = "min", max = "max" }

---@class QuickSweep one pass over an index, which stores its values or folds them
---@field index Index
---@field value Expr at one row
---@field loads Expr[] those in `value` that move with the index
---@field target Expr? the element that it stores
---@field reduction Expr? else the reduction that it computes

---@param index Index
---@param value Expr
---@return QuickSweep
local function sweep_of(index, value)
    local loads = {}
    expr.walk({ value }, function(e)
        if e.op == "load" and e.uses[index.id] then
            loads[#loads + 1] = e
        end
        return e.op ~= "load"
    end)
    return { index = index, value = value, loads = loads }
end

---One sweep if the statement keeps an index, else one for each reduction.
---@param statement Statement
---@return QuickSweep[]
function form.sweeps(statement)
    local sweeps = {}
    if statement.indices[1] then
        sweeps[1] = sweep_of(statement.indices[1], statement.value)
        sweeps[1].target = statement.target
        return sweeps
    end
    for i, reduction in ipairs(expr.find({ statement.value }, "reduce")) do
        sweeps[i] = sweep_of(reduction.indices[1], reduction.args[1])
        sweeps[i].reduction = reduction
    end
    return sweeps
end

---Whether the elements lie evenly spaced, from a place that is known without reading an array.
---@param load Expr
---@param index Index
---@return boolean
local function is_stream(load, index)
    for _, inner in ipairs(expr.find(load.args, "load")) do
        if #inner.args > 0 then
            return false
        end
    end
    return load.address[index.id] and not expr.may_leave(load) and element.bytes(load.type) >= 4
        or false
end

---@param sweep QuickSweep
---@return boolean
local function is_simple(sweep)
    local index, reduction = sweep.index, sweep.reduction
    local simple = expr.is_sized(index)
        and #sweep.loads <= MOST_STREAMS
        and #expr.find({ sweep.value }, "reduce") == 0
        and element.bytes(sweep.value.type) >= 4
        and (not reduction or #reduction.indices == 1 and form.COMBINE[reduction.reduction] ~= nil)
        and (not sweep.target or is_stream(sweep.target, index))
    for _, load in ipairs(sweep.loads) do
        simple = simple and is_stream(load, index)
    end
    return simple
end

---@param group Group
---@return boolean, string?
function form.accepts(group)
    if group.numerics.accumulate ~= "default" then
        return false, "it has sums of its own precision"
    end
    for _, array in ipairs(group.arrays) do
        if array.role == "temporary" or array.paired then
            return false, "it has a temporary or a complex scalar"
        end
    end
    for _, statement in ipairs(group.statements) do
        local sweeps = form.sweeps(statement)
        local simple = #statement.indices <= 1 and #sweeps <= MOST_REDUCTIONS
        for _, sweep in ipairs(sweeps) do
            simple = simple and is_simple(sweep)
        end
        if not simple then
            return false, "a statement is no sweep over evenly spaced elements"
        end
    end
    return true
end

---Nothing is searched.
---@return Space
function form.space()
    return { parameters = {}, guesses = { {} } }
end

return form
