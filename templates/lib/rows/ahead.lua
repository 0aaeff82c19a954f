-- Prefetching for loops that run along contiguous rows.

local access = require("lib.access")
local element = require("lib.element")
local expr = require("lib.expr")
local memory = require("lib.memory")

local ahead = {}

local LINE = 64

---The loads of `roots`, one for each array, that stream along `index` through memory of the
---caller's, and whose addresses can be found without reading any.
---@param roots Expr[]
---@param index Index
---@return Expr[]
function ahead.streams(roots, index)
    local found, seen = {}, {}
    expr.walk(roots, function(e)
        if e.op == "load" and not seen[e.array.id] and e.array.role ~= "temporary" then
            local step = expr.step(e, index) or 0
            local direct = #expr.find(e.args, "load") == 0
            if direct and step > 0 and step * element.bytes(e.type) <= LINE then
                seen[e.array.id], found[#found + 1] = true, e
            end
        end
        return e.op ~= "load" and e.op ~= "reduce"
    end)
    return found
end

---Asks for the lines of some elements of a stream.
---@param scope Scope at the first of them
---@param load Expr
---@param index Index
---@param elements integer
---@param distance integer bytes further on
---@param level integer? of the cache
function ahead.fetch(scope, load, index, elements, distance, level)
    local bytes = elements * expr.step(load, index) * element.bytes(load.type)
    local pointer = access.pointer(scope, load)
    for offset = 0, bytes - 1, LINE do
        local address = ("(const char *)(%s) + %d"):format(pointer, distance + offset)
        memory.prefetch(scope.unit, address, level)
    end
end

---Asks for the lines that lie `distance` bytes past a step's, in each stream of `roots`.
---@param scopes Scope[] one for each vector of the step
---@param roots Expr[]
---@param distance integer 0 to ask for none
function ahead.fetch_streams(scopes, roots, distance)
    local lane = assert(scopes[1].lane)
    for _, load in ipairs(distance > 0 and ahead.streams(roots, lane.index) or {}) do
        ahead.fetch(scopes[1], load, lane.index, #scopes * lane.lanes, distance)
    end
end

return ahead
