-- Delay lines in registers. Of the reads of one array that differ only in how many steps they look
-- back, the latest is loaded, and the others are what it was. A statement's own results go the same
-- way, so that no step waits for memory.

local count = require("lib.count")
local expr = require("lib.expr")
local form = require("lib.recurrence.form")
local operations = require("lib.operations")

---@class DelayLine
---@field head Expr the latest read; for the statement's own results, its target
---@field is_own boolean
---@field loads Expr[] the others
---@field lags table<integer, integer> by a load's id: the steps that it is behind the head
---@field length integer

---@class Delays
---@field private lines DelayLine[]
---@field private registers string[][] by line, then by lag
local Delays = {}
Delays.__index = Delays

local LONGEST = 8

---@param subscript Expr
---@param along Index
---@return integer? # n, if the subscript is `along + n`
local function offset_of(subscript, along)
    local moved, by = subscript.args[1], subscript.args[2]
    if subscript.op == "index" then
        return subscript.index == along and 0 or nil
    elseif by and by.op == "const" and moved.op == "index" and moved.index == along then
        local sign = ({ add = 1, sub = -1 })[subscript.op]
        return sign and sign * math.tointeger(by.value) or nil
    end
    return nil
end

---@param load Expr
---@param along Index
---@param shared table<integer, true> the ids of the statement's indices
---@return string? key equal for the reads of one line
---@return integer offset
local function line_of(load, along, shared)
    local key, offset = { load.array.id }, nil ---@type Count[], integer?
    for id in pairs(load.uses) do
        if not shared[id] then
            return nil, 0
        end
    end
    for d, subscript in ipairs(load.args) do
        if subscript.uses[along.id] and (offset or not offset_of(subscript, along)) then
            return nil, 0
        end
        offset = offset or offset_of(subscript, along)
        key[d + 1] = subscript.uses[along.id] and "along" or subscript.id
    end
    return offset and table.concat(key, " "), offset or 0
end

---The delay lines of a statement that runs along an index.
---@param statement Statement
---@param along Index
---@return DelayLine[]
function Delays.find(statement, along)
    local sign, shared = statement.recurrence and statement.recurrence.backward and -1 or 1, {}
    for _, index in ipairs(statement.indices) do
        shared[index.id] = true
    end
    local reads, lines, loads = {}, {}, {}
    expr.walk({ statement.target, statement.value }, function(e)
        loads[#loads + 1] = e.op == "load" and e or nil
        return e.op ~= "reduce" -- an empty one vouches for none of its reads
    end)
    for _, load in ipairs(loads) do
        local key, offset = line_of(load, along, shared)
        if key then
            reads[key] = reads[key] or {}
            table.insert(reads[key], { load = load, time = sign * offset })
        end
    end
    for _, members in pairs(reads) do
        table.sort(members, function(x, y)
            return x.time > y.time
        end)
        local head = members[1]
        local line =
            { head = head.load, is_own = head.load == statement.target, loads = {}, lags = {} }
        for _, member in ipairs(members) do
            local lag = head.time - member.time
            if lag > 0 and lag <= LONGEST then
                line.lags[member.load.id], line.length = lag, lag
                table.insert(line.loads, member.load)
            end
        end
        if line.length and (line.is_own or head.load.array ~= statement.array) then
            lines[#lines + 1] = line
        end
    end
    return lines
end

---Whether the lines give every earlier result that the statement reads, so that stores can wait.
---@param statement Statement
---@param lines DelayLine[]
---@return boolean
function Delays.cover(statement, lines)
    for _, load in ipairs(form.own_reads(statement)) do
        local covered = load == statement.target
        for _, line in ipairs(lines) do
            covered = covered or line.lags[load.id] ~= nil
        end
        if not covered then
            return false
        end
    end
    return true
end

---Declares the registers, and fills each that a step will read with what that step would load.
---@param scope Scope with the shared indices bound, and lanes across one of them or none
---@param statement Statement
---@param along Index
---@param lines DelayLine[]
---@return Delays
function Delays.new(scope, statement, along, lines)
    local unit, registers = scope.unit, {}
    local backward = statement.recurrence and statement.recurrence.backward
    for n, line in ipairs(lines) do
        local lanes = scope:varies(line.head) and scope.lane.lanes or nil
        registers[n] = {}
        for lag = 1, line.length do
            local name = unit:fresh("delayed")
            unit:line("%s %s = 0;", operations.type(unit, line.head.type, lanes), name)
            registers[n][lag] = name
        end
        for _, load in ipairs(line.loads) do
            for turn = 0, line.lags[load.id] - 1 do
                local at = scope:at(along, form.step_at(scope, along, backward, turn))
                unit:choose({
                    count.at_least(scope:extent(along), turn + 1),
                    function()
                        unit:line(
                            "%s = %s;",
                            registers[n][line.lags[load.id] - turn],
                            at:value(load)
                        )
                    end,
                })
            end
        end
    end
    return setmetatable({ lines = lines, registers = registers }, Delays)
end

---Makes the delayed values known at a step, and gives what then moves the lines on.
---@param scope Scope at the step
---@return fun(result: string) advance
function Delays:enter(scope)
    local unit, heads = scope.unit, {}
    for n, line in ipairs(self.lines) do
        local c_type = operations.type(
            unit,
            line.head.type,
            scope:varies(line.head) and scope.lane.lanes or nil
        )
        for _, load in ipairs(line.loads) do
            scope:define(
                load,
                unit:constant(c_type, "earlier", self.registers[n][line.lags[load.id]])
            )
        end
        heads[n] = not line.is_own and scope:value(line.head)
    end
    return function(result)
        for n, registers in ipairs(self.registers) do
            for lag = #registers, 1, -1 do
                unit:line("%s = %s;", registers[lag], registers[lag - 1] or heads[n] or result)
            end
        end
    end
end

return Delays
