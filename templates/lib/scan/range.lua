-- The parts of a cumsum's range. Its terms may start before the first result, or after it.

local count = require("lib.count")
local subrange = require("lib.subrange")

local range = {}

---Whether the first result is just the first term.
---@param sum Expr
---@return boolean
function range.is_plain(sum)
    return sum.indices[1].start == sum.along.start
end

---@class ScanRange
---@field before Index the terms that come before the first result, by the reduced index
---@field empty Index the results that have no term, by the kept index
---@field results Index the others, each with the term at its own place

---@param scope Scope
---@param sum Expr
---@return ScanRange
function range.of(scope, sum)
    local unit, term, kept = scope.unit, sum.indices[1], sum.along ---@cast kept Index
    if range.is_plain(sum) then
        local none = subrange.of(scope, term, 0, 0)
        return { before = none, empty = none, results = kept }
    end
    local origin, from = scope:count(term.start), unit:count("from", scope:count(kept.start))
    local to = unit:count("to", count.add(from, scope:extent(kept)))
    local first = unit:count("first", count.min(count.max(origin, from), to))
    local reached = ("%s < %s ? %s : %s"):format(first, to, first, origin)
    return {
        before = subrange.of(scope, term, origin, reached),
        empty = subrange.of(scope, kept, from, first),
        results = subrange.of(scope, kept, first, to),
    }
end

return range
