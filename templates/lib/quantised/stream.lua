-- The loops of a quantised product. A task copies a few rows of the f32 operand over the whole
-- depth, and passes its share of the columns by them, a tile at a time.

local Axis = require("lib.axis")
local Panel = require("lib.quantised.panel")
local Unit = require("lib.unit")
local choices = require("lib.choices")
local count = require("lib.count")
local digits = require("lib.quantised.digits")
local expr = require("lib.expr")
local frame = require("lib.frame")
local grid = require("lib.grid")
local tile = require("lib.quantised.tile")

---@class RunRoute
---@field rows integer of a tile
---@field width integer its columns
---@field prefetch integer bytes of weights ahead
---@field tasks integer for each thread
---@field grain integer

---@class RunPlan
---@field form Form
---@field runs Runs
---@field fields RunFields? if the products are taken in integers
---@field route RunRoute

---@class RunProduct : RunPlan
---@field unit Unit
---@field k Index
---@field lanes integer
---@field step integer terms in a vector of runs
---@field terms Count
---@field whole Count of them in whole steps
---@field spare Count the others
---@field panel RunPanel
---@field axes { batch: Axis, rows: Axis, columns: Axis }
---@field threads Count
---@field parts Count of the columns
---@field tasks Count

local stream = {}

-- Streams this long lie an odd number of columns apart, or they would fight over the caches' sets.
local STAGGERED_TILES = 64

---@param p RunProduct
local function divide(p)
    local unit, axes, route = p.unit, p.axes, p.route
    local work = { axes.batch.tiles, axes.rows.tiles, route.rows, axes.columns.tiles, p.terms }
    p.threads, p.parts = frame.threads(unit, work, route.grain), 1
    if p.threads ~= 1 then
        local wanted =
            count.pick(count.at_least(p.threads, 2), count.mul(p.threads, route.tasks), 1)
        local each = count.ceil_div(unit:count("wanted", wanted), count.max(1, axes.batch.tiles))
        local tiles = count.max(1, count.div(axes.columns.tiles, route.width))
        p.parts = unit:count("parts", count.min(each, tiles))
    end
    p.tasks = count.mul(axes.batch.tiles, p.parts)
end

---@param scope Scope
---@param plan RunPlan
---@return RunProduct
local function product_of(scope, plan)
    local unit, f = scope.unit, plan.form
    local p = choices.with(plan, { unit = unit, k = f.depth[1] }) --[[@as RunProduct]]
    p.lanes = expr.lanes(unit.target, "f32")
    p.step, p.terms = plan.runs.length * p.lanes, unit:count("terms", scope:extent(p.k))
    p.spare = unit:count("spare", count.mod(p.terms, p.step))
    p.whole = unit:count("whole", count.sub(p.terms, p.spare))
    p.panel = Panel.new(p)
    p.axes = {
        batch = Axis.new(scope, f.batch, 1),
        rows = Axis.new(scope, f.rows.indices, plan.route.rows),
        columns = Axis.new(scope, f.columns.indices, 1),
    }
    divide(p)
    return p
end

---@param p RunProduct
---@return Buffer[]
local function buffers_of(p)
    local buffers = p.fields and digits.buffers(p) or {}
    buffers[#buffers + 1] = p.panel:buffer(p.route.rows)
    for _, buffer in ipairs(buffers) do
        buffer.copies = p.threads
    end
    return buffers
end

---Writes the loop over the tiles of some columns. Where words are read, a tile's columns lie far
---apart, and each goes on where the one before ended: memory serves such streams faster. A column
---past the end repeats the last one.
---@param p RunProduct
---@param from Count
---@param to Count
---@param body fun(column: (fun(j: Count): Count), live: Count)
local function each_tile(p, from, to, body)
    local unit, width, apart = p.unit, p.route.width, p.runs.length > 1
    local tiles = unit:count("tiles", count.ceil_div(count.sub(to, from), width))
    if apart and width > 1 then
        tiles = unit:count("tiles", ("%s | (%s >= %d)"):format(tiles, tiles, STAGGERED_TILES))
    end
    local gap = apart and tiles or 1
    unit:loop("tile", 0, tiles, 1, function(number)
        local first = unit:count("first", count.add(from, count.mul(number, apart and 1 or width)))
        local function column(j)
            return unit:count(
                "column",
                count.min(count.add(first, count.mul(j, gap)), count.sub(to, 1))
            )
        end
        body(
            column,
            unit:count("live", count.min(width, count.ceil_div(count.sub(to, first), gap)))
        )
    end)
end

---@param scope Scope
---@param p RunProduct
local function run_task(scope, p)
    local unit, rows = p.unit, p.axes.rows
    local batch, part = grid.divide(unit, "task", p.parts)
    local from, to = frame.share(unit, p.axes.columns.tiles, p.parts, part)
    frame.carve(unit, buffers_of(p))
    scope = p.axes.batch:enter(scope, batch):at(p.k, 0)
    unit:loop("row_tile", 0, rows.tiles, 1, function(number)
        local top, left = rows:enter(scope, number)
        rows:pieces(unit, left, function(row, height)
            local at = top:shift(rows.index, row)
            p.panel:fill(at, height)
            local split = p.fields and digits.split(p)
            each_tile(p, from, to, function(column, live)
                local function enter(j)
                    return (p.axes.columns:enter(at, column(j)))
                end
                tile.run(p, { column = enter, live = live, height = height, split = split })
            end)
        end)
    end)
end

---A whole source.
---@param group Group
---@param target Target
---@param plan RunPlan
---@return string
function stream.emit(group, target, plan)
    local unit = Unit.new(target)
    frame.task(unit, group, "runs", function(scope)
        run_task(scope, product_of(scope, plan))
    end)
    frame.entry(unit, group, function(scope)
        frame.return_if_empty(scope, plan.form.statement.indices)
        local p = product_of(scope, plan)
        frame.run(unit, "runs", p.tasks, p.threads)
    end)
    frame.scratch(unit, group, function(scope)
        frame.return_bytes(unit, buffers_of(product_of(scope, plan)))
    end)
    return unit:source()
end

return stream
