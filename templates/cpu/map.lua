-- Statements over the same loops, with vectors along a kept index: element-wise work, broadcasts,
-- transposes, stencils, pooling, and pairwise reductions with any body.

local Axis = require("lib.axis")
local Unit = require("lib.unit")
local choices = require("lib.choices")
local cost = require("lib.cost")
local count = require("lib.count")
local form = require("lib.map.form")
local frame = require("lib.frame")
local guess = require("lib.map.guess")
local interior = require("lib.interior")
local memory = require("lib.memory")
local sweep = require("lib.map.sweep")
local tile = require("lib.map.tile")

local WHOLE = 1 << 16 -- the largest block
local MOST_CODE = 2500 -- vector instructions in a tile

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
        cost.work_at(scope, (form.contents(group))),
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
        local indices, lanes = group.statements[1].indices, form.lanes(group, target)
        local all, ranked = form.orientations(indices), {}
        for i, o in ipairs(all) do
            ranked[i] = { number = i, cost = form.cost(group, o, lanes) }
        end
        table.sort(ranked, function(x, y)
            return x.cost < y.cost or x.cost == y.cost and x.number < y.number
        end)
        local numbers, guesses = {}, {}
        for rank, entry in ipairs(ranked) do
            if rank <= 6 and entry.cost <= 4 * ranked[1].cost then
                numbers[rank] = entry.number
                for i, point in ipairs(guess.points(group, all[entry.number], lanes, machine)) do
                    if rank == 1 or rank <= 3 and i == 1 then
                        guesses[#guesses + 1] = choices.with(point, { orientation = entry.number })
                    end
                end
            end
        end
        local values = form.contents(group)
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
                    values = choices.grains(
                        machine,
                        guess.GRAIN,
                        points and points * cost.work(values)
                    ),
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
        local unit, lanes = Unit.new(target), form.lanes(group, target)
        local indices = group.statements[1].indices
        local o = form.orientations(indices)[point.orientation]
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
                interior = interior.of(scope, (form.contents(group)), indices),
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
