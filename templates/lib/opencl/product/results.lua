-- The way of a tile's results out of registers.

local Packet = require("lib.opencl.packet")
local Program = require("lib.opencl.program")
local Tile = require("lib.opencl.product.tile")
local count = require("lib.count")
local element = require("lib.element")
local grid = require("lib.grid")
local operations = require("lib.operations")

local results = {}

---Takes consecutive results. `numbers` are those of their row and their first column.
---@alias TakeResults fun(packet: Packet, values: string[], numbers: Count[])

---@class Finished a tile whose terms have all been added
---@field tile DeviceTile
---@field scope Scope in which the batch is bound
---@field product Product
---@field corner table<string, Count>
---@field states Accumulator[][]

---Runs `body` with the indices of a row or column of the tile bound, if it is in range.
---@param done Finished
---@param scope Scope
---@param side string
---@param place Count
---@param body fun(scope: Scope, number: Count)
local function within(done, scope, side, place, body)
    local unit, points = scope.unit, grid.points(scope, done.product[side])
    local number = unit:constant(unit.counter, "number", count.add(done.corner[side], place))
    local whole = count.mod(points, done.tile[side].length) == 0
    unit:when(whole or count.below(number, points), function()
        body(grid.enter(scope, done.product[side], number), number)
    end)
end

---Hands over a run of results: at once, or singly if it may cross the end of a line.
---@param done Finished
---@param row Count its place in the tile
---@param column Count
---@param values string[]
---@param take TakeResults
local function hand_over(done, row, column, values, take)
    local index = done.product.columns[#done.product.columns]
    local width = Packet.divides(index, #values, done.scope.unit.hopes) and #values or 1
    within(done, done.scope, "rows", row, function(line, row_number)
        for first = 1, #values, width do
            within(done, line, "columns", count.add(column, first - 1), function(at, number)
                local packet = Packet.here(at, index, width)
                local run = { table.unpack(values, first, first + width - 1) }
                take(packet, run, { row_number, number })
            end)
        end
    end)
end

---Runs `body` on each run of the work-item's results in some of its rows, counted from 0.
---@param done Finished
---@param from integer
---@param to integer
---@param body fun(row: integer, column: Count, values: string[])
local function each_run(done, from, to, body)
    local columns = done.tile.columns
    for row = from, to - 1 do
        for first = 0, columns.own - 1, columns.run do
            local values = {}
            for position = 1, columns.run do
                values[position] = done.states[row + 1][first + position].value
            end
            body(row, Tile.place(columns, first), values)
        end
    end
end

---Merges the slices' results for some of each work-item's rows in local memory. All work-items then
---share out the runs.
---@param done Finished
---@param from integer
---@param to integer
---@param take TakeResults
local function merge_rows(done, from, to, take)
    local tile, name = done.tile, done.product.type
    local unit, rows, columns = tile.unit, tile.rows, tile.columns
    local area = (to - from) * rows.items * columns.length
    local function cell(slice, offset)
        offset = count.add(count.mul(slice, area), offset)
        return ("(__local %s *)%s + (%s)"):format(name, tile.pool, offset)
    end
    unit:line(Program.BARRIER)
    each_run(done, from, to, function(row, column, values)
        local line = count.add(rows.lane, (row - from) * rows.items)
        local pointer = cell(tile.slice, count.add(count.mul(line, columns.length), column))
        Packet.write(unit, "__local", name, pointer, values)
    end)
    unit:line(Program.BARRIER)
    for skipped = 0, area - 1, tile.size * columns.run do
        local offset = unit:count("offset", count.add(count.mul("item", columns.run), skipped))
        unit:when(skipped + tile.size * columns.run <= area or count.below(offset, area), function()
            local totals, values = {}, {}
            for position = 1, columns.run do
                totals[position] = Tile.state(unit, done.product)
                values[position] = totals[position].value
            end
            unit:loop("slice", 0, tile.shape.slices, 1, function(slice)
                local run = Packet.read(unit, "__local", name, columns.run, cell(slice, offset))
                for position, total in ipairs(totals) do
                    total:step(run[position])
                end
            end)
            local line, column = grid.divide(unit, offset, columns.length)
            local row, lane = grid.divide(unit, line, rows.items)
            hand_over(done, Tile.place(rows, count.add(row, from), lane), column, values, take)
        end)
    end
end

---Hands every result that is in range to one work-item.
---@param done Finished
---@param take TakeResults
function results.each(done, take)
    local tile, own = done.tile, done.tile.rows.own
    if tile.shape.slices == 1 then
        return each_run(done, 0, own, function(row, column, values)
            hand_over(done, Tile.place(tile.rows, row), column, values, take)
        end)
    end
    local round = tile.pool_bytes
        // (tile.size * tile.columns.own * element.bytes(done.product.type))
    for from = 0, own - 1, round do
        merge_rows(done, from, math.min(own, from + round), take)
    end
end

---The statement's values, given those of its reduction.
---@param product Product
---@param packet Packet
---@param reduced string[]
---@return string[]
function results.finish(product, packet, reduced)
    for position, single in ipairs(packet.scopes) do
        local from, to = product.type, product.reduction.type
        local value = operations.cast(single.unit, from, to, nil, reduced[position])
        single:define(product.reduction, "(" .. value .. ")")
    end
    return packet:values(product.statement.value)
end

return results
