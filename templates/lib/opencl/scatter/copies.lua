-- A scatter into a copy of the results for each part of the terms, and the merging of the copies.

local Program = require("lib.opencl.program")
local Table = require("lib.scatter.table")
local count = require("lib.count")
local grid = require("lib.grid")

local copies = {}

local MOST_PARTS = 4096
local MERGED_AT_ONCE = 64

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
function copies.program(group, target, form, point)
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
            local taken = count.mul(parts(parts_of(scope, form, point)), wanted)
            return count.mul(taken, grid.points(scope, over))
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
    program:each_point("finish", point.size, indices, function(scope)
        local merged = count.min(parts_of(scope, form, point), MERGED_AT_ONCE)
        results:finish(scope, merge(scope, 0, merged, 1))
    end)
    return program
end

return copies
