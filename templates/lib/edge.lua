-- A contiguous vector that crosses an end of its line, for every type, target and boundary word.
-- The line's end and what lies beyond it are put side by side, and the vector is read from there.

local Unit = require("lib.unit")
local memory = require("lib.memory")
local shuffle = require("lib.shuffle")

local edge = {}

local HELPER = [[OUTLINE $V $name(const $T *line, i64 first, i64 n, $T pad) {
    $T both[2 * $lanes];
    if (n <= $lanes || first < -$lanes || first > n) {
#pragma nounroll
        for (i64 i = first; i < first + $lanes; i++) both[i - first] = $element;
        return $short;
    }
    const $V pair[2] = {first < 0 ? $before : $tail, first < 0 ? $head : $after};
    __builtin_memcpy(both, pair, sizeof both);
    return $long;
}]]

---@class Crossing
---@field array Array not of bool
---@field lanes integer
---@field line string the address of the line's first element
---@field first Count the first lane's subscript. Some live lane's is outside the line.
---@field extent Count
---@field pad string
---@field fold string? the function that takes a subscript into the line, unless it is padded

---@param unit Unit
---@param crossing Crossing
---@return string
function edge.load(unit, crossing)
    local name, lanes, boundary = crossing.array.type, crossing.lanes, crossing.array.boundary
    local c_type = unit:type(name, lanes)
    local helper = ("edge_%s_%s"):format(boundary, c_type)
    local function at(pointer)
        return memory.load(unit, name, lanes, pointer)
    end
    local function reversed(pointer)
        return shuffle.reverse(at(pointer), lanes)
    end
    unit:need(helper, function()
        local v = { V = c_type, T = name, name = helper, lanes = lanes }
        v.head, v.tail = at("line"), at("line + n - " .. lanes)
        v.short, v.long =
            at("both"), at(("both + %d + (first < 0 ? first : first - n)"):format(lanes))
        v.element = crossing.fold and ("line[%s(i, n)]"):format(crossing.fold)
            or "(u64)i < (u64)n ? line[i] : pad"
        if boundary == "clamp" then
            v.before, v.after = ("(%s)line[0]"):format(c_type), ("(%s)line[n - 1]"):format(c_type)
        elseif boundary == "wrap" then
            v.before, v.after = v.tail, v.head
        elseif boundary == "mirror" then
            v.before, v.after = reversed("line + 1"), reversed("line + n - 1 - " .. lanes)
        else
            v.before, v.after = ("(%s)pad"):format(c_type), ("(%s)pad"):format(c_type)
        end
        return Unit.fill(HELPER, v)
    end)
    local arguments = { crossing.line, crossing.first, crossing.extent, crossing.pad }
    return ("%s(%s)"):format(helper, table.concat(arguments, ", "))
end

return edge
