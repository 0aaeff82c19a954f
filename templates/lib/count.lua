-- Arithmetic on 64-bit counts that are known now (integers) or only at the call (C text).
-- What is known folds, so one template text serves fixed and run-time sizes.

---@alias Count integer|string
---@alias Condition boolean|string

local count = {}

---@param x Count|Condition
---@return string
local function operand(x)
    local text = tostring(x)
    return (text:match("^[%w_]+$") or text:match("^[%w_]*%b()$")) and text or "(" .. text .. ")"
end

---@param x Count
---@return integer? value if it is known now
function count.known(x)
    return type(x) == "number" and x or nil
end

local known = count.known

---@param a Count
---@param b Count
---@return Count
function count.add(a, b)
    if known(a) and known(b) then
        return known(a) + known(b)
    elseif a == 0 or b == 0 then
        return a == 0 and b or a
    end
    return a .. " + " .. b
end

---@param a Count
---@param b Count
---@return Count
function count.sub(a, b)
    if known(a) and known(b) then
        return known(a) - known(b)
    end
    return b == 0 and a or a .. " - " .. operand(b)
end

---@param a Count
---@param b Count
---@return Count
function count.mul(a, b)
    if known(a) and known(b) then
        return known(a) * known(b)
    elseif a == 0 or b == 0 then
        return 0
    elseif a == 1 or b == 1 then
        return a == 1 and b or a
    end
    return operand(a) .. " * " .. operand(b)
end

---Rounds down; `a` is not negative and `b` is positive, as for the three below.
---@param a Count
---@param b Count
---@return Count
function count.div(a, b)
    if known(a) and known(b) then
        return known(a) // known(b)
    end
    return (b == 1 or a == 0) and a or "(" .. operand(a) .. " / " .. operand(b) .. ")"
end

---@param a Count
---@param b Count
---@return Count
function count.mod(a, b)
    if known(a) and known(b) then
        return known(a) % known(b)
    end
    return (b == 1 or a == 0) and 0 or "(" .. operand(a) .. " % " .. operand(b) .. ")"
end

---@param a Count
---@param b Count
---@return Count
function count.ceil_div(a, b)
    return count.div(count.add(a, count.sub(b, 1)), b)
end

---@param a Count
---@param b Count
---@return Count
function count.round_up(a, b)
    return count.mul(count.ceil_div(a, b), b)
end

---@param a Count
---@param b Count
---@return Count
function count.min(a, b)
    if known(a) and known(b) then
        return a < b and a or b
    end
    return a == b and a or ("lesser(%s, %s)"):format(a, b)
end

---@param a Count
---@param b Count
---@return Count
function count.max(a, b)
    if known(a) and known(b) then
        return a > b and a or b
    end
    return a == b and a or ("greater(%s, %s)"):format(a, b)
end

---Parts a sum into the constants that it ends in, and the rest.
---@param x Count
---@return Count rest, integer constant
function count.split(x)
    if type(x) == "number" then
        return 0, x
    end
    local head, sign, digits = x:match("^([^?<>&|]+) ([+-]) (%-?%d+)$")
    if not head then
        return x, 0
    end
    local rest, constant = count.split(head)
    return rest, constant + (sign == "+" and 1 or -1) * math.tointeger(digits)
end

---@param a Count
---@param b Count
---@return Condition
function count.at_least(a, b)
    if known(a) and known(b) then
        return a >= b
    end
    return a == b or a .. " >= " .. b
end

---@param a Count
---@param b Count
---@return Condition
function count.below(a, b)
    if known(a) and known(b) then
        return a < b
    end
    return ("%s < %s"):format(a, b)
end

---@param a Count
---@param b Count
---@return Condition
function count.equal(a, b)
    if a == b or known(a) and known(b) then
        return a == b
    end
    return ("%s == %s"):format(a, b)
end

---@param a Condition
---@param b Condition
---@return Condition
function count.both(a, b)
    if type(a) == "string" and type(b) == "string" then
        return operand(a) .. " && " .. operand(b)
    end
    return a and b and (a == true and b or a)
end

---@param conditions Condition[]
---@return Condition
function count.all(conditions)
    local all = true ---@type Condition
    for _, condition in ipairs(conditions) do
        all = count.both(all, condition)
    end
    return all
end

---@param condition Condition
---@return Condition
function count.negate(condition)
    return type(condition) == "string" and "!" .. operand(condition) or not condition
end

---@param condition Condition
---@param a Count if it holds
---@param b Count
---@return Count
function count.pick(condition, a, b)
    if type(condition) == "string" and a ~= b then
        return ("(%s ? %s : %s)"):format(condition, a, b)
    end
    return condition and a or b
end

---The least power of two that is at least `n`.
---@param n integer
---@return integer
function count.power_of_two(n)
    local power = 1
    while power < n do
        power = power * 2
    end
    return power
end

return count
