-- Reductions with the lanes along a reduced index: the counterpart of `reduce.together`.
--
-- Each lane of a scope gets accumulators of its own, all of them share the loops, and their lanes
-- are folded together into a vector of results. Terms are taken in blocks; a long f32 sum adds the
-- blocks in f64.

local Accumulator = require("lib.accumulator")
local Partial = require("lib.rows.partial")
local abreast = require("lib.abreast")
local ahead = require("lib.rows.ahead")
local blocks = require("lib.rows.blocks")
local choices = require("lib.choices")
local count = require("lib.count")
local direction = require("lib.rows.direction")
local element = require("lib.element")
local expr = require("lib.expr")
local line = require("lib.rows.line")
local pieces = require("lib.rows.pieces")
local reduce = require("lib.reduce")

local along = {}

---@class AlongStyle
---@field lanes integer at least those of any scope that is passed in
---@field vectors integer accumulators for each result
---@field ways integer? distant parts of a long range to read side by side
---@field prefetch integer? bytes ahead
---@field rider fun(step: Step)? more work for each step of the outermost reductions
---@field narrow (fun(index: Index): Index)? cuts the range of a reduction's outermost loop

---@class AlongMember one reduction in one scope
---@field scope Scope
---@field reduction Expr
---@field indices Index[] the last runs across lanes
---@field rows Scope[] the scalar scope of each result
---@field total Accumulator

local TERMS_A_LANE = 32 -- of a float sum's block: so few lose under 4 ULP, even if all are equal
local LONGEST_BLOCK = 1 << 30 -- positions within it fit 32 bits

---@param scope Scope
---@param reduction Expr
---@param indices Index[]
---@return AlongMember
local function member_of(scope, reduction, indices)
    local lane, rows = scope:varies(reduction) and scope.lane or nil, {}
    local live = lane and (lane.live or lane.lanes) or 1
    for i = 0, (count.known(live) or assert(lane).lanes) - 1 do
        rows[i + 1] = scope:lane_at(scope.unit:count("lane", count.min(i, count.sub(live, 1))))
    end
    local precision = reduce.precision(scope.group, reduction)
    local total = Accumulator.new(scope.unit, reduction, precision, lane and lane.lanes)
    return { scope = scope, reduction = reduction, indices = indices, rows = rows, total = total }
end

---@param style AlongStyle
---@param members AlongMember[]
---@return integer
local function block_terms(style, members)
    for _, member in ipairs(members) do
        local total, few = member.total, choices.most(member.indices) <= reduce.SHORT
        local default = member.scope.group.numerics.accumulate == "default"
        if default and total.kind == "sum" and element.is_float(total.type) and not few then
            return TERMS_A_LANE * style.lanes * style.vectors
        end
    end
    return LONGEST_BLOCK
end

