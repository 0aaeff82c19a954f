-- A scatter by atomics: on the results, or first on each work-group's copy in local memory.

local Program = require("lib.opencl.program")
local Table = require("lib.scatter.table")
local atomic = require("lib.opencl.atomic")
local count = require("lib.count")
local expr = require("lib.expr")
local grid = require("lib.grid")

local atomics = {}

---The reduced indices whose points work-items can share by number, and the others.
---@param form ScatterForm
---@return Index[], Index[]
local function shared_terms(form)
    local shared, indices = {}, form.reduction.indices
    while indices[#shared + 1] and expr.is_sized(indices[#shared + 1]) do
        shared[#shared + 1] = indices[#shared + 1]
    end
    return shared, { table.unpack(indices, #shared + 1) }
end

---The indices over which work-items take terms by atomics; neighbours differ in the last.
---@param form ScatterForm
---@return Index[]
local function spread_indices(form)
    local indices = { table.unpack(form.outer) }
    for _, list in ipairs({ (shared_terms(form)), form.inner }) do
        table.move(list, 1, #list, #indices + 1, indices)
    end
    return indices
end

---Takes the terms of one point of `spread_indices` into their elements.
---@param scope Scope
---@param results ScatterTable
---@param space "__global"|"__local"
---@param pointer fun(scope: Scope): string
local function add_atomically(scope, results, space, pointer)
    scope:loops(select(2, shared_terms(results.form)), function(term)
        results.form:elements(term, function(at)
            local single = results:empty(at)
            results:step(at, single)
            atomic.merge(single, space, pointer(at))
        end)
    end)
end

---A work-group's terms through local memory.
---@param scope Scope
---@param near ScatterTable in local memory
---@param point Point
---@param terms fun(body: fun(scope: Scope)) runs the body at each of the work-item's terms
---@param flush fun(scope: Scope, part: Accumulator)
local function through_local(scope, near, point, terms, flush)
    local unit, indices = scope.unit, near.form:by_dimension()
    local function pointer(at)
        return ("near + (%s)"):format(near:offset(at))
    end
    local function each_element(body)
        unit:loop("place", "item", grid.points(scope, indices), point.size, function(place)
            body(grid.enter(scope, indices, place))
        end)
    end
    Program.local_array(unit, near.fields[1].type, "near", near:elements(scope))
    each_element(function(at)
        unit:line("*(%s) = %s;", pointer(at), near:empty(at).value)
    end)
    unit:line(Program.BARRIER)
    terms(function(at)
        add_atomically(at, near, "__local", pointer)
    end)
    unit:line(Program.BARRIER)
    each_element(function(at)
        local part = near:accumulator(at, function()
            return ("*(%s)"):format(pointer(at))
        end)
        unit:block(("if (%s != %s)"):format(part.value, near:empty(at).value), function()
            flush(at, part)
        end)
    end)
end

---@param group Group
---@param target Target
---@param form ScatterForm
---@param point Point
---@return Program
function atomics.program(group, target, form, point)
    local results, indices = Table.new(group, target, form), form:by_dimension()
    local copy, spread = results.in_place and "array" or 0, spread_indices(form)
    local program = Program.new(group, target, not results.in_place and function(scope)
        return results:buffers({ results:elements(scope) })
    end or nil)
    local function pointer(scope)
        return results:pointer(scope, copy, "value")
    end
    program:each_point("clear", point.size, indices, function(scope)
        results:clear(scope, copy)
    end)
    program:add({
        name = "scatter",
        size = point.size,
        work_groups = function(scope)
            local wanted = count.min(1, grid.points(scope, indices))
            local terms = grid.points(scope, spread)
            return count.mul(wanted, count.ceil_div(terms, point.size * point.depth))
        end,
        body = function(scope)
            local unit, length = scope.unit, point.size * point.depth
            local function terms(body)
                local first = unit:count("first", count.mul("work_group", length))
                local stop = count.min(count.add(first, length), grid.points(scope, spread))
                stop = unit:count("stop", stop)
                unit:loop("term", count.add(first, "item"), stop, point.size, function(term)
                    body(grid.enter(scope, spread, term))
                end)
            end
            if point.method == "global" then
                return terms(function(at)
                    add_atomically(at, results, "__global", pointer)
                end)
            end
            through_local(scope, results:near(group), point, terms, function(at, part)
                local widened = results:empty(at)
                widened:merge(part)
                atomic.merge(widened, "__global", pointer(at))
            end)
        end,
    })
    if not results.in_place then
        program:each_point("finish", point.size, indices, function(scope)
            results:finish(scope, results:load(scope, copy))
        end)
    end
    return program
end

return atomics
