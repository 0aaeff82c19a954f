-- Cuts a run of statements into the passes that each row gets.

local expr = require("lib.expr")
local grid = require("lib.grid")

---@class Pass statements of which none reads another, with the same loops within a row
---@field statements Statement[]
---@field indices Index[] those loops; none if each statement has one value a row
---@field producer Pass? element-wise work that is done within the loop of this one's reductions
---@field prepares Variance? of the next pass, whose sums are taken in this one
---@field settles Variance? that may spare this pass its loop

local passes = {}

---@param pass Pass
---@param statement Statement
---@param indices Index[]
---@return boolean
local function can_join(pass, statement, indices)
    local joins = #indices == #pass.indices
    for i, index in ipairs(indices) do
        joins = joins and index == pass.indices[i]
    end
    for _, before in ipairs(pass.statements) do
        joins = joins
            and not expr.reads(statement.value, before.array)
            and not expr.reads(before.value, statement.array)
    end
    return joins
end

---@param statements Statement[]
---@param is_outer fun(index: Index): boolean
---@return Pass[]
function passes.cut(statements, is_outer)
    local list = {}
    for _, statement in ipairs(statements) do
        local _, indices = grid.split(statement.indices, is_outer)
        if #list == 0 or not can_join(list[#list], statement, indices) then
            list[#list + 1] = { statements = {}, indices = indices }
        end
        table.insert(list[#list].statements, statement)
    end
    return list
end

---The index at which `load` reads just what `statement` writes at `index`.
---@param load Expr
---@param statement Statement
---@param index Index
---@return Index?
function passes.twin(load, statement, index)
    local twin
    for d, written in ipairs(statement.target.args) do
        if written.index == index then
            twin = load.args[d].index
        elseif load.args[d] ~= written then
            return nil
        end
    end
    return twin
end

---Whether the reductions of `pass` run over the one loop of `producer`, and need of it only the
---element that they stand at.
---@param producer Pass
---@param pass Pass
---@return boolean
function passes.consumes(producer, pass)
    local index, roots = producer.indices[1], expr.values(pass.statements)
    local reductions, consumed = expr.outermost(roots), {}
    if #producer.indices ~= 1 or #pass.indices > 0 or #reductions == 0 then
        return false
    end
    for _, reduction in ipairs(reductions) do
        local own = reduction.indices[1]
        if #reduction.indices > 1 or own.start ~= index.start or own.stop ~= index.stop then
            return false
        end
        consumed[own.id] = true
    end
    for _, load in ipairs(expr.find(roots, "load")) do
        for _, statement in ipairs(producer.statements) do
            local twin = load.array == statement.array and passes.twin(load, statement, index)
            if load.array == statement.array and not (twin and consumed[twin.id]) then
                return false
            end
        end
    end
    return #expr.outermost(expr.values(producer.statements)) == 0
end

---Whether any of the statements reads what those of `pass` write.
---@param statements Statement[]
---@param pass Pass
---@return boolean
function passes.is_read(statements, pass)
    for _, writer in ipairs(pass.statements) do
        for _, reader in ipairs(statements) do
            if expr.reads(reader.value, writer.array) then
                return true
            end
        end
    end
    return false
end

return passes
