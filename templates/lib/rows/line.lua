-- The loops that take a run of one index a few vectors at a time, each element exactly once.

local count = require("lib.count")

---@class Step one turn of the loops
---@field at Count the index's value in the first lane
---@field lanes integer
---@field lives Count[] the live lanes of each vector
---@field main boolean whether it has all its vectors, whole
local Step = {}
Step.__index = Step

---@param scope Scope
---@param index Index
---@return Scope[] # one for each vector
function Step:scopes(scope, index)
    local scopes = {}
    for j, live in ipairs(self.lives) do
        local at = count.add(self.at, (j - 1) * self.lanes)
        scopes[j] = scope:at(index, at):across(index, self.lanes, live)
    end
    return scopes
end

---@param by Count
---@return Step # the same, further on
function Step:shift(by)
    local at = count.add(self.at, by)
    return setmetatable({ at = at, lanes = self.lanes, lives = self.lives, main = self.main }, Step)
end

local line = {}

---How many of `vectors` a run can use.
---@param length Count?
---@param lanes integer
---@param vectors integer
---@return integer
function line.vectors(length, lanes, vectors)
    local known = length and count.known(length)
    return known and math.max(1, math.min(vectors, (known + lanes - 1) // lanes)) or vectors
end

---@param unit Unit
---@param lanes integer
---@param vectors integer of a main step
---@param from Count
---@param length Count not negative
---@param body fun(step: Step)
function line.each(unit, lanes, vectors, from, length, body)
    local span = lanes * vectors
    local function run(at, lives, main)
        body(setmetatable({ at = at, lanes = lanes, lives = lives, main = main }, Step))
    end
    local function take(at, elements)
        local lives = {}
        for j = 1, count.ceil_div(elements, lanes) do
            lives[j] = math.min(lanes, elements - (j - 1) * lanes)
        end
        run(at, lives, elements == span)
    end
    local spare = count.mod(length, span)
    local rest = unit:count("rest", count.add(from, count.sub(length, spare)))
    if spare ~= length then
        unit:loop("at", from, rest, span, function(at)
            take(at, span)
        end)
    end
    if not count.known(spare) then
        local to = unit:count("to", count.add(from, length))
        unit:loop("at", rest, to, lanes, function(at)
            run(at, { unit:count("live", count.min(lanes, count.sub(to, at))) }, false)
        end)
    elseif spare > 0 then
        take(rest, spare)
    end
end

return line
