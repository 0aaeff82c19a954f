-- Rough costs of expressions, in vector instructions, for guesses and for the number of threads.

local Ranges = require("lib.range")
local count = require("lib.count")
local element = require("lib.element")
local expr = require("lib.expr")
local narrow = require("lib.narrow")
local reduce = require("lib.reduce")

local cost = {}

---Sums the nodes' costs, taking a reduction's body `times(reduction)` times. Subscripts are free,
---and what several reductions share counts once.
---@generic T
---@param roots Expr[]
---@param times fun(reduction: Expr, body: T): T
---@param add fun(x: T, y: T): T
---@param checked integer? more for a load that may leave its array
---@return T
local function total(roots, times, add, checked)
    local seen = {}
    local function visit(e)
        if seen[e.id] or e.op == "const" then
            return 0
        end
        seen[e.id] = true
        if e.op == "reduce" then
            return times(e, add(visit(e.args[1]), 1))
        end
        local sum = math.max(1, e.cost) + (checked and expr.may_leave(e) and checked or 0)
        for _, arg in ipairs(e.op == "load" and {} or e.args) do
            sum = add(sum, visit(arg))
        end
        return sum
    end
    local sum = 1
    for _, root in ipairs(roots) do
        sum = add(sum, visit(root))
    end
    return sum
end

---What one point is likely to cost. For `space` alone.
---@param roots Expr[]
---@return number
function cost.work(roots)
    return total(roots, function(reduction, body)
        for _, index in ipairs(reduction.indices) do
            body = body * (index.typical + 0.0)
        end
        return body
    end, count.add)
end

---What one point costs in this call, as a factor for `frame.threads`.
---@param scope Scope
---@param roots Expr[]
---@return Count
function cost.work_at(scope, roots)
    return total(roots, function(reduction, body)
        for _, index in ipairs(reduction.indices) do
            body = count.mul(body, expr.is_sized(index) and scope:extent(index) or 16)
        end
        return body
    end, count.add)
end

---The instructions in the code of one point.
---@param roots Expr[]
---@return number
function cost.code(roots)
    return total(roots, function(reduction, body)
        return body * (reduce.unrolled_terms(reduction) or 1)
    end, count.add, 20)
end

---How often each node within a reduction is likely to be evaluated for one point, by its id.
---@param roots Expr[]
---@return table<integer, number>
function cost.repeats(roots)
    local repeats = {}
    for _, reduction in ipairs(expr.find(roots, "reduce")) do
        local times = repeats[reduction.id] or 1.0
        for _, index in ipairs(reduction.indices) do
            times = times * index.typical
        end
        expr.walk({ reduction.args[1] }, function(e)
            repeats[e.id] = times
        end)
    end
    return repeats
end

---The lanes that suit some expressions: a register of the widest type that they compute with.
---Indices and sizes, which are 64-bit but rarely the bulk of the work, do not count.
---@param target Target
---@param roots Expr[]
---@return integer
function cost.lanes(target, roots)
    local widest, ranges = 1, Ranges.new()
    expr.walk(roots, function(e)
        local is_count = e.type == "i64" or e.type == "u64" and e.op == "load"
        if e.op == "load" and #e.args > 0 or not is_count and e.op ~= "const" then
            local name = (e.op ~= "reduce" or reduce.unrolled_terms(e)) and narrow.type(ranges, e)
            local own = e.op == "reduce" and element.computed(e.type) or e.type
            own = e.op == "cast" and element.is_half(own) and "f32" or own
            widest = math.max(widest, element.bytes(not element.is_float(own) and name or own))
        end
        return e.op ~= "load"
    end)
    return target.vector_bytes // widest
end

return cost
