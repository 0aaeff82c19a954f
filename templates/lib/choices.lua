-- What templates' spaces have in common: lists of values, points, and the sizes that guide them.

local choices = {}

---The values below `limit`, and the first that reaches it: larger ones would give the same code.
---@param values integer[] rising
---@param limit number?
---@return integer[]
function choices.up_to(values, limit)
    local kept = {}
    for i, value in ipairs(values) do
        kept[i] = value
        if limit and value >= limit then
            break
        end
    end
    return kept
end

---@param from integer
---@param to integer
---@return integer[]
function choices.range(from, to)
    local values = {}
    for value = from, to do
        values[#values + 1] = value
    end
    return values
end

---A copy of `point` with some parameters changed.
---@generic T: table
---@param point T
---@param changes table
---@return T
function choices.with(point, changes)
    local result = {}
    for _, from in ipairs({ point, changes }) do
        for name, value in pairs(from) do
            result[name] = value
        end
    end
    return result
end

---The likely number of points of some loops.
---@param indices Index[]
---@return number
function choices.typical(indices)
    local points = 1.0
    for _, index in ipairs(indices) do
        points = points * index.typical
    end
    return points
end

---The number of points of some loops, if it is fixed.
---@param indices Index[]
---@return number?
function choices.fixed(indices)
    for _, index in ipairs(indices) do
        if not index.extent then
            return nil
        end
    end
    return choices.typical(indices)
end

---As `fixed`, but infinite if only the call knows it.
---@param indices Index[]
---@return number
function choices.most(indices)
    return choices.fixed(indices) or math.huge
end

---Values for the work that is worth a thread (see `frame.threads`). A library tuned for one thread
---still gets one, since its user may ask for more.
---@param machine Machine
---@param usual integer the work of a few microseconds
---@param work number? the whole, if it is fixed
---@return integer[]
function choices.grains(machine, usual, work)
    if machine.threads == 1 then
        return { 4 * usual }
    elseif work and work >= 16 * usual * machine.threads then
        return { usual }
    end
    local grains = { usual // 4, usual, 4 * usual, 16 * usual }
    return choices.up_to(grains, work and work / 2 + 1)
end

return choices
