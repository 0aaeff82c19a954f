-- Questions about expressions, and about the indices and statements that hold them.

local element = require("lib.element")

local expr = {}

---Calls `visit` once for each distinct node, and goes below those for which it does not give false.
---@param roots Expr[]
---@param visit fun(e: Expr): boolean?
function expr.walk(roots, visit)
    local seen = {}
    local function enter(e)
        if seen[e.id] then
            return
        end
        seen[e.id] = true
        if visit(e) == false then
            return
        end
        for _, index in ipairs(e.indices or {}) do
            enter(index.start)
            enter(index.stop)
        end
        for _, arg in ipairs(e.args) do
            enter(arg)
        end
    end
    for _, root in ipairs(roots) do
        enter(root)
    end
end

---The distinct nodes with this op, at any depth.
---@param roots Expr[]
---@param op string
---@return Expr[]
function expr.find(roots, op)
    local found = {}
    expr.walk(roots, function(e)
        if e.op == op then
            found[#found + 1] = e
        end
    end)
    return found
end

---The nodes of one kind in `roots` that are within no other, and within no reduction. Such loads
---are the ones that every point makes.
---@param roots Expr[]
---@param op string? by default "reduce"
---@return Expr[]
function expr.outermost(roots, op)
    local found, wanted = {}, op or "reduce"
    expr.walk(roots, function(e)
        if e.op == wanted then
            found[#found + 1] = e
        end
        return e.op ~= wanted and e.op ~= "reduce"
    end)
    return found
end

---@param list Expr[]
---@param index Index
---@return boolean
function expr.any_uses(list, index)
    for _, e in ipairs(list) do
        if e.uses[index.id] then
            return true
        end
    end
    return false
end

---@param e Expr
---@param array Array
---@return boolean
function expr.reads(e, array)
    for _, load in ipairs(expr.find({ e }, "load")) do
        if load.array == array then
            return true
        end
    end
    return false
end

---Whether `e` follows from the sizes and scalar inputs alone, so that scratch may be sized by it.
---@param e Expr
---@return boolean
function expr.is_size(e)
    for _, load in ipairs(expr.find({ e }, "load")) do
        if #load.args > 0 or load.array.role ~= "input" or element.is_float(load.type) then
            return false
        end
    end
    return #expr.find({ e }, "index") == 0
end

---Whether the host can count the values of `index`.
---@param index Index
---@return boolean
function expr.is_sized(index)
    return expr.is_size(index.start) and expr.is_size(index.stop)
end

---Whether the bounds of any of `indices` use `index`.
---@param indices Index[]
---@param index Index
---@return boolean
function expr.bounds_use(indices, index)
    for _, other in ipairs(indices) do
        if other.start.uses[index.id] or other.stop.uses[index.id] then
            return true
        end
    end
    return false
end

---1 if the i64 `e` never falls as the index grows, -1 if it never rises, 0 if both; else nil.
---@param e Expr
---@param index Index
---@return integer?
function expr.trend(e, index)
    local step = e.steps[index.id]
    if step == nil then
        return 0
    elseif step then
        return step.op == "const" and math.max(-1, math.min(1, math.tointeger(step.value) or 0))
            or nil
    elseif e.op == "min" or e.op == "max" then
        local x, y = expr.trend(e.args[1], index), expr.trend(e.args[2], index)
        return x and y and x * y >= 0 and (x ~= 0 and x or y) or nil
    end
    return nil
end

---Whether `e` is one of the comparisons <, <=, > and >=.
---@param e Expr
---@return boolean
function expr.is_ordering(e)
    return e.op == "lt" or e.op == "le" or e.op == "gt" or e.op == "ge"
end

---Whether `e` is a load with a subscript that may leave its array.
---@param e Expr
---@return boolean
function expr.may_leave(e)
    for _, outside in ipairs(e.outside or {}) do
        if outside then
            return true
        end
    end
    return false
end

---How many elements a load moves when `index` grows by 1, if that is a constant.
---@param load Expr
---@param index Index
---@return integer?
function expr.step(load, index)
    local step = load.address[index.id]
    if step == nil then
        return 0
    end
    return step and step.op == "const" and math.tointeger(step.value) or nil
end

---Whether `e` varies with `index`, and every load in it that does so is contiguous.
---@param e Expr
---@param index Index
---@return boolean
function expr.contiguous(e, index)
    for _, load in ipairs(expr.find({ e }, "load")) do
        if load.uses[index.id] and expr.step(load, index) ~= 1 then
            return false
        end
    end
    return e.uses[index.id] == true
end

---The lanes of one vector register.
---@param target Target
---@param name TypeName
---@return integer
function expr.lanes(target, name)
    return target.vector_bytes // element.bytes(name)
end

---@param statements Statement[]
---@return Expr[]
function expr.values(statements)
    local values = {}
    for i, statement in ipairs(statements) do
        values[i] = statement.value
    end
    return values
end

---The statements' values and targets.
---@param statements Statement[]
---@return Expr[]
function expr.accesses(statements)
    local roots = expr.values(statements)
    for _, statement in ipairs(statements) do
        roots[#roots + 1] = statement.target
    end
    return roots
end

---The last statement of the run from `first` in which none reads what another writes.
---@param statements Statement[]
---@param first integer
---@return integer
function expr.independent_run(statements, first)
    for last = first + 1, #statements do
        for before = first, last - 1 do
            if expr.reads(statements[last].value, statements[before].array) then
                return last - 1
            end
        end
    end
    return #statements
end

return expr
