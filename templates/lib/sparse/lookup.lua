-- The reads `x[col[p]]` of a sparse row, for a vector of entries.

local access = require("lib.access")
local element = require("lib.element")
local expr = require("lib.expr")
local memory = require("lib.memory")
local operations = require("lib.operations")
local shuffle = require("lib.shuffle")

---@class SparseLookup
---@field columns Expr the load of the subscripts
---@field loads Expr[] those that it is the whole subscript of
---@field streams Expr[] the other loads that run along the entries
---@field complete boolean whether the terms depend on the entry only through these
local Lookup = {}
Lookup.__index = Lookup

---@param e Expr
---@return boolean
local function is_plain_vector(e)
    return e.op == "load"
        and #e.args == 1
        and e.array.strides[1].value == 1
        and element.bytes(e.type) >= 4
        and not expr.may_leave(e)
end

---@param form SparseForm
---@return SparseLookup?
function Lookup.find(form)
    local self = { loads = {}, streams = {}, complete = true }
    local function is_stream(e)
        return is_plain_vector(e) and e.args[1].index == form.entry
    end
    expr.walk(form.bodies, function(e)
        local subscript = is_plain_vector(e) and e.args[1]
        local columns = subscript and subscript.op == "cast" and subscript.args[1] or subscript
        local whole = columns and is_stream(columns) and not element.is_float(columns.type)
        if whole and (self.columns or columns) == columns then
            self.columns, self.loads[#self.loads + 1] = columns, e
            return false
        elseif is_stream(e) then
            self.streams[#self.streams + 1] = e
            return false
        end
        local is_leaf = e.op == "index" or e.op == "load" or e.op == "reduce"
        self.complete = self.complete and not (is_leaf and next(e.uses))
        return not is_leaf
    end)
    return self.columns and setmetatable(self, Lookup) or nil
end

---Whether the subscripts are 32 bits wide, as `blended` and `by_runs` need.
---@return boolean
function Lookup:is_narrow()
    return element.bytes(self.columns.type) == 4
end

---Whether `blended` can serve so many lanes.
---@param target Target
---@param lanes integer
---@return boolean
function Lookup:can_blend(target, lanes)
    local can = target.features.avx2 == true and self:is_narrow()
    for _, load in ipairs(self.loads) do
        can = can and lanes * element.bytes(load.type) == 32
    end
    return can
end

---Reads two subscripts at once, and each element into all lanes, which takes no shuffle unit.
---@param scope Scope
---@param load Expr
---@return string
function Lookup:blended(scope, load)
    local unit, lanes, result = scope.unit, scope.lane.lanes, nil
    local c_type, columns = unit:type(load.type, lanes), access.pointer(scope, self.columns)
    for first = 0, lanes - 1, 2 do
        local pair, spread = unit:fresh("pair"), { unit:fresh("spread"), unit:fresh("spread") }
        unit:line("u64 %s;", pair)
        unit:line("__builtin_memcpy(&%s, %s + %d, 8);", pair, columns, first)
        unit:line('__asm__("" : "+r"(%s));', pair)
        for i, place in ipairs({ "(u32)" .. pair, pair .. " >> 32" }) do
            local value = ("%s[%s]"):format(load.array.name, place)
            unit:line(
                "%s %s = %s;",
                c_type,
                spread[i],
                operations.splat(unit, load.type, lanes, value)
            )
        end
        unit:line('__asm__("" : "+x"(%s), "+x"(%s));', spread[1], spread[2])
        for i, name in ipairs(spread) do
            result = not result and name
                or unit:constant(
                    c_type,
                    "blend",
                    shuffle.pick(assert(result), name, lanes, function(lane)
                        return lane == first + i - 1 and lane + lanes or lane
                    end)
                )
        end
    end
    return assert(result)
end

---By two whole loads, if the live lanes' columns are one or two runs, as in a matrix of blocks.
---@param scope Scope
---@param load Expr
---@param live string? a mask of i32 lanes
---@param otherwise fun(): string
---@return string
function Lookup:by_runs(scope, load, live, otherwise)
    local unit, lanes, name = scope.unit, scope.lane.lanes, load.type
    local columns = operations.convert(unit, "i32", lanes, scope:value(self.columns))
    local function run(lane)
        local column = scope:lane_at(lane):value(self.columns)
        local first = unit:constant("i64", "run", ("(i64)%s - %d"):format(column, lane))
        local iota = shuffle.iota(unit, "i32", lanes)
        local members = ("(%s - (%s - %d) == (i32)%s)"):format(columns, iota, lane, column)
        return first, members, memory.load(unit, name, lanes, load.array.name .. " + " .. first)
    end
    local first, leading, head = run(0)
    local second, trailing, tail = run(lanes - 1)
    local covered = ("(%s | %s%s)"):format(leading, trailing, live and " | ~" .. live or "")
    local extent = scope:count(load.array.extents[1])
    local inside = ("%s + %d <= %s && %s >= 0"):format(first, lanes, extent, second)
    local direct = operations.select(unit, name, lanes, leading, head, tail)
    return scope:usually(
        load,
        Lookup.all(unit, lanes, covered) .. " && " .. inside,
        direct,
        otherwise
    )
end

---Whether every lane of a mask is set.
---@param unit Unit
---@param lanes integer
---@param mask string
---@return string
function Lookup.all(unit, lanes, mask)
    return operations.every(lanes, ("((%s)(%s) < 0)"):format(unit:type("i32", lanes), mask))
end

---Declares a vector for `compare`.
---@param unit Unit
---@param lanes integer
---@return string
function Lookup:differences(unit, lanes)
    local name = unit:fresh("differences")
    unit:line("%s %s = 0;", unit:type(self.columns.type, lanes), name)
    return name
end

---Sets bits of `differences` unless a vector of columns is another plus `shift`.
---@param differences string
---@param scope Scope
---@param other Scope
---@param shift Count
---@param live string? a mask of the lanes that matter
function Lookup:compare(differences, scope, other, shift, live)
    local unit, name = scope.unit, self.columns.type
    local own, others = scope:value(self.columns), other:value(self.columns)
    local bits = ("(%s ^ (%s + (%s)(%s)))"):format(own, others, name, shift)
    local mask = live and " & " .. operations.convert(unit, name, scope.lane.lanes, live) or ""
    unit:line("%s |= %s%s;", differences, bits, mask)
end

---Whether every `compare` found what it looked for.
---@param unit Unit
---@param lanes integer
---@param differences string
---@return string
function Lookup:agree(unit, lanes, differences)
    local bytes = lanes * element.bytes(self.columns.type)
    if unit.target.features.avx2 and (bytes == 16 or bytes == 32) then
        -- Else LLVM makes a comparison and its negation of each `^`.
        unit:line('__asm__("" : "+x"(%s));', differences)
    end
    return operations.every(lanes, differences .. " == 0")
end

---Defines the look-ups for the scope's vector of entries, in the ways that the point asks for.
---@param scope Scope
---@param point Point
---@param live string? a mask of i32 lanes; the others' values do not matter
function Lookup:define(scope, point, live)
    for _, load in ipairs(self.loads) do
        local function gathered()
            return point.blend == 1 and self:blended(scope, load) or access.load(scope, load)
        end
        local value = point.runs == 1 and self:by_runs(scope, load, live, gathered) or gathered()
        scope:define(
            load,
            scope.unit:constant(scope.unit:type(load.type, scope.lane.lanes), "found", value)
        )
    end
end

return Lookup
