-- A run of statements for a few rows, with the lanes along the indices within a row.
--
-- The caller binds the outer indices and gives the temporaries their layouts. Statements with one
-- value a row are computed for all the rows at once, in the lanes of one short vector.

local ahead = require("lib.rows.ahead")
local along = require("lib.rows.along")
local cost = require("lib.cost")
local direction = require("lib.rows.direction")
local expr = require("lib.expr")
local line = require("lib.rows.line")
local passes = require("lib.rows.passes")
local sweep = require("lib.map.sweep")

local stages = {}

---@class RowsStyle
---@field lanes integer
---@field vectors integer for each row, in one step
---@field row Index? the bound index that tells the rows apart
---@field rows integer? a power of two, at most `lanes`, from the bound row on; 1 if any range of the
--- statements depends on the row
---@field prefetch integer? bytes ahead, in the first pass
---@field next_rows ("no"|"inputs"|"all")? what the costliest pass prefetches for the rows to come
---@field level integer? the cache that those go to
---@field streams boolean? whether outputs go around the caches; then end with `memory.fence`

---@class Batch
---@field style RowsStyle
---@field statements Statement[]
---@field scope Scope at the first row
---@field rows Scope[]
---@field together Scope with the rows in its lanes, if there are several

---@param batch Batch
---@return Pass[]
local function plan(batch)
    local list, lane = {}, batch.together.lane
    local function is_bound(index)
        return batch.scope.bound[index.id] ~= nil
    end
    for _, pass in ipairs(passes.cut(batch.statements, is_bound)) do
        local fuses = #list > 0 and passes.consumes(list[#list], pass)
        for _, reduction in ipairs(direction.outermost(passes.values(pass.statements))) do
            fuses = fuses and direction.along(reduction, lane and lane.index, batch.style.lanes)
        end
        pass.producer = fuses and table.remove(list) or nil
        list[#list + 1] = pass
    end
    return list
end

---The loops of a pass that have a single index: each with what is computed in it.
---@param pass Pass
---@param stores boolean whether stores count
---@return { index: Index, roots: Expr[] }[]
local function single_loops(pass, stores)
    local loops = pass.producer and single_loops(pass.producer, stores) or {}
    local roots = (stores and passes.accesses or passes.values)(pass.statements)
    if #pass.indices == 1 then
        loops[#loops + 1] = { index = pass.indices[1], roots = roots }
    end
    for _, reduction in ipairs(#pass.indices == 0 and direction.outermost(roots) or {}) do
        if #reduction.indices == 1 then
            loops[#loops + 1] = { index = reduction.indices[1], roots = reduction.args }
        end
    end
    return loops
end

---The pass with the most time to spare for memory: the costliest, and of equals the last.
---@param list Pass[]
---@return Pass?
local function costliest(list)
    local found, most = nil, 0
    for _, pass in ipairs(list) do
        local work = 0
        for _, loop in ipairs(single_loops(pass, true)) do
            work = work + cost.code(loop.roots)
        end
        if work > 0 and work >= most then
            found, most = pass, work
        end
    end
    return found
end

---A function that prefetches the next rows from where a loop along the present ones stands.
---@param batch Batch
---@param list Pass[]
---@return fun(row: Scope, at: Count, elements: integer)
local function next_rows_fetcher(batch, list)
    local style, wanted, seen = batch.style, {}, {}
    for _, pass in ipairs(list) do
        for _, loop in ipairs(single_loops(pass, style.next_rows == "all" and not style.streams)) do
            for _, load in ipairs(ahead.streams(loop.roots, loop.index)) do
                if load.uses[style.row.id] and not seen[load.array.id] then
                    seen[load.array.id], wanted[#wanted + 1] = true, { load, loop.index }
                end
            end
        end
    end
    return function(row, at, elements)
        for _, each in ipairs(wanted) do
            local there = row:shift(style.row, #batch.rows):at(each[2], at)
            ahead.fetch(there, each[1], each[2], elements, 0, style.level)
        end
    end
end

---Does one step of a fused producer, and hands its values to the reductions that wait for them.
---@param batch Batch
---@param pass Pass
---@param step Step
local function produce(batch, pass, step)
    local producer = assert(pass.producer)
    local index, loads = producer.indices[1], expr.find(passes.values(pass.statements), "load")
    for _, statement in ipairs(producer.statements) do
        for _, row in ipairs(batch.rows) do
            for j, scope in ipairs(step:scopes(row, index)) do
                local value = scope:spread(statement.value, step.lanes)
                scope:store(statement, value)
                for _, load in ipairs(loads) do
                    if load.array == statement.array then
                        local twin = assert(passes.twin(load, statement, index))
                        step:scopes(row, twin)[j]:define(load, value)
                    end
                end
            end
        end
    end
end

---@param batch Batch
---@param pass Pass with one value a row
---@param prefetch integer
---@param fetch fun(row: Scope, at: Count, elements: integer)?
local function reduce_rows(batch, pass, prefetch, fetch)
    local style = { lanes = batch.style.lanes, vectors = batch.style.vectors, prefetch = prefetch }
    function style.rider(step)
        for _, row in ipairs(fetch and step.main and batch.rows or {}) do
            assert(fetch)(row, step.at, #step.lives * step.lanes)
        end
        if pass.producer then
            produce(batch, pass, step)
        end
    end
    along.evaluate(style, { batch.together }, passes.values(pass.statements))
    for _, statement in ipairs(pass.statements) do
        batch.together:store(statement)
        -- Read back now, so that later loops hold the values in registers.
        for _, row in ipairs(passes.is_read(batch.statements, pass) and batch.rows or {}) do
            row:value(statement.target)
        end
    end
end

---@param batch Batch
---@param pass Pass with loops within a row
---@param prefetch integer
---@param fetch fun(row: Scope, at: Count, elements: integer)?
local function map_rows(batch, pass, prefetch, fetch)
    local style, values = batch.style, passes.values(pass.statements)
    local around = direction.order(pass.indices, passes.accesses(pass.statements), style.lanes)
    local column = table.remove(around)
    local vectors = line.vectors(column.extent, style.lanes, style.vectors)
    local function prepare(scopes, main)
        for i = 1, fetch and main and #scopes or 0, vectors do
            assert(fetch)(scopes[i]:lane_at(0), scopes[i].bound[column.id], vectors * style.lanes)
        end
        along.evaluate({ lanes = style.lanes, vectors = 1 }, scopes, values)
    end
    ---@type Sweep
    local s = {
        statements = pass.statements,
        column = column,
        row = style.row,
        lanes = style.lanes,
        rows = #batch.rows,
        vectors = vectors,
        prefetch = prefetch,
        streams = style.streams == true and not passes.is_read(batch.statements, pass),
        prepare = prepare,
    }
    batch.scope:loops(around, function(scope)
        local rows = style.row and { scope.bound[style.row.id], #batch.rows }
        sweep.emit(s, scope, rows or {}, { scope:count(column.start), scope:extent(column) })
    end)
end

---@param scope Scope with the outer indices bound, and no lanes
---@param statements Statement[] none is a cumsum
---@param style RowsStyle
function stages.emit(scope, statements, style)
    local height = style.rows or 1
    ---@type Batch
    local batch = {
        style = style,
        statements = statements,
        scope = scope,
        rows = {},
        together = height > 1 and scope:across(assert(style.row), height) or scope,
    }
    for i = 1, height do
        batch.rows[i] = scope:shift(style.row, i - 1)
    end
    local list = plan(batch)
    local host = style.row and (style.next_rows or "no") ~= "no" and costliest(list)
    for i, pass in ipairs(list) do
        local emit = #pass.indices == 0 and reduce_rows or map_rows
        local fetch = pass == host and next_rows_fetcher(batch, list) or nil
        emit(batch, pass, i == 1 and style.prefetch or 0, fetch)
    end
end

return stages
