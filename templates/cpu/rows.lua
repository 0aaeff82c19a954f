-- Rows that are reduced, mapped, or both in turn, with vectors along each row: softmax, layer norm,
-- row sums, argmax, sparse rows, distances. Threads share the rows. A group with no kept index is
-- a single row.
--
-- The parameters are those of a RowsStyle, and: `ways`, the distant runs of rows that take turns;
-- `block`, the batches of rows that stay in the cache while the other outer indices run.

local Axis = require("lib.axis")
local Form = require("lib.rows.form")
local Unit = require("lib.unit")
local Variance = require("lib.rows.variance")
local choices = require("lib.choices")
local cost = require("lib.cost")
local expr = require("lib.expr")
local frame = require("lib.frame")
local guess = require("lib.rows.guess")
local memory = require("lib.memory")
local space = require("lib.rows.space")
local stages = require("lib.rows.stages")

local LONG_ROW = 1 << 14 -- so long that its parts are streams of their own

---The instructions of one vector of every pass. A reduction within a loop is written for each lane.
---@param f RowsForm
---@return number
local function code_of(f)
    local nested = #expr.find(f.values, "reduce") > #f.reductions
    for _, pass in ipairs(f.passes) do
        nested = nested
            or #pass.indices > 0 and #expr.find({ pass.statements[1].value }, "reduce") > 0
    end
    return cost.code(f.values) * (nested and 2 * f.lanes or 1)
end

---@param scope Scope
---@param f RowsForm
---@param point Point
---@return Count threads, Buffer[] buffers, fun(at: Scope) place
local function prepare(scope, f, point)
    local grain = #f.outer > 0 and point.grain or 0
    local threads = frame.threads(scope.unit, f:work(scope), grain --[[@as integer]])
    return threads, f:temporaries(scope, f.outer[#f.outer], point.rows, false, threads)
end

---@param scope Scope
---@param f RowsForm
---@param point Point
local function task(scope, f, point)
    local unit, row = scope.unit, f.outer[#f.outer]
    local threads, buffers, place = prepare(scope, f, point)
    frame.carve(unit, buffers)
    local function batch(at, rows)
        place(at)
        local style = { lanes = f.lanes, row = row, rows = rows, streams = point.streams == 1 }
        style.one_pass = point.one_pass == 1
        stages.emit(at, f.group.statements, choices.with(point, style) --[[@as RowsStyle]])
    end
    local height = point.rows
    local axes = {
        Axis.new(scope, f:others(row), 1),
        Axis.new(scope, { row }, height * point.block),
    }
    -- Rows that do not use the other indices are shared by them, and so should stay in the cache.
    local order = f.flat and point.block > 1 and { 2, 1 } or { 1, 2 }
    frame.each_tile(scope, axes, order, threads, function(at, ranges)
        if not row then
            return batch(at, 1)
        end
        axes[2]:runs(at, ranges[2][2], height, batch)
    end, point.ways)
    if point.streams == 1 then
        memory.fence(unit)
    end
end

---@type Template
return {
    priority = 30,

    accepts = function(group, target)
        local f = Form.new(group, target)
        local objection = f:objection()
        local reduces = not objection and #f.reductions > 0
        if reduces and (select(2, f:best_column()) < 1 or f:runs_down_triangle()) then
            objection = "vectors are better along a kept index"
        end
        return not objection, objection
    end,

    space = function(group, target, machine)
        local f = Form.new(group, target)
        local row, code = f.outer[#f.outer], code_of(f)
        local most_rows = row and not f:is_ragged(row) and math.min(f.lanes, row.extent or 16) or 1
        local variance = false
        for number in ipairs(f.passes) do
            variance = variance or Variance.of(f.passes, number) ~= nil
        end
        local is_long = guess.row_length(f) >= LONG_ROW
        local looks_ahead, maps = row and #f.passes > 1, space.written(group, f.outer) > 0
        return {
            parameters = {
                { name = "rows", values = choices.up_to({ 1, 2, 4, 8, 16 }, most_rows) },
                { name = "vectors", values = { 1, 2, 3, 4, 6, 8 } },
                { name = "block", values = #f.outer > 1 and f.flat and { 1, 4, 16, 64 } or { 1 } },
                { name = "prefetch", values = { 0, 512, 1024, 2048, 4096 } },
                {
                    name = "next_rows",
                    values = looks_ahead and { "no", "inputs", "all" } or { "no" },
                },
                { name = "parts", values = is_long and { 1, 2, 4 } or { 1 } },
                { name = "ways", values = row and { 1, 2, 4 } or { 1 } },
                { name = "one_pass", values = variance and { 0, 1 } or { 0 } },
                { name = "level", values = looks_ahead and { 1, 2 } or { 1 } },
                { name = "streams", values = maps and { 0, 1 } or { 0 } },
                space.grain(f, machine),
            },
            guesses = guess.points(f, machine),
            valid = function(point)
                return space.fits(target, point.rows * point.vectors * point.parts, code)
            end,
        }
    end,

    emit = function(group, target, point)
        local unit, f, needs_scratch = Unit.new(target), Form.new(group, target), false
        frame.task(unit, group, "rows", function(scope)
            task(scope, f, point)
        end)
        frame.entry(unit, group, function(scope)
            local threads, buffers = prepare(scope, f, point)
            needs_scratch = #buffers > 0
            frame.run(unit, "rows", frame.tasks(threads), threads)
        end)
        if needs_scratch then
            frame.scratch(unit, group, function(scope)
                frame.return_bytes(unit, (select(2, prepare(scope, f, point))))
            end)
        end
        return unit:source()
    end,
}
