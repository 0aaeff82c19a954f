-- Questions about recurrences, and their steps in plain loops.

local count = require("lib.count")
local expr = require("lib.expr")

local form = {}

---@param statement Statement
---@return Expr[] # its reads of its own array
function form.own_reads(statement)
    local reads = {}
    for _, load in ipairs(expr.find({ statement.value }, "load")) do
        reads[#reads + 1] = load.array == statement.array and load or nil
    end
    return reads
end

---The statement's indices whose points never meet and can be counted ahead, and then the others, in
---an order in which they can run.
---@param statement Statement
---@return Index[] independent, Index[] others
function form.split(statement)
    local independent, others, reads = {}, {}, form.own_reads(statement)
    for _, index in ipairs(statement.indices) do
        local apart = expr.is_sized(index)
        for d, subscript in ipairs(statement.target.args) do
            for _, load in ipairs(subscript.index == index and reads or {}) do
                apart = apart and load.args[d] == subscript
            end
        end
        table.insert(apart and independent or others, index)
    end
    return independent, others
end

---The value of the ordered index at a turn, counted from 0.
---@param scope Scope
---@param index Index
---@param backward boolean?
---@param turn Count
---@return Count
function form.step_at(scope, index, backward, turn)
    return backward and count.sub(count.sub(scope:count(index.stop), 1), turn)
        or count.add(scope:count(index.start), turn)
end

---As `Scope:loops`, with the ordered index in its direction.
---@param scope Scope
---@param statement Statement
---@param indices Index[]
---@param body fun(scope: Scope)
function form.loops(scope, statement, indices, body)
    local index, rest, order = indices[1], { table.unpack(indices, 2) }, statement.recurrence
    local function inner(at)
        form.loops(at, statement, rest, body)
    end
    if not index then
        body(scope)
    elseif not order or index ~= order.index then
        scope:loops({ index }, inner)
    else
        scope.unit:loop("turn", 0, scope:extent(index), 1, function(turn)
            scope:forget(statement.array)
            local step = form.step_at(scope, index, order.backward, turn)
            inner(scope:at(index, scope.unit:count(index.name, step)))
        end)
    end
end

---Whether the group is lines: statements that share all but one index, along which they run. The
---points of the shared indices never meet.
---@param group Group
---@return boolean, string? reason
function form.is_lines(group)
    local recurs = false
    for _, statement in ipairs(group.statements) do
        recurs = recurs or statement.recurrence ~= nil
        if #statement.indices ~= #group.outer + 1 then
            return false, "the points of a step read one another"
        end
        for _, index in ipairs(statement.indices) do
            if not expr.is_sized(index) or index.extent == 0 then
                return false, "a range is empty, or depends on an index or an array"
            end
        end
    end
    return recurs, "it has no recurrence"
end

---The index along which a statement of such a group runs.
---@param group Group
---@param statement Statement
---@return Index
function form.along(group, statement)
    local shared = {}
    for _, index in ipairs(group.outer) do
        shared[index.id] = true
    end
    for _, index in ipairs(statement.indices) do
        if not shared[index.id] then
            return index
        end
    end
    error("the statement has no index of its own")
end

---Lays out the temporaries of such a group with the steps outermost, and gives their buffers.
---@param scope Scope
---@param line_stride fun(index: Index): Count, Count the stride and the origin of a shared index
---@param lines Count that lie side by side in a step
---@return Buffer[]
function form.lay_out_temporaries(scope, line_stride, lines)
    local buffers = {}
    for _, statement in ipairs(scope.group.statements) do
        local array, along = statement.array, form.along(scope.group, statement)
        if array.role == "temporary" then
            local layout = { strides = {}, origins = {} }
            for d, subscript in ipairs(statement.target.args) do
                if subscript.index == along then
                    layout.strides[d], layout.origins[d] = lines, 0
                    local shape = { scope:count(array.extents[d]), lines }
                    buffers[#buffers + 1] = { name = array.name, type = array.type, shape = shape }
                else
                    layout.strides[d], layout.origins[d] = line_stride(subscript.index)
                end
            end
            scope.layouts[array.id] = layout
        end
    end
    return buffers
end

return form
