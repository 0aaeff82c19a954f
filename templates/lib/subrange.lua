-- An index that stands in for another over a part of its range.

local count = require("lib.count")

local subrange = {}

---@param value Count a word
---@return Expr # a stand-in for which `Scope:count` gives `value`
local function bound(value)
    local op = count.known(value) and "const" or "size"
    local e = { op = op, type = "i64", args = {}, uses = {}, value = value, name = value }
    e.id = "bound " .. value
    return e --[[@as Expr]]
end

---`index` with another range.
---@param scope Scope
---@param index Index
---@param from Count
---@param to Count not below `from`
---@return Index
function subrange.of(scope, index, from, to)
    return {
        id = index.id,
        name = index.name,
        role = index.role,
        start = bound(scope.unit:count("from", from)),
        stop = bound(scope.unit:count("to", to)),
        extent = count.known(count.sub(to, from)),
        typical = index.typical,
        uniform = true,
    }
end

return subrange
