-- A whole source for a contraction: divides each route among threads, and picks the route for a
-- call.

local Axis = require("lib.axis")
local Nest = require("lib.contraction.nest")
local Unit = require("lib.unit")
local count = require("lib.count")
local expr = require("lib.expr")
local finish = require("lib.contraction.finish")
local form = require("lib.contraction.form")
local frame = require("lib.frame")
local memory = require("lib.memory")
local terms = require("lib.contraction.terms")

---@class Way
---@field name string
---@field form Form
---@field route Route
---@field applies (fun(scope: Scope): Condition)? always if nil

local program = {}

-- Under `deterministic`, depth is cut this many ways at any thread count.
local FIXED_DEPTH_PARTS = 16

---@class TaskGrid how a call is cut into tasks
---@field nest Nest
---@field batch Axis
---@field threads Count
---@field parts table<string, Count> for "batch", "rows", "columns" and "depth"
---@field tasks Count
---@field buffers Buffer[]

---@param unit Unit
---@param d TaskGrid
---@param wanted Count tasks
local function choose_parts(unit, d, wanted)
    local route, axes = d.nest.route, d.nest.axes
    local function take(name, tiles, most)
        d.parts[name] = wanted == 1 and 1
            or tiles == 1 and 1
            or unit:count("parts", count.max(1, count.min(tiles, most or wanted)))
        local each = ("%s > 1 ? %s : 1"):format(wanted, count.ceil_div(wanted, d.parts[name]))
        wanted = wanted == 1 and 1 or unit:count("wanted", each)
    end
    take("batch", d.batch.tiles)
    if route.split == "depth" then
        take("depth", d.nest.depth.axis.tiles)
    elseif route.split == "both" and wanted ~= 1 then
        local sizes = {
            count.mul(axes.rows.tiles, axes.rows.tile),
            count.mul(axes.columns.tiles, axes.columns.tile),
        }
        take("rows", axes.rows.tiles, frame.row_parts(unit, wanted, sizes[1], sizes[2]))
    end
    local sides = route.split == "rows" and { "rows", "columns" } or { "columns", "rows" }
    for _, side in ipairs(sides) do
        if not d.parts[side] then
            take(side, axes[side].tiles)
        end
    end
end

