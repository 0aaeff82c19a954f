-- Groups whose statements run over the same box of indices, each point apart from the others.

local expr = require("lib.expr")
local grid = require("lib.grid")
local reduce = require("lib.reduce")

---@class Siblings
---@field indices Index[] the outputs are most nearly contiguous in the last
---@field values Expr[]
---@field loads Expr[]
---@field accesses Expr[] loads and targets

local siblings = {}

---@param group Group
---@return Siblings? form, string? reason if there is none
function siblings.of(group)
    local values, targets = {}, {}
    for i, statement in ipairs(group.statements) do
        values[i], targets[i] = statement.value, statement.target
        if statement.array.role == "temporary" or #statement.indices ~= #group.outer then
            return nil, "its statements are not siblings"
        elseif statement.value.along then
            return nil, "it is a cumsum"
        end
    end
    if #group.outer == 0 or not grid.is_box(group.outer) then
        return nil, "its results do not fill a box"
    end
    local loads = expr.find(values, "load")
    return {
        indices = grid.by_step(group.outer, targets),
        values = values,
        loads = loads,
        accesses = table.move(loads, 1, #loads, #targets + 1, targets),
    }
end

---Afterwards the scopes know the statement's target as what was stored.
---@param statement Statement
---@param packets Packet[]
---@param results string[][] by packet
local function store_packets(statement, packets, results)
    if statement.array.updated then
        packets[1].scopes[1]:forget(statement.array)
    end
    for j, packet in ipairs(packets) do
        packet:store(statement, results[j])
        for position, scope in ipairs(packet.scopes) do
            scope:define(statement.target, results[j][position])
        end
    end
end

---Computes and stores the statements, with all the packets' loads ahead of their stores.
---@param statements Statement[]
---@param packets Packet[]
---@param scopes Scope[] of all of them
---@param values Expr[]
function siblings.store(statements, packets, scopes, values)
    local first = 1
    while first <= #statements do
        local last = expr.independent_run(statements, first)
        reduce.together(scopes, { table.unpack(values, first, last) })
        local results = {}
        for i = first, last do
            results[i] = {}
            for j, packet in ipairs(packets) do
                results[i][j] = packet:values(values[i])
            end
        end
        for i = first, last do
            store_packets(statements[i], packets, results[i])
        end
        first = last + 1
    end
end

return siblings
