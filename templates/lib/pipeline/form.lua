-- Recognises a pipeline: statements of one rank that read the group's temporaries at constant
-- offsets. Dimension d of every statement is the index that stands at its target's subscript d.

local cost = require("lib.cost")
local expr = require("lib.expr")

---@class Margin what a stage adds to a box of outputs, along one dimension
---@field low integer to its start
---@field high integer to its end
---@field kept integer to a place where a box was cut: readers beyond the cut need nothing before it

---@class Stage neighbouring statements that are computed in one sweep
---@field statements Statement[]
---@field indices Index[] by dimension
---@field values Expr[]
---@field lanes integer
---@field temporary boolean
---@field margins Margin[] by dimension

---@class Pipeline
---@field stages Stage[]
---@field last Stage
---@field halos integer[] by dimension: the most that any stage is longer than the outputs

local form = {}

local NOT_ONE = "it does not read temporaries at constant offsets"

---@param subscript Expr
---@param index Index
---@return integer? # the constant that `subscript` adds to `index`
local function offset_from(subscript, index)
    local base, by = subscript.args[1], subscript.args[2]
    if subscript.index == index then
        return 0
    elseif by and by.op == "const" and base.index == index then
        return ({ add = by.value, sub = -by.value })[subscript.op] --[[@as integer?]]
    end
    return nil
end

---@param stage Stage?
---@param statement Statement
---@return boolean
local function joins(stage, statement)
    if not stage or stage.temporary ~= (statement.array.role == "temporary") then
        return false
    end
    for d, arg in ipairs(statement.target.args) do
        if arg.index ~= stage.indices[d] then
            return false
        end
    end
    for _, before in ipairs(stage.statements) do
        if expr.reads(statement.value, before.array) then
            return false
        end
    end
    return true
end

---@param group Group
---@param target Target
---@return Stage[]
local function stages_of(group, target)
    local stages = {}
    for _, statement in ipairs(group.statements) do
        if not joins(stages[#stages], statement) then
            local stage = { statements = {}, indices = {}, margins = {} }
            stage.temporary = statement.array.role == "temporary"
            for d, arg in ipairs(statement.target.args) do
                stage.indices[d] = arg.index
                stage.margins[d] = not stage.temporary and { low = 0, high = 0, kept = 0 } or nil
            end
            stages[#stages + 1] = stage
        end
        table.insert(stages[#stages].statements, statement)
    end
    for _, stage in ipairs(stages) do
        stage.values = expr.values(stage.statements)
        stage.lanes = cost.lanes(target, expr.accesses(stage.statements))
    end
    return stages
end

---Widens the writer's margins for one read, if it is at constant offsets.
---@param writer Stage
---@param reader Stage
---@param load Expr
---@return boolean
local function widen(writer, reader, load)
    for d, arg in ipairs(load.args) do
        local offset, own = offset_from(arg, reader.indices[d]), reader.margins[d]
        if not offset or load.outside[d] then
            return false
        end
        local low, high = own.low + offset, own.high + offset
        local so_far = writer.margins[d] or { low = low, high = high, kept = high }
        writer.margins[d] = {
            low = math.min(so_far.low, low),
            high = math.max(so_far.high, high),
            kept = math.min(so_far.kept, high),
        }
    end
    return true
end

---Derives the margins, from the last stage to the first.
---@param stages Stage[]
---@return boolean # whether tiles may be computed apart
local function find_margins(stages)
    local writers = {}
    for _, stage in ipairs(stages) do
        for _, statement in ipairs(stage.statements) do
            writers[statement.array.id] = stage
        end
    end
    for i = #stages, 1, -1 do
        for _, load in ipairs(expr.find(stages[i].values, "load")) do
            local writer = writers[load.array.id]
            if writer and writer ~= stages[i] then
                if not (writer.temporary and widen(writer, stages[i], load)) then
                    return false
                end
            end
        end
    end
    return true
end

---@param group Group
---@param target Target
---@return Pipeline? pipeline, string? reason if it is none
function form.of(group, target)
    local rank = #group.statements[1].indices
    for _, statement in ipairs(group.statements) do
        if #statement.indices ~= rank or statement.value.along then
            return nil, "it has a cumsum, or statements of different ranks"
        end
        for _, index in ipairs(statement.indices) do
            if not expr.is_sized(index) then
                return nil, "a range depends on another index or on an array"
            end
        end
    end
    local stages, halos, shifts = stages_of(group, target), {}, false
    if not find_margins(stages) then
        return nil, NOT_ONE
    end
    for _, stage in ipairs(stages) do
        for d, margin in ipairs(stage.margins) do
            halos[d] = math.max(halos[d] or 0, margin.high - margin.low)
            shifts = shifts or margin.low ~= 0 or margin.high ~= 0
        end
    end
    if not shifts then
        return nil, NOT_ONE
    end
    return { stages = stages, last = stages[#stages], halos = halos }, nil
end

---A stage's loads, those that reach furthest along a dimension first.
---@param stage Stage
---@param dimension integer
---@return Expr[]
function form.furthest_first(stage, dimension)
    local loads, reach = expr.find(stage.values, "load"), {}
    for _, load in ipairs(loads) do
        for _, arg in ipairs(load.args) do
            reach[load.id] = offset_from(arg, stage.indices[dimension]) or reach[load.id]
        end
    end
    table.sort(loads, function(x, y)
        return (reach[x.id] or 0) > (reach[y.id] or 0)
    end)
    return loads
end

return form
