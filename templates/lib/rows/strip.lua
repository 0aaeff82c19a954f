-- Reductions for a strip of columns, with the lanes along the strip. The terms are read nearly in
-- the order of memory: a few rows of the whole strip at a time, which are then added to totals that
-- stay in the cache.

local Accumulator = require("lib.accumulator")
local abreast = require("lib.abreast")
local ahead = require("lib.rows.ahead")
local blocks = require("lib.rows.blocks")
local count = require("lib.count")
local line = require("lib.rows.line")
local operations = require("lib.operations")
local reduce = require("lib.reduce")

local strip = {}

---@class Strip
---@field column Index
---@field width Count columns, from the bound one on
---@field place Count of the first column in the totals
---@field lanes integer
---@field vectors integer of a register tile
---@field depth integer rows at a time
---@field prefetch integer bytes ahead
---@field narrow (fun(index: Index): Index)? cuts the range of a reduction's outermost loop
---@field view (fun(scope: Scope, reduced: Index): Scope)? where a vector of terms is really found

---@class StripMember
---@field scope Scope
---@field indices Index[]
---@field totals Totals

---Takes one row of a register tile into its accumulators.
---@param s Strip
---@param member StripMember
---@param scopes Scope[]
---@param parts Accumulator[]
---@param offset Count of the row in its block
local function take_row(s, member, scopes, parts, offset)
    local roots, name = member.totals.reduction.args, parts[1].position_type
    local position = name
        and operations.splat(scopes[1].unit, name, s.lanes, ("(%s)(%s)"):format(name, offset))
    for j, scope in ipairs(s.view and scopes or {}) do
        scopes[j] = s.view(scope, member.indices[1])
    end
    ahead.fetch_streams(scopes, roots, s.prefetch)
    reduce.together(scopes, roots)
    abreast.maths(scopes, roots)
    for j, scope in ipairs(scopes) do
        parts[j]:step(scope:addend(roots[1], s.lanes), position)
    end
end

---@param totals Totals
---@param place Count
---@param part Accumulator
---@param offset Count of the block in the reduction's range
local function flush(totals, place, part, offset)
    local total = totals:load(place, part.lanes)
    if not total.position then
        total:merge(part)
        return totals:save(place, total)
    end
    -- Most blocks hold no new best. The first fills every lane.
    local holds = operations.every(part.lanes, "~" .. total:beats(part.value, total.value))
    part.unit:block(("if (!%s || %s[0] < 0)"):format(holds, total.position), function()
        local within = operations.convert(part.unit, "i64", part.lanes, part.position)
        total:step(part.value, ("(%s)"):format(count.add(within, offset)))
        totals:save(place, total)
    end)
end

---@param s Strip
---@param members StripMember[] whose ranges are equal
---@param step Step
---@param lines Lines
---@param offset Count of the block in the reduction's range
local function take_tile(s, members, step, lines, offset)
    local scope, leaders, parts = members[1].scope, members[1].indices, {}
    local unit, accumulate = scope.unit, scope.group.numerics.accumulate
    for m, member in ipairs(members) do
        parts[m] = {}
        for j in ipairs(step.lives) do
            parts[m][j] = Accumulator.new(unit, member.totals.reduction, accumulate, s.lanes, true)
        end
    end
    lines(function(first, terms)
        unit:loop("term", 0, terms, 1, function(term)
            local at = first:shift(leaders[#leaders], term)
            for m, member in ipairs(members) do
                local placed = blocks.follow(scope, member.indices, at, leaders)
                take_row(s, member, step:scopes(placed, s.column), parts[m], term)
            end
        end)
    end)
    local place = count.add(s.place, count.sub(step.at, scope.bound[s.column.id]))
    for m, member in ipairs(members) do
        for j, part in ipairs(parts[m]) do
            flush(member.totals, count.add(place, (j - 1) * s.lanes), part, offset)
        end
    end
end

---Fills the strip's totals.
---@param s Strip
---@param scope Scope at the first column
---@param list Totals[]
function strip.accumulate(s, scope, list)
    local members, from = {}, scope.bound[s.column.id]
    for i, totals in ipairs(list) do
        members[i] = { scope = scope, indices = totals.reduction.indices, totals = totals }
        totals:clear(s.place, s.width, s.lanes)
    end
    for _, batch in ipairs(blocks.by_range(members)) do
        local indices = { table.unpack(batch[1].indices) }
        local start = scope:count(indices[1].start)
        indices[1] = s.narrow and s.narrow(indices[1]) or indices[1]
        blocks.each(scope, indices, s.depth, function(lines, first)
            line.each(scope.unit, s.lanes, s.vectors, from, s.width, function(step)
                take_tile(s, batch, step, lines, count.sub(first.bound[indices[1].id], start))
            end)
        end)
    end
end

return strip