---@param scope Scope
---@param way Way
---@return TaskGrid
local function divide(scope, way)
    local unit, route, nest = scope.unit, way.route, Nest.new(scope, way.form, way.route)
    local batch, rows, columns =
        Axis.new(scope, way.form.batch, 1), nest.axes.rows, nest.axes.columns
    local work = { batch.tiles, rows.tiles, columns.tiles, nest.tile_size }
    for _, index in ipairs(way.form.depth) do
        work[#work + 1] = form.hull(way.form, scope):extent(index)
    end
    local threads = frame.threads(unit, work, route.grain)
    ---@type TaskGrid
    local d = {
        nest = nest,
        batch = batch,
        threads = threads,
        parts = { depth = 1 },
        tasks = 1,
        buffers = nest:buffers(threads),
    }
    local wanted = route.tasks == 1 and threads
        or threads ~= 1 and ("%s > 1 ? %s * %d : 1"):format(threads, threads, route.tasks)
    local fixed = route.split == "depth" and scope.group.numerics.deterministic
    choose_parts(unit, d, fixed and FIXED_DEPTH_PARTS or unit:count("wanted", wanted or 1))
    for _, parts in pairs(d.parts) do
        d.tasks = count.mul(d.tasks, parts)
    end
    if route.split == "depth" then
        local shape = { batch.tiles, d.parts.depth, rows.tiles, columns.tiles, nest.tile_size }
        table.insert(d.buffers, { name = "partial", type = way.form.type, shape = shape })
    end
    return d
end

---@param d TaskGrid
---@param batch Count
---@param part Count
---@return string # where that part of depth leaves its sums
local function partial_sums(d, batch, part)
    local tiles = count.mul(d.nest.axes.rows.tiles, d.nest.axes.columns.tiles)
    local number = count.add(count.mul(batch, d.parts.depth), part)
    return ("partial + %s"):format(count.mul(number, count.mul(tiles, d.nest.tile_size)))
end

---@param scope Scope
---@param way Way
local function run_task(scope, way)
    local unit, d = scope.unit, divide(scope, way)
    local totals = {
        depth = d.nest.depth.axis,
        columns = d.nest.axes.columns,
        rows = d.nest.axes.rows,
        batch = d.batch,
    }
    local region, part = {}, {}
    local rest = "task" ---@type Count
    for _, name in ipairs({ "depth", "columns", "rows", "batch" }) do
        local parts = d.parts[name]
        part[name] = parts == 1 and 0
            or unit:count("part", ("%s > 1 ? %s : 0"):format(parts, count.mod(rest, parts)))
        rest = parts == 1 and rest
            or unit:count("rest", ("%s > 1 ? %s : %s"):format(parts, count.div(rest, parts), rest))
        region[name] = { frame.share(unit, totals[name].tiles, parts, part[name]) }
    end
    frame.carve(unit, d.buffers)
    unit:loop("batch", region.batch[1], region.batch[2], 1, function(batch)
        region.partial = way.route.split == "depth" and partial_sums(d, batch, part.depth) or nil
        d.nest:run((d.batch:enter(scope, batch)), region)
    end)
end

---Adds up what the parts of depth left for one row of a tile, and finishes it.
---@param scope Scope at the row's first element
---@param d TaskGrid
---@param batch Count
---@param place Count of the row among one part's sums
---@param left Count its elements
local function merge_row(scope, d, batch, place, left)
    local unit, f = scope.unit, d.nest.form
    local lanes = expr.lanes(unit.target, f.type)
    unit:loop("column", 0, left, lanes, function(column)
        local sum = unit:fresh("sum")
        local live = unit:count("live", count.min(lanes, count.sub(left, column)))
        unit:line("%s %s = %s;", unit:type(f.type, lanes), sum, terms.identity(f))
        unit:loop("part", 0, d.parts.depth, 1, function(part)
            local pointer = count.add(partial_sums(d, batch, part), count.add(place, column))
            local value = memory.load(unit, f.type, lanes, tostring(pointer), live)
            terms.combine(unit, f, lanes, sum, value)
        end)
        local sums = { vectors = { { sum } }, lanes = lanes, live = live }
        finish.output(f, scope:shift(d.nest.axes.columns.index, column), sums)
    end)
end

---@param scope Scope
---@param d TaskGrid
local function merge_parts(scope, d)
    local unit, rows, columns = scope.unit, d.nest.axes.rows, d.nest.axes.columns
    frame.carve(unit, d.buffers, 0)
    unit:loop("batch", 0, d.batch.tiles, 1, function(batch)
        unit:loop("tile", 0, count.mul(rows.tiles, columns.tiles), 1, function(number)
            local line, height =
                rows:enter(d.batch:enter(scope, batch), count.div(number, columns.tiles))
            local at, width = columns:enter(line, count.mod(number, columns.tiles))
            unit:loop("row", 0, height, 1, function(row)
                local place =
                    count.add(count.mul(number, d.nest.tile_size), count.mul(row, columns.tile))
                merge_row(at:shift(rows.index, row), d, batch, place, width)
            end)
        end)
    end)
end

---@param scope Scope
---@param ways Way[]
---@param body fun(way: Way, d: TaskGrid)
local function each_way(scope, ways, body)
    local cases = {}
    for i, way in ipairs(ways) do
        cases[i] = {
            not way.applies or way.applies(scope),
            function()
                body(way, divide(scope, way))
            end,
        }
    end
    scope.unit:choose(table.unpack(cases))
end

---@param group Group
---@param target Target
---@param ways Way[] a call takes the first that applies
---@return string
function program.emit(group, target, ways)
    local unit, needs_scratch = Unit.new(target), false
    for _, way in ipairs(ways) do
        frame.task(unit, group, way.name, function(scope)
            run_task(scope, way)
        end)
    end
    frame.entry(unit, group, function(scope)
        frame.return_if_empty(form.hull(ways[1].form, scope), group.statements[1].indices)
        each_way(scope, ways, function(way, d)
            needs_scratch = needs_scratch or #d.buffers > 0
            frame.run(unit, way.name, d.tasks, d.threads)
            if way.route.split == "depth" then
                merge_parts(scope, d)
            end
        end)
    end)
    if needs_scratch then
        frame.scratch(unit, group, function(scope)
            each_way(scope, ways, function(_, d)
                frame.return_bytes(unit, d.buffers)
            end)
        end)
    end
    return unit:source()
end

return program
