-- Statements over the same loops, with vectors along a kept index: element-wise work, broadcasts,
-- transposes, stencils, pooling, and pairwise reductions with any body.

local Axis = require("lib.axis")
local Unit = require("lib.unit")
local choices = require("lib.choices")
local cost = require("lib.cost")
local count = require("lib.count")
local element = require("lib.element")
local expr = require("lib.expr")
local frame = require("lib.frame")
local interior = require("lib.interior")
local memory = require("lib.memory")
local sweep = require("lib.map.sweep")
local tile = require("lib.map.tile")

local WHOLE = 1 << 16 -- the largest block
local GRAIN = 1 << 15 -- instructions, were they scalar
local WIDE_STENCIL = 4 -- accesses an array, beyond which rows gain by sharing their loads
local MOST_CODE = 2500 -- vector instructions in a tile

---@class Orientation
---@field column Index
---@field row Index?
---@field others Index[]

---Each choice of an index for the lanes and another for a tile's rows.
---@param indices Index[]
---@return Orientation[]
local function orientations(indices)
    local all = {}
    local function add(column, row)
        local others = {}
        for _, index in ipairs(indices) do
            if index ~= column and index ~= row then
                others[#others + 1] = index
            end
        end
        all[#all + 1] = { column = column, row = row, others = others }
    end
    if #indices == 1 or not indices[#indices].uniform then
        add(indices[#indices], nil)
        return all
    end
    for c = #indices, 1, -1 do
        for r = #indices, 1, -1 do
            if r ~= c then
                add(indices[c], indices[r])
            end
        end
    end
    return all
end

---@param group Group
---@return Expr[] values, Expr[] accesses their loads, and the stores
local function contents(group)
    local values, targets = {}, {}
    for i, statement in ipairs(group.statements) do
        values[i], targets[i] = statement.value, statement.target
    end
    return values, expr.find(table.move(values, 1, #values, #targets + 1, targets), "load")
end

---@param group Group
---@param target Target
---@return integer
local function lanes_of(group, target)
    local values, accesses = contents(group)
    return math.min(cost.lanes(target, values), cost.lanes(target, accesses))
end

---The model's cost of one element, in vector instructions.
---@param group Group
---@param o Orientation
---@param lanes integer
---@return number
local function cost_of(group, o, lanes)
    local values, accesses = contents(group)
    local total, repeats = cost.work(values), cost.repeats(values)
    for _, load in ipairs(accesses) do
        local step, times = expr.step(load, o.column), repeats[load.id] or 1
        if tile.is_transposed(load, o.row, o.column) and times == 1 then
            total = total + 3
        elseif step ~= 0 and step ~= 1 then
            local shared = o.row and not load.uses[o.row.id] and 4 or 1
            total = total + times * math.min(math.abs(step or lanes) + 1, 2 * lanes) / shared
        elseif o.row and not load.uses[o.row.id] then
            total = total - times / 4
        end
    end
    for _, reduction in ipairs(expr.find(values, "reduce")) do
        local index = reduction.indices[#reduction.indices]
        if index.start.uses[o.column.id] or index.stop.uses[o.column.id] then
            total = total * lanes
        end
    end
    local extent = math.max(1, o.column.typical)
    return total * count.round_up(extent, lanes) / extent
end

---@param group Group
---@param o Orientation
---@param lanes integer
---@param machine Machine
---@return Point[]
local function guesses_for(group, o, lanes, machine)
    local values, accesses = contents(group)
    local transposes, rows_share, bytes = false, false, 0
    for _, load in ipairs(accesses) do
        rows_share = rows_share
            or o.row and load.uses[o.column.id] and not load.uses[o.row.id]
            or false
        transposes = transposes or tile.is_transposed(load, o.row, o.column) and o.row.typical >= 8
    end
    for _, statement in ipairs(group.statements) do
        bytes = bytes + choices.typical(statement.indices) * element.bytes(statement.target.type)
    end
    local base = {
        rows = 1,
        vectors = 2,
        row_block = 16,
        column_block = 4096,
        prefetch = 0,
        ways = 1,
        streams = 0,
        shifts = 0,
        order = "blocks_inside",
        grain = GRAIN,
    }
    local changes
    if transposes then
        -- Whole cache lines on both sides, and a few dozen long runs of the source at a time.
        base = choices.with(
            base,
            { rows = 16, row_block = 256, column_block = 64, order = "blocks_outside" }
        )
        if bytes > 4 * machine.l2 then
            base.streams, base.prefetch = 1, 512
        end
        changes = {
            {},
            { column_block = 32, order = "blocks_inside" },
            { rows = 4, row_block = 1024, column_block = 16, prefetch = 0 },
            { rows = 8, row_block = 64, streams = 0, prefetch = 0 },
            { row_block = 16, column_block = 256, streams = 0, prefetch = 0 },
        }
    elseif o.row and o.row.typical < 8 then
        base.rows, changes = o.row.typical, { { vectors = 1 }, { streams = 1 }, { rows = 1 } }
    elseif #expr.find(values, "reduce") > 0 then
        changes = {
            { rows = 4, vectors = 2, column_block = 256 },
            { rows = 2 },
            { vectors = 4 },
            { vectors = 2 },
            { rows = 4, vectors = 1 },
            { vectors = 1 },
        }
        if not rows_share then
            changes[1], changes[3] = changes[3], changes[1]
        end
    else
        changes = {
            {},
            { streams = 1 },
            { prefetch = 2048, row_block = 32, order = "blocks_outside" },
            { streams = 1, prefetch = 1024 },
            { vectors = 4, prefetch = 512 },
            { rows = 2 },
            { vectors = 1 },
        }
        if bytes > 4 * machine.l3 then
            changes[1], changes[2] = changes[2], changes[1]
        end
        if #tile.shifts(values, o.column) > 1 then
            local cached = { vectors = 4, shifts = 1, prefetch = bytes > machine.l2 and 512 or 0 }
            local streamed = { vectors = 8, shifts = 1, streams = 1, prefetch = 2048 }
            table.insert(changes, 1, cached)
            table.insert(changes, bytes > machine.l3 and 1 or 2, streamed)
        end
        if #accesses > WIDE_STENCIL * #group.arrays then
            table.insert(changes, 1, { rows = 4, prefetch = 1024 })
        end
    end
    if bytes > 4 * machine.l2 and not transposes and not rows_share then
        -- Memory serves a few distant streams faster than one.
        local spread = { ways = 2, row_block = 1, column_block = o.row and 4096 or 64 }
        table.insert(changes, 2, spread)
        table.insert(changes, 3, choices.with(spread, { streams = 1, prefetch = 1024 }))
        table.insert(changes, 4, choices.with(spread, { ways = 4 }))
    end
    local points = {}
    for i, change in ipairs(changes) do
        points[i] = choices.with(base, change)
        points[i].rows = math.min(points[i].rows, o.row and math.max(1, o.row.typical) or 1)
        points[i].vectors =
            math.min(points[i].vectors, math.max(1, (o.column.typical + lanes - 1) // lanes))
    end
    points[#points + 1] = choices.with(base, { rows = 1, vectors = 1 })
    return points
end

---@param scope Scope
---@param o Orientation
---@param point Point
---@param lanes integer
---@return Axis[] axes the others, the blocks of rows and those of columns
---@return Count threads
local function divide(scope, o, point, lanes)
    local group = scope.group
    local axes = {
        Axis.new(scope, o.others, 1),
        Axis.new(scope, { o.row }, count.round_up(point.row_block, point.rows)),
        Axis.new(
            scope,
            { o.column.uniform and o.column or nil },
            count.round_up(point.column_block, lanes * point.vectors)
        ),
    }
    local work = {
        axes[1].tiles,
        axes[2].extent,
        o.column.uniform and axes[3].extent or 256,
        cost.work_at(scope, (contents(group))),
    }
    return axes, frame.threads(scope.unit, work, point.grain)
end

---@type Template
return {
    priority = 20,

    accepts = function(group)
        local indices = group.statements[1].indices
        if #indices == 0 or #group.outer ~= #indices then
            return false, "it has no kept index, or its statements do not share their loops"
        end
        for _, statement in ipairs(group.statements) do
            if
                #statement.indices ~= #indices
                or statement.value.along
                or statement.array.role == "temporary"
            then
                return false, "it has a cumsum, or a statement with loops of its own"
            end
        end
        for i, index in ipairs(indices) do
            if i < #indices and not index.uniform then
                return false, "an outer range depends on another index"
            end
        end
        return true
    end,

    space = function(group, target, machine)
        local indices, lanes = group.statements[1].indices, lanes_of(group, target)
        local all, ranked = orientations(indices), {}
        for i, o in ipairs(all) do
            ranked[i] = { number = i, cost = cost_of(group, o, lanes) }
        end
        table.sort(ranked, function(x, y)
            return x.cost < y.cost or x.cost == y.cost and x.number < y.number
        end)
        local numbers, guesses = {}, {}
        for rank, entry in ipairs(ranked) do
            if rank <= 6 and entry.cost <= 4 * ranked[1].cost then
                numbers[rank] = entry.number
                for i, point in ipairs(guesses_for(group, all[entry.number], lanes, machine)) do
                    if rank == 1 or rank <= 3 and i == 1 then
                        guesses[#guesses + 1] = choices.with(point, { orientation = entry.number })
                    end
                end
            end
        end
        local values = contents(group)
        local code, points = cost.code(values), choices.fixed(indices)
        return {
            parameters = {
                { name = "orientation", values = numbers },
                {
                    name = "rows",
                    values = #indices > 1 and { 1, 2, 3, 4, 5, 6, 7, 8, 12, 16 } or { 1 },
                },
                { name = "vectors", values = { 1, 2, 3, 4, 6, 8 } },
                {
                    name = "row_block",
                    values = #indices > 1 and { 1, 4, 16, 32, 64, 128, 256, 1024, WHOLE } or { 1 },
                },
                { name = "column_block", values = { 16, 32, 64, 128, 256, 1024, 4096, WHOLE } },
                {
                    name = "order",
                    values = #indices > 1 and { "blocks_inside", "blocks_outside" }
                        or { "blocks_inside" },
                },
                { name = "prefetch", values = { 0, 256, 512, 1024, 2048, 4096 } },
                { name = "ways", values = { 1, 2, 4 } },
                { name = "streams", values = { 0, 1 } },
                { name = "shifts", values = tile.shifts(values, all[numbers[1]].column) },
                {
                    name = "grain",
                    values = choices.grains(machine, GRAIN, points and points * cost.work(values)),
                },
            },
            guesses = guesses,
            valid = function(point)
                local o, size = all[point.orientation], point.rows * point.vectors
                return size == 1
                    or size <= 2 * target.vector_registers
                        and size * code <= MOST_CODE
                        and point.rows <= (o.row and (o.row.extent or math.huge) or 1)
                        and (point.vectors - 1) * lanes < (o.column.extent or math.huge)
            end,
        }
    end,

    emit = function(group, target, point)
        local unit, lanes = Unit.new(target), lanes_of(group, target)
        local indices = group.statements[1].indices
        local o = orientations(indices)[point.orientation]
        local order = point.order == "blocks_inside" and { 1, 2, 3 } or { 3, 2, 1 }
        frame.task(unit, group, "blocks", function(scope)
            local axes, threads = divide(scope, o, point, lanes)
            ---@type Sweep
            local s = {
                statements = group.statements,
                column = o.column,
                row = o.row,
                lanes = lanes,
                rows = point.rows,
                vectors = point.vectors,
                prefetch = point.prefetch,
                streams = point.streams == 1,
                shifts = point.shifts == 1,
                tiled = true,
                interior = interior.of(scope, (contents(group)), indices),
            }
            frame.each_tile(scope, axes, order, threads, function(at, ranges)
                local columns = ranges[3] or { at:count(o.column.start), at:extent(o.column) }
                sweep.emit(s, at, ranges[2], columns)
            end, point.ways)
            if s.streams then
                memory.fence(unit)
            end
        end)
        frame.entry(unit, group, function(scope)
            local _, threads = divide(scope, o, point, lanes)
            frame.run(unit, "blocks", frame.tasks(threads), threads)
        end)
        return unit:source()
    end,
}
