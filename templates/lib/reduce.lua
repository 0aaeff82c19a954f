-- Reductions as loops in their own order, for several scopes at once: each scope (a row of a
-- register tile, say) has its own accumulators, and all share the loops and what is loaded in them.

local Accumulator = require("lib.accumulator")
local Depth = require("lib.depth")
local Slide = require("lib.slide")
local count = require("lib.count")
local element = require("lib.element")
local expr = require("lib.expr")
local narrow = require("lib.narrow")
local operations = require("lib.operations")
local skew = require("lib.skew")

local reduce = {}

-- An f32 sum of up to this many terms keeps about six digits.
reduce.SHORT = 1024
-- A longer one is summed in blocks of this many terms, and the blocks in f64.
local BLOCK = 256

local MOST_UNROLLED_NODES = 200

---The number of terms; a run-time extent counts as infinite.
---@param reduction Expr
---@return number
local function most_terms(reduction)
    local terms = 1.0
    for _, index in ipairs(reduction.indices) do
        terms = terms * (index.extent or math.huge)
    end
    return terms
end

---The number of terms, if they are few and cheap enough to be written out in vector code.
---@param reduction Expr
---@return number?
function reduce.unrolled_terms(reduction)
    local terms, nodes, nested = most_terms(reduction), 0, false
    expr.walk(reduction.args, function(e)
        nodes, nested = nodes + math.max(1, e.cost), nested or e.op == "reduce"
        return e.op ~= "load"
    end)
    return not nested and terms <= 32 and terms * nodes <= MOST_UNROLLED_NODES and terms or nil
end

---How to accumulate a reduction whose terms all go into one accumulator.
---@param group Group
---@param reduction Expr
---@return "default"|"f64"|"compensated"
function reduce.precision(group, reduction)
    local terms = most_terms(reduction)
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
        local offset = tostring(count.sub(scope.bound[index.id], scope:count(index.start)))
        position =
            operations.splat(scope.unit, accumulator.position_type, accumulator.lanes, offset)
    end
    accumulator:step(scope:addend(reduction.args[1], accumulator.lanes), position)
end

---Makes `total` the value of `reduction` in `scope`.
---@param scope Scope
---@param reduction Expr
---@param total Accumulator
function reduce.finish(scope, reduction, total)
    local origin = total.position and scope:count(reduction.indices[1].start)
    scope:define(reduction, total:finish(origin))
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

---Runs `body` at each term of a short reduction, with no loop.
---@param scope Scope
---@param indices Index[]
---@param level integer
---@param body fun(scope: Scope)
local function unrolled(scope, indices, level, body)
    local index = indices[level]
    if not index then
        return body(scope)
    end
    for offset = 0, index.extent - 1 do
        local at = scope:at(index, count.add(scope:count(index.start), offset))
        unrolled(at, indices, level + 1, body)
    end
end

---Adds the term that `at` stands at to each member's accumulator.
---@param members Member[]
---@param accumulators Accumulator[]
---@param at Scope
local function step_all(members, accumulators, at)
    local scopes, bodies = {}, {}
    for i, member in ipairs(members) do
        scopes[i], bodies[i] = member.scope, member.reduction.args[1]
        for _, index in ipairs(member.reduction.indices) do
            scopes[i] = scopes[i]:at(index, at.bound[index.id])
        end
    end
    reduce.together(scopes, bodies)
    for i, member in ipairs(members) do
        reduce.step(scopes[i], member.reduction, accumulators[i])
    end
end

---@param member Member
---@param accumulate "default"|"f64"|"compensated"
---@return Accumulator
local function start(member, accumulate)
    local scope, reduction = member.scope, member.reduction
    local terms, bytes = reduction.indices[1].extent or 0, element.bytes(reduction.args[1].type)
    local lanes = scope:lanes_of(reduction)
    local brief = lanes ~= nil and bytes >= 4 and terms > 0 and terms < 1 << 31
    return Accumulator.new(scope.unit, reduction, accumulate, lanes, brief)
end

