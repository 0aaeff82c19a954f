-- Running sums for a strip of columns, with the lanes along the strip: a few rows at a time, as
-- lib/rows/strip.lua reads them.

local Accumulator = require("lib.accumulator")
local ahead = require("lib.rows.ahead")
local blocks = require("lib.rows.blocks")
local choices = require("lib.choices")
local count = require("lib.count")
local line = require("lib.rows.line")
local operations = require("lib.operations")
local range = require("lib.scan.range")
local reduce = require("lib.reduce")
local strip = require("lib.rows.strip")

local across = {}

---Stores one row of a register tile.
---@param s Strip
---@param scopes Scope[] with the kept and the reduced index at that row
---@param statement Statement
---@param parts Accumulator[] the sums within the block
---@param bases Accumulator[] those before it
local function take_row(s, scopes, statement, parts, bases)
    local roots = statement.value.args
    ahead.fetch_streams(scopes, roots, s.prefetch)
    reduce.together(scopes, roots)
    for j, scope in ipairs(scopes) do
        parts[j]:step(scope:addend(roots[1], s.lanes))
    end
    for j, scope in ipairs(scopes) do
        local result = bases[j]:derive(s.lanes, function(field)
            return bases[j][field]
        end)
        result:merge(parts[j])
        scope:store(statement, result:finish())
    end
end

---@param s Strip
---@param scope Scope
---@param statement Statement
---@param totals Totals
---@param step Step
---@param lines Lines
local function take_tile(s, scope, statement, totals, step, lines)
    local unit, sum, accumulate = scope.unit, statement.value, scope.group.numerics.accumulate
    local place, wide, bases, parts = count.sub(step.at, scope.bound[s.column.id]), {}, {}, {}
    for j in ipairs(step.lives) do
        wide[j] = totals:load(count.add(place, (j - 1) * s.lanes), s.lanes)
        parts[j] = Accumulator.new(unit, sum, accumulate, s.lanes)
        bases[j] = parts[j]:derive(s.lanes, function(field, name)
            return operations.convert(unit, name, s.lanes, wide[j][field])
        end)
    end
    lines(function(first, length)
        unit:loop("term", 0, length, 1, function(term)
            local at = first:shift(sum.along, term)
            at = at:at(sum.indices[1], at.bound[sum.along.id])
            take_row(s, step:scopes(at, s.column), statement, parts, bases)
        end)
    end)
    for j, total in ipairs(wide) do
        total:merge(parts[j])
        totals:save(count.add(place, (j - 1) * s.lanes), total)
    end
end

---@param s Strip
---@param scope Scope at the first column
---@param statement Statement
---@param totals Totals for the strip, from place 0
function across.emit(s, scope, statement, totals)
    local unit, sum, from = scope.unit, statement.value, scope.bound[s.column.id]
    local parts = range.of(scope, sum)
    local function before()
        return parts.before
    end
    strip.accumulate(choices.with(s, { narrow = before }), scope:at(sum.along, 0), { totals })
    blocks.each(scope, { parts.results }, s.depth, function(lines)
        line.each(unit, s.lanes, s.vectors, from, s.width, function(step)
            take_tile(s, scope, statement, totals, step, lines)
        end)
    end)
    scope:loops({ parts.empty }, function(at)
        line.each(unit, s.lanes, 1, from, s.width, function(step)
            local zero = operations.constant(unit, sum.type, s.lanes, 0)
            step:scopes(at, s.column)[1]:store(statement, zero)
        end)
    end)
end

return across
