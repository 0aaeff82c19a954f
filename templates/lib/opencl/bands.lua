-- How a kernel that does all of a group's work moves through its arrays, so that a call with host
-- pointers can run it in slices while they travel. runtime/call.h has the other side.

local count = require("lib.count")
local element = require("lib.element")
local expr = require("lib.expr")
local grid = require("lib.grid")

---@class BandCounts
---@field work_groups Count? of a band, 1 by default
---@field points Count? of work that a band does, 1 by default
---@field each Count? points of work at each place of the grid, 1 by default

-- The bands of work-groups take the points of work in order, and those follow a grid of indices.
---@class Bands
---@field indices Index[] of the grid, the last the fastest
---@field values integer of the first index at each place
---@field counts fun(scope: Scope): BandCounts

local bands = {}

local WHOLE, NOTHING = "{1e30, 0}", "{0, 0}"

---@param group Group
---@param indices Index[]
---@param counts fun(scope: Scope): BandCounts
---@param values integer? 1 by default
---@return Bands? nil if the statements do not all follow such a grid
function bands.over(group, indices, counts, values)
    local moving = grid.split(indices, function(index)
        return index.extent ~= 1
    end)
    if moving[1] and grid.among(group.outer)(moving[1]) and grid.is_box(moving) then
        return { indices = moving, values = values or 1, counts = counts }
    end
end

-- Doubles are exact for any array that exists, and cannot overflow for those that do not.
---@param scope Scope
---@param e Expr
---@return string
local function real(scope, e)
    return ("(f64)(%s)"):format(scope:count(e))
end

---@param a string?
---@param b string
---@return string
local function greater(a, b)
    return ("__builtin_fmax(%s, %s)"):format(a, b)
end

---A subscript is at most `base + slope * last` while `lead` is at most `last`.
---@param scope Scope
---@param e Expr
---@param lead Index
---@return integer? slope, string? base nil if no such bound is known
local function bound(scope, e, lead)
    local a, b = e.args[1], e.args[2]
    if expr.is_size(e) then
        return 0, real(scope, e)
    elseif e.op == "index" and e.index == lead then
        return 1, "0"
    elseif e.op == "index" and expr.is_sized(e.index) then
        return 0, ("(%s - 1)"):format(real(scope, e.index.stop))
    elseif e.op == "mul" and a.op == "const" then
        a, b = b, a
    end
    if e.op ~= "add" and e.op ~= "sub" and e.op ~= "mul" then
        return nil
    end
    local slope, base = bound(scope, a, lead)
    if slope and e.op == "add" then
        local more, rest = bound(scope, b, lead)
        return more and slope + more, more and ("(%s + %s)"):format(base, rest)
    elseif slope and e.op == "sub" and expr.is_size(b) then
        return slope, ("(%s - %s)"):format(base, real(scope, b))
    elseif slope and e.op == "mul" and b.op == "const" and b.value > 0 and b.value <= 64 then
        return slope * math.tointeger(b.value), ("(%s * %d)"):format(base, b.value)
    end
end

---@param scope Scope
---@param load Expr
---@param order Bands
---@return string start, string pitch in elements
local function reach(scope, load, order)
    local array, lead, start, pitch = load.array, order.indices[1], "1", "0"
    local returns = array.boundary == "wrap" or array.boundary == "mirror"
    for d, subscript in ipairs(load.args) do
        local stride, slope, base = real(scope, array.strides[d]), bound(scope, subscript, lead)
        local most = ("%s - 1"):format(real(scope, array.extents[d]))
        if slope and slope > 0 and not (returns and load.outside[d]) then
            -- A clamped subscript below 0 reads element 0.
            most = ("%s + %d * (%s - 1)"):format(greater(base, "0"), slope, real(scope, lead.start))
            pitch = ("%s + %s * %d"):format(pitch, stride, slope * order.values)
        end
        start = ("%s + %s * (%s)"):format(start, stride, most)
    end
    return start, pitch
end

---@param scope Scope
---@param array Array
---@param accesses Expr[]
---@param order Bands
---@return string
local function touched(scope, array, accesses, order)
    local start, pitch, bytes = "0", "0", element.bytes(array.type)
    for _, access in ipairs(accesses) do
        if access.array == array then
            if not access.uses[order.indices[1].id] then
                return WHOLE
            end
            local own_start, own_pitch = reach(scope, access, order)
            start = scope.unit:constant("f64", "start", greater(start, own_start))
            pitch = scope.unit:constant("f64", "pitch", greater(pitch, own_pitch))
        end
    end
    return ("{%s * %d, %s * %d}"):format(start, bytes, pitch, bytes)
end

---No stride is negative, so an element lies at least as far as one of its subscripts takes it.
---@param scope Scope
---@param array Array
---@param order Bands
---@return string
local function finished(scope, array, order)
    local lead = order.indices[1]
    for _, statement in ipairs(scope.group.statements) do
        for d, subscript in ipairs(statement.array == array and statement.target.args or {}) do
            if subscript.op == "index" and subscript.index == lead then
                local bytes = element.bytes(array.type)
                local stride = ("%s * %d"):format(real(scope, array.strides[d]), bytes)
                local first = real(scope, lead.start)
                return ("{%s * %s, %s * %d}"):format(stride, first, stride, order.values)
            end
        end
    end
    return NOTHING
end

---Host C for the address of a `copt_bands`.
---@param scope Scope
---@param order Bands
---@return string
function bands.describe(scope, order)
    local roots, lists, counts = {}, { {}, {} }, order.counts(scope)
    for _, statement in ipairs(scope.group.statements) do
        roots[#roots + 1], roots[#roots + 2] = statement.value, statement.target
        for _, index in ipairs(statement.indices) do
            roots[#roots + 1], roots[#roots + 2] = index.start, index.stop
        end
    end
    local accesses = expr.find(roots, "load")
    for _, array in ipairs(scope.group.arrays) do
        if array.role ~= "temporary" then
            table.insert(lists[1], touched(scope, array, accesses, order))
            table.insert(lists[2], finished(scope, array, order))
        end
    end
    local step = count.mul(grid.points(scope, { table.unpack(order.indices, 2) }), counts.each or 1)
    local name = scope.unit:fresh("bands")
    local pattern = "const copt_bands %s = {%s, %s, %s,"
    scope.unit:line(pattern, name, counts.work_groups or 1, counts.points or 1, step)
    scope.unit:line("    (const copt_frontier[]){%s},", table.concat(lists[1], ", "))
    scope.unit:line("    (const copt_frontier[]){%s}};", table.concat(lists[2], ", "))
    return "&" .. name
end

return bands
