-- Costly functions for several vectors in one call. A function is a long chain of dependent steps,
-- and one after another they overfill the CPU's scheduler; in a wide vector their steps alternate.

local expr = require("lib.expr")
local maths = require("lib.maths.init")
local operations = require("lib.operations")
local philox = require("lib.philox")
local shuffle = require("lib.shuffle")

local abreast = {}

---@param scopes Scope[] a power of two of them
---@param e Expr
local function compute(scopes, e)
    local unit, lanes, args = scopes[1].unit, scopes[1].lane.lanes, {}
    for i, scope in ipairs(scopes) do
        args[i] = scope:value(e.args[1])
    end
    local call = operations.node(unit, e, #scopes * lanes, { shuffle.join(args, lanes) })
    local wide = unit:constant(unit:type(e.type, #scopes * lanes), "wide", call)
    for i, scope in ipairs(scopes) do
        local part = shuffle.slice(wide, (i - 1) * lanes, lanes)
        scope:define(e, unit:constant(unit:type(e.type, lanes), "t", part))
    end
end

---Computes such functions in `roots`, outside reductions, so that `value` then finds them.
---@param scopes Scope[] with the same number of lanes
---@param roots Expr[]
function abreast.maths(scopes, roots)
    local calls = {}
    expr.walk(roots, function(e)
        if maths.widest(scopes[1].unit, e.op, e.type) then
            calls[#calls + 1] = e
        elseif philox.OPS[e.op] then
            philox.prepare(scopes, e)
        end
        return e.op ~= "load" and e.op ~= "reduce"
    end)
    table.sort(calls, function(x, y)
        return x.id < y.id
    end)
    for _, e in ipairs(calls) do
        local waiting, seen = {}, {}
        for _, scope in ipairs(scopes) do
            if scope:varies(e) and not seen[scope:key(e)] and not scope:lookup(e) then
                seen[scope:key(e)], waiting[#waiting + 1] = true, scope
            end
        end
        for _, size in ipairs({ 4, 2 }) do
            local widest = maths.widest(scopes[1].unit, e.op, e.type)
            while #waiting >= size and size * waiting[1].lane.lanes <= widest do
                compute({ table.unpack(waiting, 1, size) }, e)
                waiting = { table.unpack(waiting, size + 1) }
            end
        end
    end
end

return abreast
