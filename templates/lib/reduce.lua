-- Reductions as loops in their own order, for several scopes at once: each scope (a row of a
-- register tile, say) has its own accumulators, and all share the loops and what is loaded in them.

local Accumulator = require("lib.accumulator")
local count = require("lib.count")
local expr = require("lib.expr")
local operations = require("lib.operations")

local reduce = {}

-- An f32 sum of up to this many terms keeps about six digits.
reduce.SHORT = 1024

---How to accumulate a reduction whose terms all go into one accumulator.
---@param group Group
---@param reduction Expr
---@return "default"|"f64"|"compensated"
function reduce.precision(group, reduction)
    local terms = 1.0
    for _, index in ipairs(reduction.indices) do
        terms = terms * (index.extent or math.huge)
    end
    local asked = group.numerics.accumulate
    return asked == "default" and terms > reduce.SHORT and "f64" or asked
end

---Adds the term of `reduction` that `scope` stands at.
---@param scope Scope
---@param reduction Expr
---@param accumulator Accumulator
function reduce.step(scope, reduction, accumulator)
    local position
    if accumulator.position then
        local index = reduction.indices[1]
        local offset = count.sub(scope.bound[index.id], scope:count(index.start))
        position = operations.splat(scope.unit, "i64", accumulator.lanes, tostring(offset))
    end
    accumulator:step(scope:addend(reduction.args[1], accumulator.lanes), position)
end

---Equal for reductions that can share their loops; nil if the bounds differ from lane to lane.
---@param scope Scope
---@param reduction Expr
---@return string?
local function loops_key(scope, reduction)
    local parts, probe = {}, scope
    for i, index in ipairs(reduction.indices) do
        if scope:varies(index.start) or scope:varies(index.stop) then
            return nil
        end
        parts[i] = ("%d %s %s"):format(index.id, probe:key(index.start), probe:key(index.stop))
        probe = probe:at(index, "own")
    end
    return table.concat(parts, " ")
end

---@class Member one reduction in one scope
---@field scope Scope
---@field reduction Expr
---@field accumulator Accumulator?

---@param members Member[] whose loops are the same
local function run(members)
    local leader = members[1]
    local indices = leader.reduction.indices ---@cast indices Index[]
    for _, member in ipairs(members) do
        local scope, reduction = member.scope, member.reduction
        local lanes = scope:varies(reduction) and scope.lane.lanes or nil
        member.accumulator =
            Accumulator.new(scope.unit, reduction, reduce.precision(scope.group, reduction), lanes)
    end
    leader.scope:loops(indices, function(inner)
        local scopes, bodies = {}, {}
        for i, member in ipairs(members) do
            scopes[i], bodies[i] = member.scope, member.reduction.args[1]
            for _, index in ipairs(indices) do
                scopes[i] = scopes[i]:at(index, inner.bound[index.id])
            end
        end
        reduce.together(scopes, bodies)
        for i, member in ipairs(members) do
            reduce.step(scopes[i], member.reduction, member.accumulator)
        end
    end)
    for _, member in ipairs(members) do
        local start = member.accumulator.position and member.scope:count(indices[1].start)
        member.scope:define(member.reduction, member.accumulator:finish(start))
    end
end

---Computes the outermost reductions in `roots` for every scope, so that `value` then finds them.
---@param scopes Scope[]
---@param roots Expr[]
function reduce.together(scopes, roots)
    local batches, by_loops, seen = {}, {}, {}
    for _, scope in ipairs(scopes) do
        expr.walk(roots, function(e)
            if e.op ~= "reduce" then
                return true
            elseif seen[scope:key(e)] or scope:lookup(e) then
                return false
            end
            seen[scope:key(e)] = true
            local key = loops_key(scope, e)
            if not key then
                scope:define(e, scope:by_lane(e, false))
                return false
            elseif not by_loops[key] then
                by_loops[key] = {}
                batches[#batches + 1] = by_loops[key]
            end
            table.insert(by_loops[key], { scope = scope, reduction = e })
            return false
        end)
    end
    for _, members in ipairs(batches) do
        run(members)
    end
end

return reduce
