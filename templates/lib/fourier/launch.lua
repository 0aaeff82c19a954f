-- One OpenCL kernel of a transform. Where earlier kernels have made transforms of length `done`, it
-- joins `passes.length` of them at a time, in local memory. Each such join is a *column*, and a
-- work-group takes a few columns side by side.

local Butterfly = require("lib.fourier.butterfly")
local Program = require("lib.opencl.program")
local count = require("lib.count")
local form = require("lib.fourier.form")
local grid = require("lib.grid")
local roots = require("lib.fourier.roots")

---@class FourierLaunch
---@field form FourierTransform
---@field passes FourierPasses
---@field done integer
---@field from string? the scratch that it reads, unless it is the first
---@field to string? the scratch that it writes, unless it is the last
---@field size integer work-items
---@field columns integer of a work-group
---@field computes boolean see PassesJob

---@class FourierColumn
---@field scope Scope with the batch bound
---@field row Count where its transform starts in scratch
---@field k Count the result of the earlier transforms that it takes
---@field s Count its first term
---@field slot Count where it starts in local memory

local launch = {}

---@param l FourierLaunch
---@param scope Scope
---@return Count
local function all_columns(l, scope)
    local per_row = l.form.length // l.passes.length
    return count.mul(grid.points(scope, l.form.batch), per_row)
end

---@param l FourierLaunch
---@return integer # between a column's terms
local function run_of(l)
    return l.form.length // (l.done * l.passes.length)
end

---@param l FourierLaunch
---@param scope Scope
---@param number Count
---@param slot Count
---@return FourierColumn
local function enter(l, scope, number, slot)
    local unit = scope.unit
    local row, within = grid.divide(unit, number, l.form.length // l.passes.length)
    local k, s = grid.divide(unit, within, run_of(l))
    return {
        scope = grid.enter(scope, l.form.batch, row),
        row = count.mul(("(i64)(%s)"):format(row), l.form.length),
        k = k,
        s = s,
        slot = count.mul(slot, l.passes.span | 1),
    }
end

---@param l FourierLaunch
---@param b FourierButterfly
---@param c FourierColumn
---@param t Count
---@return Phasor
local function term(l, b, c, t)
    local j = count.add(c.s, count.mul(t, run_of(l)))
    if not l.from then
        local at = c.scope:at(l.form.term, j)
        return {
            at:value(l.form.terms[1]),
            l.form.terms[2] and at:value(l.form.terms[2]) or Butterfly.ZERO,
        }
    end
    local place = count.add(count.add(c.row, count.mul(c.k, l.form.length // l.done)), j)
    local z = { b:let("%s[2 * (%s)]", l.from, place), b:let("%s[2 * (%s) + 1]", l.from, place) }
    return b:times(z, roots.computed(b.unit, b.type, count.mul(t, c.k), l.done * l.passes.length))
end

---@param l FourierLaunch
---@param c FourierColumn
---@param u Count
---@param z Phasor
local function result(l, c, u, z)
    local unit = c.scope.unit
    local k = unit:count("k", count.add(c.k, count.mul(u, l.done)))
    if l.to then
        local place = count.add(count.add(c.row, count.mul(k, run_of(l))), c.s)
        local pattern = "%s[2 * (%s)] = %s, %s[2 * (%s) + 1] = %s;"
        return unit:line(pattern, l.to, place, z[1], l.to, place, z[2])
    end
    local from, to = form.wanted(l.form, c.scope)
    local past_first = from == 0 or count.at_least(k, from)
    unit:when(count.both(past_first, to == l.form.length or count.below(k, to)), function()
        form.store(l.form, form.at_result(l.form, c.scope, k), z)
    end)
end

---Whether neighbouring columns, rather than a column's own elements, are neighbours in what a pass
---reads from or writes to global memory.
---@param l FourierLaunch
---@param pass integer
---@return boolean
local function columns_adjoin(l, pass)
    local f = l.form
    local row, target = f.batch[#f.batch], { f.statement.target }
    if l.from or l.to then
        return pass == #l.passes.radices or run_of(l) > 1
    end
    return row ~= nil and grid.least_step(target, row) < grid.least_step(target, f.kept)
end

---@param l FourierLaunch
---@param scope Scope
local function body(l, scope)
    local unit, b, pass = scope.unit, Butterfly.new(scope.unit, l.form.type), 0
    local total = all_columns(l, scope)
    local column ---@type FourierColumn
    if #l.passes.radices > 1 then
        unit:line("__local %s kept[2][%d];", b.type, l.columns * (l.passes.span | 1))
    end
    local function each(outer, inner, butterfly)
        pass = pass + 1
        unit:loop("point", "item", l.columns * outer * inner, l.size, function(point)
            local slot, number = grid.divide(unit, point, outer * inner)
            if columns_adjoin(l, pass) then
                number, slot = grid.divide(unit, point, l.columns)
            end
            local own = unit:count("column", count.add(count.mul("work_group", l.columns), slot))
            unit:when(count.mod(total, l.columns) == 0 or count.below(own, total), function()
                column = enter(l, scope, own, slot)
                butterfly(grid.divide(unit, number, inner))
            end)
        end)
        if pass < #l.passes.radices then
            unit:line(Program.BARRIER)
        end
    end
    local function kept(part, at)
        return ("kept[%d][%s]"):format(part, count.add(column.slot, at))
    end
    l.passes:run({
        butterfly = b,
        computes = l.computes,
        each = each,
        term = function(t)
            return term(l, b, column, t)
        end,
        result = function(u, z)
            result(l, column, u, z)
        end,
        buffer = {
            get = function(at)
                return { b:let("%s", kept(0, at)), b:let("%s", kept(1, at)) }
            end,
            put = function(at, z)
                unit:line("%s = %s, %s = %s;", kept(0, at), z[1], kept(1, at), z[2])
            end,
        },
    })
end

---@param program Program
---@param name string
---@param l FourierLaunch
function launch.add(program, name, l)
    program:add({
        name = name,
        size = l.size,
        work_groups = function(scope)
            return count.ceil_div(all_columns(l, scope), l.columns)
        end,
        body = function(scope)
            body(l, scope)
        end,
    })
end

return launch
