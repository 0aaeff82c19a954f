-- A run of statements for a few rows, with the lanes along the indices within a row.
--
-- The caller binds the outer indices and gives the temporaries their layouts. Statements with one
-- value a row are computed for all the rows at once, in the lanes of one short vector.

local Variance = require("lib.rows.variance")
local abreast = require("lib.abreast")
local along = require("lib.rows.along")
local direction = require("lib.rows.direction")
local expr = require("lib.expr")
local line = require("lib.rows.line")
local passes = require("lib.rows.passes")
local sweep = require("lib.map.sweep")
local upcoming = require("lib.rows.upcoming")

local stages = {}

---@class RowsStyle
---@field lanes integer
---@field vectors integer for each row, in one step
---@field row Index? the bound index that tells the rows apart
---@field rows integer? a power of two, at most `lanes`, from the bound row on; 1 if a range of
--- the statements depends on the row
---@field parts integer? of a long row, that a reduction reads side by side
---@field prefetch integer? bytes ahead, in the first pass
---@field next_rows ("no"|"inputs"|"all")? what is prefetched of the rows to come
---@field level integer? the cache that those go to
---@field one_pass boolean? whether a variance is tried alongside its mean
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
        for _, reduction in ipairs(expr.outermost(expr.values(pass.statements))) do
            local order = direction.along(reduction, lane and lane.index, batch.style.lanes)
            fuses = fuses and order ~= nil
        end
        pass.producer = fuses and table.remove(list) or nil
        list[#list + 1] = pass
    end
    for number = 2, batch.style.one_pass and #list or 0 do
        local variance = not list[number - 1].settles and Variance.of(list, number) or nil
        list[number - 1].prepares, list[number].settles = variance, variance
    end
    return list
end

---Does one step of a fused producer, and hands its values to the reductions that wait for them.
---@param batch Batch
---@param pass Pass
---@param step Step
local function produce(batch, pass, step)
    local producer = assert(pass.producer)
    local index, loads = producer.indices[1], expr.find(expr.values(pass.statements), "load")
    local all = {}
    for _, row in ipairs(batch.rows) do
        table.move(step:scopes(row, index), 1, #step.lives, #all + 1, all)
    end
    abreast.maths(all, expr.values(producer.statements))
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
---@param fetch Fetch?
local function reduce_rows(batch, pass, prefetch, fetch)
    local style = { lanes = batch.style.lanes, vectors = batch.style.vectors, prefetch = prefetch }
    style.ways = batch.style.parts
    function style.rider(step)
        for _, row in ipairs(fetch and step.main and batch.rows or {}) do
            assert(fetch)(row, step.at, #step.lives * step.lanes)
        end
        if pass.producer then
            produce(batch, pass, step)
        end
    end
    local roots = expr.values(pass.statements)
    local function evaluate()
        along.evaluate(style, { batch.together }, roots)
    end
    if pass.prepares then
        pass.prepares:guess(batch.together, function(sample)
            along.evaluate({ lanes = style.lanes, vectors = 1 }, { batch.together }, { sample })
        end)
        table.move(pass.prepares.sums, 1, 2, #roots + 1, roots)
    end
    if pass.settles then
        pass.settles:settle(batch.together, evaluate)
    else
        evaluate()
    end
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
---@param fetch Fetch?
local function map_rows(batch, pass, prefetch, fetch)
    local style, values = batch.style, expr.values(pass.statements)
    local around = direction.order(pass.indices, expr.accesses(pass.statements), style.lanes)
    local column = table.remove(around)
    -- Only reductions gain from a tile of rows; memory is faster taken in order.
    local tiled = #expr.outermost(values) > 0
    local wanted = tiled and style.vectors or math.max(style.vectors, math.min(#batch.rows, 4))
    local vectors = line.vectors(column.extent, style.lanes, wanted)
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
        rows = tiled and #batch.rows or 1,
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
    local fetchers = upcoming.fetchers(list, style)
    for i, pass in ipairs(list) do
        local emit = #pass.indices == 0 and reduce_rows or map_rows
        emit(batch, pass, i == 1 and style.prefetch or 0, fetchers[i])
    end
end

return stages
