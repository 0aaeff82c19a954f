-- pow with a small constant exponent, whole or half-way between, by products and a square root.

local raise = {}

---@type table<string, MathsRoutine>
raise.routines = {}

local LARGEST_CONSTANT = 16

---The name of the routine for a constant exponent, if that is a small multiple of a half.
---@param y number
---@return string?
function raise.routine_for(y)
    local halves = math.abs(y) <= LARGEST_CONSTANT and math.tointeger(2 * y)
    if not halves or halves == 0 then
        return nil
    end
    return ("pow_%s%d"):format(y < 0 and "minus_" or "", math.abs(halves))
end

---Adds lines that raise `base` to a whole power in `p`. `low` carries what their rounding loses.
---@param lines string[]
---@param n integer at least 1
local function multiply_out(lines, n)
    local function step(factor, cross)
        lines[#lines + 1] = ("next = p * %s;"):format(factor)
        lines[#lines + 1] = ("low = %s + $product_error(p, %s, next);"):format(cross, factor)
        lines[#lines + 1] = "p = next;"
    end
    if n > 1 then
        multiply_out(lines, n // 2)
        step("p", "(p + p) * low")
        if n % 2 == 1 then
            step("base", "low * base + p * base_low")
        end
    end
end

-- At zero, infinity and NaN the correction is spoilt, and is left out.
local WHOLE_POWER = [[
$F base_low = %s, low = base_low, next;
%s
p = $abs(low) < $abs(p) ? p + low : p;]]

---@param y number
---@return string
local function constant_power(y)
    local whole, lines = math.floor(math.abs(y)), {}
    local has_root = whole ~= math.abs(y)
    if has_root then -- pow has no NaN for these two, and no sign
        lines[1] = "x = x == 0 || x == -$inf ? $abs(x) : x;"
    end
    if whole == 0 then
        return lines[1] .. (y > 0 and "\nreturn $sqrt(x);" or "\nreturn 1 / $sqrt(x);")
    end
    lines[#lines + 1] = ("$F base = %s, p = base;"):format(y > 0 and "x" or "1 / x")
    if whole > 1 then
        local steps = {}
        multiply_out(steps, whole)
        local lost = y > 0 and "0" or "$lost_by_inverse(x, base)"
        lines[#lines + 1] = WHOLE_POWER:format(lost, table.concat(steps, "\n"))
    end
    lines[#lines + 1] = has_root and "return p * $sqrt(base);" or "return p;"
    return table.concat(lines, "\n")
end

for halves = -2 * LARGEST_CONSTANT, 2 * LARGEST_CONSTANT do
    local name = raise.routine_for(halves / 2)
    if name then
        raise.routines[name] = {
            body = function()
                return constant_power(halves / 2)
            end,
        }
    end
end

return raise