---Adds the terms along one index, from where `line` stands.
---@param members Member[]
---@param accumulators Accumulator[]
---@param line Scope
---@param index Index
---@param terms Count
---@param slide Slide?
local function step_line(members, accumulators, line, index, terms, slide)
    if slide then
        return slide:line(members, accumulators, line, terms, function(m, at)
            step_all({ members[m] }, { accumulators[m] }, at)
        end)
    end
    line.unit:loop("term", 0, terms, 1, function(term)
        step_all(members, accumulators, line:shift(index, term))
    end)
end

---Sums each block of terms in f32, and only the blocks in the wider totals.
---@param members Member[]
---@param totals Accumulator[]
---@param indices Index[]
---@param slide Slide?
local function in_blocks(members, totals, indices, slide)
    local scope = members[1].scope
    local unit, depth = scope.unit, Depth.new(scope, indices, BLOCK)
    unit:loop("block", 0, depth.axis.tiles, 1, function(block)
        local parts = {}
        for i, member in ipairs(members) do
            parts[i] = totals[i].type == totals[i].input and totals[i] or start(member, "default")
        end
        local at, left = depth.axis:enter(scope, block)
        depth:lines(at, left, function(line, _, terms)
            step_line(members, parts, line, depth.index, terms, slide)
        end)
        for i, part in ipairs(parts) do
            if part ~= totals[i] then
                totals[i]:merge(part)
            end
        end
    end)
end

---@param members Member[] whose loops are the same
---@param indices Index[] theirs, or the same over a part of their ranges
---@return Accumulator[]
local function accumulate(members, indices)
    local scope, totals, widened = members[1].scope, {}, false
    for i, member in ipairs(members) do
        totals[i] = start(member, reduce.precision(scope.group, member.reduction))
        widened = widened or totals[i].type ~= totals[i].input
    end
    for i = 2, #indices do
        widened = widened and indices[i].uniform
    end
    local function step(at)
        step_all(members, totals, at)
    end
    local fast, slide = scope.lane or scope.unit.dialect, Slide.of(members)
    local is_short = indices == members[1].reduction.indices
        and reduce.unrolled_terms(members[1].reduction)
    if fast and is_short and not slide then
        unrolled(scope, indices, 1, step)
    elseif fast and widened and scope.group.numerics.accumulate == "default" then
        in_blocks(members, totals, slide and slide.indices or indices, slide)
    elseif slide then
        local tap = slide.indices[#indices]
        scope:loops({ table.unpack(slide.indices, 1, #indices - 1) }, function(at)
            step_line(members, totals, at:at(tap, at:count(tap.start)), tap, at:extent(tap), slide)
        end)
    else
        scope:loops(indices, step)
    end
    return totals
end

---@param members Member[] whose loops are the same, or of one reduction that `skew` suits
local function run(members)
    local scope, reduction = members[1].scope, members[1].reduction
    local common = not loops_key(scope, reduction) and skew.common(members)
    local totals = accumulate(members, common and { common } or assert(reduction.indices))
    for i, member in ipairs(members) do
        if common then
            skew.add_rest(member, common, totals[i])
        end
        reduce.finish(member.scope, member.reduction, totals[i])
    end
end

---@param scope Scope
---@param reduction Expr that has a narrow type
local function run_narrow(scope, reduction)
    local terms = {}
    unrolled(scope, reduction.indices, 1, function(at)
        terms[#terms + 1] = at
    end)
    scope:define(reduction, narrow.reduction(scope, reduction, terms))
end

---The order of a skewed reduction's terms follows from its place in a tile.
---@param scope Scope with lanes
---@param reduction Expr
---@return boolean
local function may_skew(scope, reduction)
    local numerics = scope.group.numerics
    return numerics.accumulate == "default"
        and not numerics.deterministic
        and skew.suits(reduction, scope.lane.index)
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
            local key = loops_key(scope, e) or may_skew(scope, e) and "skewed " .. e.id
            if not key then
                scope:define(e, scope:by_lane(e, false))
                return false
            elseif scope:varies(e) and reduce.unrolled_terms(e) and narrow.type_at(scope, e) then
                run_narrow(scope, e)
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
