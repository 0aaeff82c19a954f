-- Reductions down a few dense columns. Many rows in a run of memory are taken for one long row, so
-- that no lane is idle and several streams are read at once; its totals are then merged by column.

local choices = require("lib.choices")
local count = require("lib.count")
local expr = require("lib.expr")
local line = require("lib.rows.line")
local memory = require("lib.memory")
local strip = require("lib.rows.strip")
local subrange = require("lib.subrange")

local fold = {}

---The loads of a reduction that vary with the column alone; nil if it cannot be folded.
---@param reduction Expr
---@param column Index
---@return Expr[]?
local function periodic_loads(reduction, column)
    local index, periodic, folds = reduction.indices[1], {}, #reduction.indices == 1
    expr.walk(reduction.args, function(e)
        if e.op == "load" and e.uses[index.id] then
            folds = folds and expr.step(e, column) == 1 and expr.step(e, index) == column.extent
            folds = folds and not expr.may_leave(e)
        elseif e.op == "load" and e.uses[column.id] then
            folds, periodic[#periodic + 1] = folds and e.type ~= "bool", e
        elseif e.op == "reduce" or e.index == index or e.index == column then
            folds = false
        end
        return e.op ~= "load"
    end)
    return folds and periodic or nil
end

---Whether `fold.accumulate` can take each of the reductions.
---@param reductions Expr[]
---@param column Index of a fixed extent
---@return boolean
function fold.applies(reductions, column)
    for _, reduction in ipairs(reductions) do
        local index, first = reduction.indices[1], reductions[1].indices[1]
        if
            not periodic_loads(reduction, column)
            or index.start ~= first.start
            or index.stop ~= first.stop
        then
            return false
        end
    end
    return true
end

---Declares a table for each periodic load, from which a vector can be read at any column.
---@param s Strip
---@param scope Scope at the first column
---@param list Totals[]
---@return { load: Expr, name: string }[]
local function tabulate(s, scope, list)
    local unit, tables, length = scope.unit, {}, s.column.extent + s.lanes
    for _, totals in ipairs(list) do
        for _, load in ipairs(assert(periodic_loads(totals.reduction, s.column))) do
            local name = unit:fresh("period")
            unit:line("%s %s[%d];", load.type, name, length)
            unit:loop("place", 0, length, 1, function(place)
                local at = scope:shift(s.column, count.mod(place, s.column.extent))
                unit:line("%s[%s] = %s;", name, place, at:value(load))
            end)
            tables[#tables + 1] = { load = load, name = name }
        end
    end
    return tables
end

---Fills the totals of the long rows.
---@param s Strip
---@param scope Scope at the first column
---@param wide Totals[]
---@param rows integer in a long row
---@param from Count the first row
---@param length Count of long rows
local function take_long_rows(s, scope, wide, rows, from, length)
    local tables, start = tabulate(s, scope, wide), scope:count(wide[1].reduction.indices[1].start)
    local long = choices.with(s, { width = rows * s.column.extent, place = 0 })
    function long.narrow(index)
        return subrange.of(scope, index, start, count.add(start, length))
    end
    function long.view(at, index)
        local offset = count.sub(at.bound[s.column.id], scope.bound[s.column.id])
        for _, each in ipairs(tables) do
            local pointer = ("%s + (u32)(%s) %% %d"):format(each.name, offset, s.column.extent)
            at:define(each.load, memory.load(at.unit, each.load.type, s.lanes, pointer))
        end
        return at:at(index, count.add(from, count.mul(count.sub(at.bound[index.id], start), rows)))
    end
    strip.accumulate(long, scope, wide)
end

---Merges the totals of the long rows into those of the columns.
---@param s Strip
---@param totals Totals
---@param wide Totals
---@param rows integer in a long row
---@param offset Count of the first row in the reduction's range
local function unfold(s, totals, wide, rows, offset)
    local unit = totals.unit
    line.each(unit, s.lanes, 1, 0, s.column.extent, function(step)
        local total = totals:load(count.add(s.place, step.at), s.lanes)
        unit:loop("row", 0, rows, 1, function(row)
            local place = count.add(count.mul(row, s.column.extent), step.at)
            local other = wide:load(place, s.lanes, step.lives[1])
            if other.position then
                local position, first = other.position, count.add(offset, row)
                unit:line("%s = %s * %d + (%s);", position, position, rows, first)
            end
            total:merge(other)
        end)
        totals:save(count.add(s.place, step.at), total)
    end)
end

---As `strip.accumulate`, for all the columns and with `narrow` given.
---@param s Strip
---@param scope Scope at the first column
---@param list Totals[]
---@param wide Totals[] the task's own, for each of the same reductions, with a long row's places
---@param rows integer in a long row; a multiple of the lanes
function fold.accumulate(s, scope, list, wide, rows)
    local unit, index = scope.unit, list[1].reduction.indices[1]
    local piece = s.narrow(index)
    local from, extent = scope:count(piece.start), scope:extent(piece)
    local length = unit:count("length", count.div(extent, rows))
    local rest = choices.with(s, {})
    function rest.narrow(own)
        local covered = count.add(from, count.mul(length, rows))
        return subrange.of(scope, own, covered, count.add(from, extent))
    end
    strip.accumulate(rest, scope, list)
    unit:when(count.at_least(length, 1), function()
        take_long_rows(s, scope, wide, rows, from, length)
        for i, totals in ipairs(list) do
            unfold(s, totals, wide[i], rows, count.sub(from, scope:count(index.start)))
        end
    end)
end

return fold
