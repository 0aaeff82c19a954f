-- Prefetches the rows to come during the passes over the present ones, which would otherwise leave
-- memory idle. Each pass fetches a share in proportion to its work.

local ahead = require("lib.rows.ahead")
local cost = require("lib.cost")
local count = require("lib.count")
local expr = require("lib.expr")

local upcoming = {}

local SHARE_BITS = 3
local SHARES = 1 << SHARE_BITS

---Prefetches from where a loop along `row` stands, which takes `elements` a step.
---@alias Fetch fun(row: Scope, at: Count, elements: integer)

---The loops of a pass that have a single index: each with what is computed in it.
---@param pass Pass
---@param stores boolean whether stores count
---@return { index: Index, roots: Expr[] }[]
local function single_loops(pass, stores)
    local loops = pass.producer and single_loops(pass.producer, stores) or {}
    local roots = (stores and expr.accesses or expr.values)(pass.statements)
    if #pass.indices == 1 then
        loops[#loops + 1] = { index = pass.indices[1], roots = roots }
    end
    for _, reduction in ipairs(#pass.indices == 0 and expr.outermost(roots) or {}) do
        if #reduction.indices == 1 then
            loops[#loops + 1] = { index = reduction.indices[1], roots = reduction.args }
        end
    end
    return loops
end

---@param list Pass[]
---@param style RowsStyle
---@return { load: Expr, index: Index }[] # one for each array that is taken in order
local function streams_of(list, style)
    local found, seen = {}, {}
    for _, pass in ipairs(list) do
        for _, loop in ipairs(single_loops(pass, style.next_rows == "all" and not style.streams)) do
            for _, load in ipairs(ahead.streams(loop.roots, loop.index)) do
                if load.uses[style.row.id] and loop.index.uniform and not seen[load.array.id] then
                    seen[load.array.id], found[#found + 1] =
                        true, { load = load, index = loop.index }
                end
            end
        end
    end
    return found
end

---@param style RowsStyle
---@param streams { load: Expr, index: Index }[]
---@param first integer the shares before this pass's
---@param shares integer
---@return Fetch
local function fetcher(style, streams, first, shares)
    return function(row, at, elements)
        for _, each in ipairs(streams) do
            local start = row:count(each.index.start)
            local before = count.mul(first, row:extent(each.index))
            local scaled = count.add(before, count.mul(shares, count.sub(at, start)))
            local place = count.add(start, ("((%s) >> %d)"):format(scaled, SHARE_BITS))
            local there = row:shift(style.row, style.rows or 1):at(each.index, place)
            local length = (elements * shares + SHARES - 1) // SHARES
            ahead.fetch(there, each.load, each.index, length, 0, style.level)
        end
    end
end

---@param list Pass[]
---@param style RowsStyle
---@return table<integer, Fetch> # by pass, for those that fetch anything
function upcoming.fetchers(list, style)
    if not style.row or (style.next_rows or "no") == "no" then
        return {}
    end
    local done, fetchers, streams = { 0 }, {}, streams_of(list, style)
    for i, pass in ipairs(list) do
        done[i + 1] = done[i]
        for _, loop in ipairs(pass.settles and {} or single_loops(pass, false)) do
            done[i + 1] = done[i + 1] + cost.code(loop.roots) * (pass.prepares and 2 or 1)
        end
    end
    for i in ipairs(#streams > 0 and done[#done] > 0 and list or {}) do
        local first = math.floor(SHARES * done[i] / done[#done] + 0.5)
        local shares = math.floor(SHARES * done[i + 1] / done[#done] + 0.5) - first
        fetchers[i] = shares > 0 and fetcher(style, streams, first, shares) or nil
    end
    return fetchers
end

return upcoming
