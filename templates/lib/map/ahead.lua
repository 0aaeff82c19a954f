-- Prefetches for a tile of element-wise statements. Of the loads of an array, only the one furthest
-- on in memory meets new cache lines; the others find what it brought.

local access = require("lib.access")
local count = require("lib.count")
local element = require("lib.element")
local expr = require("lib.expr")
local memory = require("lib.memory")
local reduce = require("lib.reduce")

local ahead = {}

---The scope at the last term of each short reduction, and the loads that are then bound.
---@param scope Scope
---@param roots Expr[]
---@return Scope, Expr[]
local function furthest_terms(scope, roots)
    local loads = {}
    expr.walk(roots, function(e)
        if e.op == "load" and e.array.role ~= "temporary" and #expr.find(e.args, "load") == 0 then
            loads[#loads + 1] = e
        elseif e.op == "reduce" and reduce.unrolled_terms(e) then
            for _, index in ipairs(e.indices) do
                scope = scope:at(index, count.sub(scope:count(index.stop), 1))
            end
            return true
        end
        return e.op ~= "load" and e.op ~= "reduce"
    end)
    return scope, loads
end

---The constant that a subscript adds.
---@param e Expr
---@return number
local function constant_part(e)
    if e.op == "add" or e.op == "sub" then
        return constant_part(e.args[1]) + (e.op == "add" and 1 or -1) * constant_part(e.args[2])
    end
    return e.op == "const" and e.value or 0
end

---@param load Expr
---@param other Expr? of the same array
---@return boolean
local function is_further(load, other)
    for d, subscript in ipairs(other and other.args or {}) do
        local lead = constant_part(load.args[d]) - constant_part(subscript)
        if lead ~= 0 then
            return lead > 0
        end
    end
    return not other
end

---@param scope Scope
---@param load Expr
---@param bytes integer
---@param level integer?
local function fetch(scope, load, bytes, level)
    local pointer = ("(const char *)(%s) + %d"):format(access.pointer(scope, load), bytes)
    memory.prefetch(scope.unit, pointer, level)
end

---@param sweep Sweep
---@param scopes Scope[][] by row
---@param roots Expr[]
---@param is_transposed fun(load: Expr, row: Index?, column: Index): boolean
function ahead.prefetch(sweep, scopes, roots, is_transposed)
    local first, loads = furthest_terms(scopes[1][1], roots)
    local length, leaders = #scopes[1] * sweep.lanes, {}
    for _, load in ipairs(loads) do
        if is_transposed(load, sweep.row, sweep.column) then
            for lane = 0, length - 1 do
                fetch(first:lane_at(lane), load, sweep.prefetch // 4, 2)
            end
        elseif
            (expr.step(load, sweep.column) or 0) > 0 and is_further(load, leaders[load.array.id])
        then
            leaders[load.array.id] = load
        end
    end
    for _, load in pairs(leaders) do
        local bytes = element.bytes(load.type) * expr.step(load, sweep.column)
        local rows = sweep.row and load.uses[sweep.row.id] and #scopes or 1
        for i = 1, bytes <= 64 and rows or 0 do
            for offset = 0, length * bytes - 1, 64 do
                fetch(first:shift(sweep.row, i - 1), load, sweep.prefetch + offset)
            end
        end
    end
end

return ahead
