-- Long reductions with few results: a whole array's sum, argmax or variance, a dot product, the
-- sums of a few columns. Threads take pieces of the reduced range, which are merged in order.
-- Under `deterministic` the pieces follow from the sizes alone.

local Form = require("lib.rows.form")
local Split = require("lib.rows.split")
local Unit = require("lib.unit")
local choices = require("lib.choices")
local cost = require("lib.cost")
local expr = require("lib.expr")
local fold = require("lib.rows.fold")
local frame = require("lib.frame")
local space = require("lib.rows.space")

local MOST_ROWS = 16 -- results that each have a loop of their own
local MOST_COLUMNS = 1024 -- results in the lanes of one loop
local MOST_FOLDED = 256
local LEAST_TERMS = 1024

---@type Template
return {
    priority = 40,

    accepts = function(group, target)
        local f = Form.new(group, target)
        local objection, terms = f:objection(), 0.0
        if objection or not f.flat then
            return false, objection or "it has many results"
        end
        for _, reduction in ipairs(f.reductions) do
            terms = math.max(terms, choices.most(assert(reduction.indices)))
        end
        local column = Split.column_of(f)
        if choices.most(f:others(column)) > MOST_ROWS or terms < LEAST_TERMS then
            return false, "it has many results, or few terms"
        elseif column and (column.extent or math.huge) > MOST_COLUMNS then
            return false, "it has many columns"
        end
        return not column or f:streams_through(column), "its reductions share their terms"
    end,

    space = function(group, target, machine)
        local f = Form.new(group, target)
        local column, code = Split.column_of(f), cost.code(f.values)
        local nested = #expr.find(f.values, "reduce") > #f.reductions
        local base = { vectors = 2, ways = 4, prefetch = 0, grain = space.GRAIN }
        local folds = column and column.extent <= MOST_FOLDED and fold.applies(f.reductions, column)
        local work = cost.work(f.values) * choices.typical(f.outer)
        base.fold = folds and (work > machine.l3 / 4 and 4096 or work > 1 << 14 and 64) or 0
        base.depth = column and math.max(base.fold, column.typical) > 8 * f.lanes and 8 or 32
        local changes = {
            {},
            { vectors = 4, ways = 1 },
            { vectors = 1 },
            { vectors = 8, ways = 1, fold = 64, depth = 32 },
            { vectors = 1, ways = 8 },
            { vectors = 1, ways = 1, fold = 0 },
        }
        -- Work that is costly or in the cache gains nothing from several streams.
        if code > 24 or work < machine.l2 then
            changes[1], changes[2] = changes[2], changes[1]
        end
        return {
            parameters = {
                { name = "vectors", values = nested and { 1 } or { 1, 2, 4, 6, 8 } },
                { name = "ways", values = (column or nested) and { 1 } or { 1, 2, 4, 8 } },
                { name = "fold", values = folds and { 0, 64, 512, 2048, 4096 } or { 0 } },
                { name = "depth", values = column and { 4, 8, 16, 32 } or { 1 } },
                { name = "prefetch", values = { 0, 512, 1024, 2048, 4096 } },
                space.grain(f, machine),
            },
            guesses = space.variations(base, changes),
            valid = function(point)
                return space.fits(target, point.vectors * point.ways, code)
            end,
        }
    end,

    emit = function(group, target, point)
        local unit, f = Unit.new(target), Form.new(group, target)
        for number in ipairs(f.passes) do
            frame.task(unit, group, "pieces" .. number, function(scope)
                local split = Split.new(scope, f, point)
                frame.carve(unit, split.buffers)
                split:accumulate(scope, number)
            end)
        end
        frame.entry(unit, group, function(scope)
            local split = Split.new(scope, f, point)
            frame.carve(unit, split.buffers, 0)
            for number in ipairs(f.passes) do
                if #split.totals[number] > 0 then
                    frame.run(unit, "pieces" .. number, split.tasks, split.threads)
                end
                split:finish(scope, number)
            end
        end)
        frame.scratch(unit, group, function(scope)
            frame.return_bytes(unit, Split.new(scope, f, point).buffers)
        end)
        return unit:source()
    end,
}
