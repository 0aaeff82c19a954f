-- Scatters, by one of three methods:
--   copies  each work-item takes a share of the terms into a copy of its own, and a second kernel
--           merges them. It needs no atomics, so it takes every reduction and gives the same bits.
--   global  a work-item for each term, with atomics on the results
--   local   atomics on a copy in each work-group's local memory, which then goes to the results

local Form = require("lib.scatter.form")
local Program = require("lib.opencl.program")
local Table = require("lib.scatter.table")
local atomic = require("lib.opencl.atomic")
local choices = require("lib.choices")
local count = require("lib.count")
local element = require("lib.element")
local grid = require("lib.opencl.grid")

local MOST_PARTS = 4096
local MERGED_AT_ONCE = 64

---The reduced indices whose points work-items can share by number, and the others.
---@param form ScatterForm
---@return Index[], Index[]
local function shared_terms(form)
    local shared, indices = {}, form.reduction.indices
    while indices[#shared + 1] and grid.is_sized(indices[#shared + 1]) do
        shared[#shared + 1] = indices[#shared + 1]
    end
    return shared, { table.unpack(indices, #shared + 1) }
end

---@param program Program
---@param name string
---@param size integer
---@param indices Index[]
---@param body fun(scope: Scope)
local function each_point(program, name, size, indices, body)
    program:each(name, size, function(scope)
        return grid.points(scope, indices)
    end, function(scope, task)
        body(grid.enter(scope, indices, task))
    end)
end

---@param scope Scope
---@param form ScatterForm
---@param point Point
---@return Count
local function parts_of(scope, form, point)
    local worth = count.div(form:terms(scope), count.max(form:choices(scope), 4 * point.depth))
    return scope.unit:count("parts", count.max(1, count.min(worth, MOST_PARTS)))
end

---@param group Group
---@param target Target
---@param form ScatterForm
---@param point Point
---@return Program
local function by_copies(group, target, form, point)
    local results, indices = Table.new(group, target, form), form:by_dimension()
    local free, first =
        grid.by_step(form.free, { form.statement.target }), form.reduction.indices[1]
    local program = Program.new(group, target, function(scope)
        return results:buffers({ parts_of(scope, form, point), results:elements(scope) })
    end)
    ---Adds a kernel with a work-item for each of some parts, at each point of the indices.
    local function each_part(name, over, parts, body)
        program:each(name, point.size, function(scope)
            local wanted = count.min(1, grid.points(scope, indices))
            return count.mul(
                count.mul(parts(parts_of(scope, form, point)), wanted),
                grid.points(scope, over)
            )
        end, function(scope, task)
            local part, place = grid.divide(scope.unit, task, grid.points(scope, over))
            body(grid.enter(scope, over, place), part, parts_of(scope, form, point))
        end)
    end
    local function all(parts)
        return parts
    end
    local function copy(scope, part)
        return count.mul(part, results:elements(scope))
    end
    local function merge(scope, from, to, step)
        local total = results:empty(scope)
        scope.unit:loop("part", from, to, step, function(part)
            total:merge(results:load(scope, copy(scope, part)))
        end)
        return total
    end
    each_part("clear", indices, all, function(scope, part)
        results:clear(scope, copy(scope, part))
    end)
    each_part("scatter", free, all, function(scope, part, parts)
        local from = count.add(scope:count(first.start), part)
        scope.unit:loop(first.name, from, scope:count(first.stop), parts, function(at)
            scope:at(first, at):loops(form.reduction.indices, function(term)
                form:elements(term, function(found)
                    results:add(found, copy(found, part))
                end)
            end, 2)
        end)
    end)
    each_part("merge", indices, function(parts)
        return count.min(parts, MERGED_AT_ONCE)
    end, function(scope, part, parts)
        results:store(scope, copy(scope, part), merge(scope, part, parts, MERGED_AT_ONCE))
    end)
    each_point(program, "finish", point.size, indices, function(scope)
        local merged = count.min(parts_of(scope, form, point), MERGED_AT_ONCE)
        results:finish(scope, merge(scope, 0, merged, 1))
    end)
    return program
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
    unit:line("__local %s near[%d];", near.fields[1].type, near:elements(scope))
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
local function by_atomics(group, target, form, point)
    local results, indices = Table.new(group, target, form), form:by_dimension()
    local copy, spread = results.in_place and "array" or 0, spread_indices(form)
    local program = Program.new(group, target, not results.in_place and function(scope)
        return results:buffers({ results:elements(scope) })
    end or nil)
    local function pointer(scope)
        return results:pointer(scope, copy, "value")
    end
    each_point(program, "clear", point.size, indices, function(scope)
        results:clear(scope, copy)
    end)
    program:add({
        name = "scatter",
        size = point.size,
        work_groups = function(scope)
            local wanted = count.min(1, grid.points(scope, indices))
            return count.mul(
                wanted,
                count.ceil_div(grid.points(scope, spread), point.size * point.depth)
            )
        end,
        body = function(scope)
            local unit, length = scope.unit, point.size * point.depth
            local function terms(body)
                local first = unit:count("first", count.mul("work_group", length))
                local stop = unit:count(
                    "stop",
                    count.min(count.add(first, length), grid.points(scope, spread))
                )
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
        each_point(program, "finish", point.size, indices, function(scope)
            results:finish(scope, results:load(scope, copy))
        end)
    end
    return program
end

---@param group Group
---@param target Target
---@param form ScatterForm
---@return string[] # the likeliest last
local function methods_for(group, target, form)
    local results, methods = Table.new(group, target, form), { "copies" }
    if #results.fields > 1 or group.numerics.deterministic and not results.exact then
        return methods
    end
    local bytes = element.bytes(results.fields[1].type) + 0.0
    for _, extent in ipairs(form.statement.array.extents) do
        bytes = bytes * (extent.value or math.huge)
    end
    methods[2] = "global"
    methods[3] = bytes > 0 and bytes <= target.device.local_bytes and "local" or nil
    return methods
end

---@type Template
return {
    priority = 70,
    scatters = true,

    accepts = function(group)
        local form, objection = Form.of_box(group)
        if form and not grid.is_box(form.statement.indices) then
            return false, "it writes nothing"
        end
        return form ~= nil, objection
    end,

    space = function(group, target)
        local form = assert(Form.of_box(group))
        local methods, guesses = methods_for(group, target, form), {}
        local crowded = choices.typical(form.reduction.indices)
            >= 1024 * choices.typical(form.keyed)
        for _, method in ipairs(methods) do
            table.insert(
                guesses,
                1,
                { method = method, size = 256, depth = method == "global" and 4 or 64 }
            )
        end
        if #methods == 2 and crowded then -- Atomics on few words would wait for one another.
            guesses[1], guesses[2] = guesses[2], guesses[1]
        end
        return {
            parameters = {
                { name = "method", values = methods },
                { name = "size", values = Program.sizes(target, 32, 512) },
                { name = "depth", values = { 1, 4, 16, 64, 256 } },
            },
            guesses = guesses,
        }
    end,

    emit = function(group, target, point)
        local build = point.method == "copies" and by_copies or by_atomics
        return build(group, target, assert(Form.of_box(group)), point):emit()
    end,
}
