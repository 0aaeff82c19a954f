-- The points of several indices as one run of numbers, the last index the fastest.

local count = require("lib.count")
local expr = require("lib.expr")

local grid = {}

local UNKNOWN_STEP = 1 << 40

---Whether every index is sized, and none is known to be empty.
---@param indices Index[]
---@return boolean
function grid.is_box(indices)
    for _, index in ipairs(indices) do
        if not expr.is_sized(index) or index.extent == 0 then
            return false
        end
    end
    return true
end

---The indices that pass a test, and the others.
---@param indices Index[]
---@param test fun(index: Index): boolean?
---@return Index[], Index[]
function grid.split(indices, test)
    local passed, others = {}, {}
    for _, index in ipairs(indices) do
        table.insert(test(index) and passed or others, index)
    end
    return passed, others
end

---A test for `split`.
---@param indices Index[]
---@return fun(index: Index): boolean
function grid.among(indices)
    local ids = {}
    for _, index in ipairs(indices) do
        ids[index.id] = true
    end
    return function(index)
        return ids[index.id] == true
    end
end

---@param indices Index[]
---@param first Index?
---@param second Index?
---@return Index[] # those that are neither of these
function grid.without(indices, first, second)
    local kept = grid.split(indices, function(index)
        return index ~= first and index ~= second
    end)
    return kept
end

---The least distance, in elements, that any of the loads moves with `index`.
---@param loads Expr[]
---@param index Index
---@return integer
function grid.least_step(loads, index)
    local least = UNKNOWN_STEP
    for _, load in ipairs(loads) do
        local step = load.uses[index.id] and index.extent ~= 1 and expr.step(load, index)
        least = step and step ~= 0 and math.min(least, math.abs(step)) or least
    end
    return least
end

---A copy of `indices` in which the loads move least with the last.
---@param indices Index[]
---@param loads Expr[]
---@return Index[]
function grid.by_step(indices, loads)
    local sorted = { table.unpack(indices) }
    table.sort(sorted, function(a, b)
        return grid.least_step(loads, a) > grid.least_step(loads, b)
    end)
    return sorted
end

---@param scope Scope
---@param indices Index[]
---@return Count
function grid.points(scope, indices)
    local points = 1 ---@type Count
    for _, index in ipairs(indices) do
        points = count.mul(points, scope:extent(index))
    end
    return scope.unit:count("points", points)
end

---Quotient and remainder of a number that is not negative, by the cheaper unsigned division.
---@param unit Unit
---@param number Count
---@param by Count
---@return Count quotient, Count remainder
function grid.divide(unit, number, by)
    if by == 1 or count.known(number) then
        return count.div(number, by), count.mod(number, by)
    end
    number = unit:count("number", number)
    local unsigned = "u" .. unit.counter:sub(2)
    local quotient = unit:count("quotient", ("(%s)%s / (%s)"):format(unsigned, number, by))
    return quotient, unit:count("remainder", count.sub(number, count.mul(quotient, by)))
end

---Binds the indices to the point with this number.
---@param scope Scope
---@param indices Index[]
---@param number Count
---@return Scope
function grid.enter(scope, indices, number)
    for i = #indices, 1, -1 do
        local offset = number
        if i > 1 then
            number, offset = grid.divide(scope.unit, number, scope:extent(indices[i]))
        end
        scope = scope:past_start(indices[i], offset)
    end
    return scope
end

return grid
