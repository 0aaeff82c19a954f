-- Computes one tile of a pipeline. Tiles overlap: each computes all that its outputs need. Within a
-- tile a window slides along one dimension, a step at a time. Each stage runs ahead of the outputs
-- by its high margin, and its buffer is a ring of the step and the slices that are still read.

local ahead = require("lib.rows.ahead")
local count = require("lib.count")
local element = require("lib.element")
local form = require("lib.pipeline.form")
local interior = require("lib.interior")
local memory = require("lib.memory")
local sweep = require("lib.map.sweep")

local window = {}

---@param t Tiling
---@param stage Stage
---@param d integer
---@return integer # the extent of the stage's buffers in that dimension
local function length_of(t, stage, d)
    local margin = stage.margins[d]
    return t.window[d] + margin.high - (d == t.slide and margin.kept or margin.low)
end

---@param t Tiling
---@param stage Stage
---@param name TypeName
---@return integer[] strides of a buffer, by dimension
---@return integer size
local function shape_of(t, stage, name)
    local strides, size = {}, 1
    for i = #t.order, 1, -1 do
        local d = t.order[i]
        local length = length_of(t, stage, d)
        strides[d], size = size, i == #t.order and memory.odd_lines(name, length) or size * length
    end
    return strides, size
end

---@param t Tiling
---@param visit fun(stage: Stage, array: Array, strides: integer[], size: integer)
local function each_temporary(t, visit)
    for _, stage in ipairs(t.pipeline.stages) do
        for _, statement in ipairs(stage.temporary and stage.statements or {}) do
            visit(stage, statement.array, shape_of(t, stage, statement.array.type))
        end
    end
end

---@param t Tiling
---@param threads Count
---@return Buffer[] buffers, integer bytes of them all, for one thread
function window.buffers(t, threads)
    local buffers, bytes = {}, 0
    each_temporary(t, function(_, array, _, size)
        buffers[#buffers + 1] =
            { name = array.name, type = array.type, shape = { size }, copies = threads }
        bytes = bytes + size * element.bytes(array.type)
    end)
    return buffers, bytes
end

---A function that prefetches, for the register tiles of `host`, what the next step will read.
---@param t Tiling
---@param host Stage
---@param share integer it takes every vector whose row is this modulo `shares`
---@param shares integer
---@return fun(scopes: Scope[], main: boolean)
local function fetcher(t, host, share, shares)
    local column, streams, seen = t.order[#t.order], {}, {}
    for _, stage in ipairs(t.pipeline.stages) do
        local loads = form.furthest_first(stage, t.slide or column)
        for _, statement in ipairs(t.streams and {} or stage.statements) do
            table.insert(loads, statement.target)
        end
        for _, load in ipairs(ahead.streams(loads, stage.indices[column])) do
            if not seen[load.array.id] and load.uses[stage.indices[t.slide or column].id] then
                seen[load.array.id], streams[#streams + 1] = true, { load = load, stage = stage }
            end
        end
    end
    return function(scopes, main)
        for i = 1 + share * t.vectors, main and #scopes or 0, shares * t.vectors do
            for _, stream in ipairs(streams) do
                local at, stage = scopes[i]:lane_at(0), stream.stage
                for d, index in ipairs(stage.indices) do
                    local lead = stage.margins[d].high - host.margins[d].high
                    local by = lead + (d == (t.slide or column) and t.window[d] or 0)
                    at = at:at(index, count.add(scopes[i].bound[host.indices[d].id], by))
                end
                ahead.fetch(at, stream.load, stage.indices[column], t.vectors * host.lanes, 0, 2)
            end
        end
    end
end

---Computes a stage in a box.
---@param t Tiling
---@param scope Scope
---@param number integer of the stage
---@param box Count[][] by dimension, the first value and the number of values
local function compute(t, scope, number, box)
    local stages, column = t.pipeline.stages, t.order[#t.order]
    local stage = stages[number]
    ---@type Sweep
    local s = {
        statements = stage.statements,
        column = stage.indices[column],
        row = stage.indices[t.row],
        lanes = stage.lanes,
        rows = t.rows,
        vectors = t.vectors,
        prefetch = 0,
        streams = t.streams and not stage.temporary,
        interior = interior.of(scope, stage.values, stage.indices),
        prepare = t.prefetch == "all" and fetcher(t, stage, number - 1, #stages)
            or t.prefetch == "last" and number == #stages and fetcher(t, stage, 0, 1)
            or nil,
    }
    local function descend(at, level)
        local d = t.order[level]
        if d == column then
            return sweep.emit(s, at, box[t.row], box[column])
        elseif d == t.row then
            return descend(at, level + 1)
        end
        local index = stage.indices[d]
        at.unit:loop(index.name, box[d][1], count.add(box[d][1], box[d][2]), 1, function(value)
            descend(at:at(index, value), level + 1)
        end)
    end
    descend(scope, 1)
end

---What a stage computes in one step: what the tile needs, as far as the stage is defined there.
---@param t Tiling
---@param scope Scope
---@param stage Stage
---@param tile Count[][] by dimension, its start and its end
---@param step Count where the outputs' step starts
---@return Count[][] box
local function box_of(t, scope, stage, tile, step)
    local unit, box = scope.unit, {}
    for d, index in ipairs(stage.indices) do
        local margin = stage.margins[d]
        local from = count.max(count.add(tile[d][1], margin.low), scope:count(index.start))
        local to = count.min(count.add(tile[d][2], margin.high), scope:count(index.stop))
        if d == t.slide then
            from = count.max(from, count.add(step, margin.high))
            to = count.min(to, count.add(step, margin.high + t.window[d]))
        end
        from = unit:count("from", from)
        box[d] = { from, unit:count("extent", count.max(count.sub(to, from), 0)) }
    end
    return box
end

---@param t Tiling
---@param scope Scope with the buffers declared
---@param tile Count[][] by dimension, its start and its end
function window.emit(t, scope, tile)
    local unit = scope.unit
    each_temporary(t, function(stage, array, strides)
        local layout = { strides = strides, origins = {}, periods = {} }
        for d, margin in ipairs(stage.margins) do
            layout.origins[d] = unit:count("origin", count.add(tile[d][1], margin.low))
            layout.periods[d] = d == t.slide and length_of(t, stage, d) or nil
        end
        scope.layouts[array.id] = layout
    end)
    local function take_step(step)
        for number, stage in ipairs(t.pipeline.stages) do
            unit:block("", function()
                compute(t, scope, number, box_of(t, scope, stage, tile, step))
            end)
        end
    end
    if not t.slide then
        return take_step(0)
    end
    -- The steps before the tile only fill the buffers.
    local length, range = t.window[t.slide], tile[t.slide]
    local first = count.sub(range[1], count.round_up(t.pipeline.halos[t.slide], length))
    unit:loop("step", first, range[2], length, take_step)
end

return window
