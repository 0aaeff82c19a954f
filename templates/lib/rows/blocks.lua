-- The terms of a reduction in blocks, none of them empty.

local Depth = require("lib.depth")
local count = require("lib.count")

local blocks = {}

---Writes the loops of a block around its last index, which `body` gets at its first value.
---@alias Lines fun(body: fun(scope: Scope, terms: Count))

---@param scope Scope
---@param indices Index[] outermost first
---@param terms integer about how many a block should have
---@param body fun(lines: Lines, first: Scope) `first` stands at the block's start
function blocks.each(scope, indices, terms, body)
    for _, index in ipairs(indices) do
        if index.extent == 0 then
            return
        end
    end
    for i = 2, #indices do
        if not indices[i].uniform then
            return scope:loops({ indices[1] }, function(inner)
                blocks.each(inner, { table.unpack(indices, 2) }, terms, body)
            end)
        end
    end
    local unit, depth = scope.unit, Depth.new(scope, indices, terms)
    local function run(block)
        local first, left = depth.axis:enter(scope, block)
        body(function(visit)
            depth:lines(first, left, function(at, _, length)
                visit(at, length)
            end)
        end, first)
    end
    unit:when(count.at_least(depth.axis.extent, 1), function()
        unit:loop("block", 0, depth.axis.tiles, 1, run)
    end)
end

---A scope in which `indices` stand where `leaders` do in `at`.
---@param scope Scope
---@param indices Index[]
---@param at Scope
---@param leaders Index[] with the same ranges
---@return Scope
function blocks.follow(scope, indices, at, leaders)
    for i, index in ipairs(indices) do
        scope = scope:at(index, at.bound[leaders[i].id])
    end
    return scope
end

---Sorts reductions into those that can share their loops.
---@param members { scope: Scope, indices: Index[] }[]
---@return table[][] # the same members
function blocks.by_range(members)
    local batches, by_key = {}, {}
    for _, member in ipairs(members) do
        local parts, probe = {}, member.scope
        for i, index in ipairs(member.indices) do
            parts[i] = probe:key(index.start) .. " " .. probe:key(index.stop)
            probe = probe:at(index, "own")
        end
        local key = table.concat(parts, " ")
        if not by_key[key] then
            by_key[key] = {}
            batches[#batches + 1] = by_key[key]
        end
        table.insert(by_key[key], member)
    end
    return batches
end

return blocks