---@param style AlongStyle
---@param members AlongMember[]
---@param scopes Scope[][][] by member, row and vector
local function prefetch(style, members, scopes)
    local seen = {}
    for m, member in ipairs(members) do
        local index = member.indices[#member.indices]
        for _, load in ipairs(ahead.streams(member.reduction.args, index)) do
            for _, row in ipairs(scopes[m]) do
                local key = row[1]:key(load)
                if not seen[key] then
                    seen[key] = true
                    ahead.fetch(row[1], load, index, #row * style.lanes, style.prefetch)
                end
            end
        end
    end
end

---@param style AlongStyle
---@param members AlongMember[]
---@param partials Partial[][] by member and row
---@param at Scope where the outer loops stand, by the first member's indices
---@param step Step
local function take_step(style, members, partials, at, step)
    local leaders, scopes = members[1].indices, {}
    for m, member in ipairs(members) do
        scopes[m] = {}
        for i, row in ipairs(member.rows) do
            local placed = blocks.follow(row, member.indices, at, leaders)
            scopes[m][i] = step:scopes(placed, member.indices[#leaders])
        end
    end
    if step.main and (style.prefetch or 0) > 0 then
        prefetch(style, members, scopes)
    end
    if style.rider then
        style.rider(step)
    end
    for m, member in ipairs(members) do
        local all = {}
        for _, row in ipairs(scopes[m]) do
            table.move(row, 1, #row, #all + 1, all)
        end
        along.evaluate({ lanes = style.lanes, vectors = 1 }, all, member.reduction.args)
        abreast.maths(all, member.reduction.args)
        for i, row in ipairs(scopes[m]) do
            partials[m][i]:step(row, count.sub(step.at, at.bound[leaders[#leaders].id]))
        end
    end
end

---@param style AlongStyle
---@param members AlongMember[]
---@param vectors integer
---@return Partial[][] by member and row
local function start(style, members, vectors)
    local partials = {}
    for m, member in ipairs(members) do
        partials[m] = {}
        for i, row in ipairs(member.rows) do
            partials[m][i] = Partial.new(row, member.reduction, style.lanes, vectors)
        end
    end
    return partials
end

---@param style AlongStyle
---@param members AlongMember[]
---@param indices Index[] the first member's, over the range to take
---@param shifts Count[] of that range along its one index, for each way
local function take_range(style, members, indices, shifts)
    local scope, last = members[1].rows[1], indices[#indices]
    local vectors = line.vectors(last.extent, style.lanes, style.vectors)
    local origin = scope:count(members[1].indices[1].start)
    blocks.each(scope, indices, block_terms(style, members), function(lines, first)
        local partials = {}
        for way in ipairs(shifts) do
            partials[way] = start(style, members, vectors)
        end
        lines(function(at, terms)
            line.each(scope.unit, style.lanes, vectors, at.bound[last.id], terms, function(step)
                for way, shift in ipairs(shifts) do
                    local there = at:shift(last, shift)
                    take_step(style, members, partials[way], there, step:shift(shift))
                end
            end)
        end)
        for way, shift in ipairs(shifts) do
            local offset = count.add(count.sub(first.bound[indices[1].id], origin), shift)
            for m, member in ipairs(members) do
                Partial.flush(partials[way][m], member.total, offset)
            end
        end
    end)
end

---@param style AlongStyle
---@param members AlongMember[] whose ranges are equal
local function run(style, members)
    local scope, indices = members[1].rows[1], { table.unpack(members[1].indices) }
    indices[1] = style.narrow and style.narrow(indices[1]) or indices[1]
    if #indices == 1 and (style.ways or 1) > 1 then
        local first, shifts, rest = pieces.ways(scope, indices[1], style.ways)
        take_range(style, members, { first }, shifts)
        indices[1] = rest
    end
    take_range(style, members, indices, { 0 })
end

---Accumulates reductions in a scope with no lanes, and leaves them unfinished.
---@param style AlongStyle
---@param scope Scope
---@param reductions Expr[]
---@return Accumulator[]
function along.totals(style, scope, reductions)
    local members, totals = {}, {}
    for i, reduction in ipairs(reductions) do
        local indices = direction.order(assert(reduction.indices), reduction.args, style.lanes)
        members[i] = member_of(scope, reduction, indices)
        totals[i] = members[i].total
    end
    for _, batch in ipairs(blocks.by_range(members)) do
        run(style, batch)
    end
    return totals
end

---Computes the outermost reductions in `roots` for every scope, so that `value` then finds them.
---Those that are better taken term by term go to `reduce.together`.
---@param style AlongStyle
---@param scopes Scope[]
---@param roots Expr[]
function along.evaluate(style, scopes, roots)
    local members, seen = {}, {}
    for _, reduction in ipairs(expr.outermost(roots)) do
        local index = scopes[1].lane and scopes[1].lane.index
        local indices = direction.along(reduction, index, style.lanes)
        for _, scope in ipairs(indices and scopes or {}) do
            local fresh = not seen[scope:key(reduction)] and not scope:lookup(reduction)
            seen[scope:key(reduction)] = true
            if fresh and index and expr.bounds_use(assert(indices), index) then
                local results = scope:by_lane(reduction, false, function(single)
                    along.evaluate(style, { single }, { reduction })
                end)
                scope:define(reduction, results)
            elseif fresh then
                members[#members + 1] = member_of(scope, reduction, assert(indices))
            end
        end
    end
    for _, batch in ipairs(blocks.by_range(members)) do
        run(style, batch)
    end
    for _, member in ipairs(members) do
        reduce.finish(member.scope, member.reduction, member.total)
    end
    reduce.together(scopes, roots)
end

return along
