-- A work-group's tile of a product. Each work-item keeps a small tile of results in registers: runs
-- of up to four rows and columns, spread so that neighbours read neighbouring local memory.
-- The work-group may have several slices, which each take a share of every slab's depth.

local Accumulator = require("lib.accumulator")
local Packet = require("lib.opencl.packet")
local Program = require("lib.opencl.program")
local Stage = require("lib.opencl.product.stage")
local count = require("lib.count")
local element = require("lib.element")
local form = require("lib.opencl.product.form")
local grid = require("lib.opencl.grid")

---@class TileShape all are powers of two
---@field rows integer of the work-group's tile
---@field columns integer
---@field depth integer of a slab
---@field item_rows integer of a work-item's
---@field item_columns integer
---@field slices integer

---@class TileAxis
---@field items integer work-items along it
---@field own integer results of each
---@field run integer consecutive ones
---@field lane Count this work-item's place

---@class Tile
---@field unit Unit
---@field shape TileShape
---@field rows TileAxis
---@field columns TileAxis
---@field slice Count
---@field private pool string local memory
---@field private pool_bytes integer
local Tile = {}
Tile.__index = Tile

local WARP, WARP_COLUMNS, ACCESS_BYTES = 32, 8, 16

---@param shape TileShape
---@return integer work-items
function Tile.size(shape)
    return shape.rows // shape.item_rows * (shape.columns // shape.item_columns) * shape.slices
end

---@param product Product
---@param shape TileShape
---@return Slab[] slabs, integer bytes of local memory
function Tile.slabs(product, shape)
    local slabs, bytes = {}, 0
    for i, side in ipairs(form.SIDES) do
        slabs[i] = Stage.slab(product, side, shape[side], shape.depth)
        bytes = bytes + slabs[i].bytes
    end
    return slabs, math.max(bytes, shape.slices > 1 and 8 * Tile.size(shape) or 0)
end

---Declares the local memory, and finds the work-item's place. A warp is a block of the tile, in an
---order that has each pair of neighbours read one address, which NVIDIA's devices serve faster.
---@param unit Unit
---@param products Product[] that it will be used for
---@param shape TileShape
---@return Tile
function Tile.new(unit, products, shape)
    local self, widest =
        setmetatable(
            { unit = unit, shape = shape, pool = unit:fresh("pool"), pool_bytes = 0 },
            Tile
        ),
        4
    for _, product in ipairs(products) do
        self.pool_bytes = math.max(self.pool_bytes, (select(2, Tile.slabs(product, shape))))
        widest = math.max(widest, element.bytes(product.type))
    end
    unit:line("__local uint4 %s[%d];", self.pool, count.ceil_div(self.pool_bytes, ACCESS_BYTES))
    local down, across = shape.rows // shape.item_rows, shape.columns // shape.item_columns
    local wide = math.min(across, math.max(WARP_COLUMNS, WARP // down))
    local pair, below = math.min(down, 2), 1
    local function digit(radix)
        local value = radix > 1 and ("item / %d %% %d"):format(below, radix) or 0
        below = below * radix
        return value
    end
    wide = math.min(wide, WARP // pair)
    local high = math.min(down, WARP // wide)
    local row = digit(pair)
    local column = digit(wide)
    row = count.add(row, count.mul(digit(high // pair), pair))
    column = count.add(column, count.mul(digit(across // wide), wide))
    row = count.add(row, count.mul(digit(down // high), high))
    local function axis(items, own, lane)
        return {
            items = items,
            own = own,
            run = math.min(own, ACCESS_BYTES // widest),
            lane = unit:count("lane", lane),
        }
    end
    self.rows, self.columns =
        axis(down, shape.item_rows, row), axis(across, shape.item_columns, column)
    self.slice = unit:count("slice", digit(shape.slices))
    return self
end

---Where in the tile one of the work-item's rows or columns is.
---@param axis TileAxis
---@param which integer from 1
---@return Count
function Tile.place(axis, which)
    local skipped = (which - 1) // axis.run * axis.run * axis.items + (which - 1) % axis.run
    return count.add(count.mul(axis.lane, axis.run), skipped)
end

---An empty state of a product's reduction.
---@param unit Unit
---@param product Product
---@return Accumulator
function Tile.state(unit, product)
    local typed = { reduction = product.reduction.reduction, args = { { type = product.type } } }
    return Accumulator.new(unit, typed --[[@as Expr]], "default")
end

---Empty results, by row and column.
---@param product Product
---@return Accumulator[][]
function Tile:start(product)
    local results = {}
    for row = 1, self.rows.own do
        results[row] = {}
        for column = 1, self.columns.own do
            results[row][column] = Tile.state(self.unit, product)
        end
    end
    return results
end

---Reads the operands of one step of depth.
---@private
---@param stages Stage[]
---@param half Count
---@param step Count within the slice's share
---@return string[][] values by operand
function Tile:fragments(stages, half, step)
    local values, shape = {}, self.shape
    step = count.add(count.mul(self.slice, shape.depth // shape.slices), step)
    for i, stage in ipairs(stages) do
        local axis = self[stage.slab.side] ---@type TileAxis
        values[i] = {}
        for first = 1, axis.own, axis.run do
            local cell = stage:cell(half, step, Tile.place(axis, first))
            local vector = Packet.read(self.unit, "__local", stage.product.type, axis.run, cell)
            for position = 1, axis.run do
                values[i][first + position - 1] = Packet.component(vector, axis.run, position)
            end
        end
    end
    return values
end

---@param scope Scope
---@param product Product
---@param values string[][]
---@param results Accumulator[][]
local function outer_product(scope, product, values, results)
    for row, line in ipairs(results) do
        for i = 1, #line do
            local column = row % 2 == 1 and i or #line + 1 - i -- back and forth reuses a register
            line[column]:step(form.term(product, scope, values[1][row], values[2][column]))
        end
    end
end

---@private
---@param scope Scope
---@param product Product
---@param corner table<string, Count>
---@return Stage[]
function Tile:stages(scope, product, corner)
    local stages, used = {}, 0
    for i, slab in ipairs((Tile.slabs(product, self.shape))) do
        local c_type = ("__local %s *"):format(product.type)
        local pointer = self.unit:constant(
            c_type,
            "slab",
            ("(%s)(%s + %d)"):format(c_type, self.pool, used // ACCESS_BYTES)
        )
        stages[i] = Stage.new(
            scope,
            product,
            slab,
            pointer,
            corner[slab.side],
            Tile.size(self.shape)
        )
        used = used + slab.bytes
    end
    return stages
end

---Variables that hold the operands of the step to come.
---@param unit Unit
---@param product Product
---@param first string[][]
---@return string[][] variables, fun(values: string[][]) assign
local function registers(unit, product, first)
    local variables = {}
    for i, values in ipairs(first) do
        variables[i] = {}
        for k, value in ipairs(values) do
            variables[i][k] = unit:fresh("operand")
            unit:line("%s %s = %s;", product.type, variables[i][k], value)
        end
    end
    return variables,
        function(following)
            for i, values in ipairs(following) do
                for k, value in ipairs(values) do
                    unit:line("%s = %s;", variables[i][k], value)
                end
            end
        end
end

---Adds the terms of a range of depth to the results. While one slab is multiplied the next is read,
---and so are each step's operands during the step before. Local memory must be free at the start,
---and is read until the end.
---@param scope Scope in which the batch is bound
---@param product Product
---@param corner table<string, Count> the first of the tile's "rows" and "columns"
---@param from Count a multiple of the slab's depth
---@param to Count another, or the end
---@param results Accumulator[][]
function Tile:multiply(scope, product, corner, from, to, results)
    local unit, depth, steps = self.unit, self.shape.depth, self.shape.depth // self.shape.slices
    local stages, terms = self:stages(scope, product, corner), grid.points(scope, product.depth)
    local limit, half = count.mod(terms, depth) ~= 0 and terms or nil, unit:fresh("filled")
    local function each(method, ...)
        for _, stage in ipairs(stages) do
            method(stage, ...)
        end
    end
    each(Stage.fetch, from, limit)
    each(Stage.commit, 0)
    unit:line(Program.BARRIER)
    unit:line("i32 %s = 0;", half)
    local current, assign = registers(unit, product, self:fragments(stages, 0, 0))
    unit:loop("slab", from, to, depth, function(start)
        local function multiply(step, following)
            local at = count.add(start, count.add(count.mul(self.slice, steps), step))
            unit:choose({
                not product.source.pairwise or not limit or grid.below(at, limit),
                function()
                    outer_product(scope, product, current, results)
                end,
            })
            assign(following)
        end
        unit:choose({
            grid.below(count.add(start, depth), to),
            function()
                each(Stage.fetch, count.add(start, depth), limit)
            end,
        })
        if steps > 2 then
            unit:line("#pragma unroll")
        end
        unit:loop("step", 0, steps - 1, 1, function(step)
            multiply(step, self:fragments(stages, half, count.add(step, 1)))
        end)
        unit:line("%s ^= 1;", half)
        each(Stage.commit, half)
        unit:line(Program.BARRIER)
        multiply(steps - 1, self:fragments(stages, half, 0))
    end)
end

---Merges the slices' results into those of the first, as many at a time as local memory holds.
---@param results Accumulator[][]
function Tile:merge_slices(results)
    local unit, slices, all = self.unit, self.shape.slices, {}
    for _, line in ipairs(slices > 1 and results or {}) do
        table.move(line, 1, #line, #all + 1, all)
    end
    local name, items = element.computed(results[1][1].type), Tile.size(self.shape) // slices
    local others = items * (slices - 1)
    local round = self.pool_bytes // element.bytes(name) // math.max(1, others)
    local function cell(which, offset)
        return ("((__local %s *)%s)[item + %s]"):format(
            name,
            self.pool,
            count.add(which * others, offset)
        )
    end
    for first = 1, #all, round do
        local states = { table.unpack(all, first, math.min(#all, first + round - 1)) }
        unit:line(Program.BARRIER)
        unit:block(("if (%s > 0)"):format(self.slice), function()
            for i, state in ipairs(states) do
                unit:line("%s = %s;", cell(i - 1, -items), state.value)
            end
        end)
        unit:line(Program.BARRIER)
        unit:block(("if (%s == 0)"):format(self.slice), function()
            unit:loop("other", 0, others, items, function(other)
                for i, state in ipairs(states) do
                    state:merge(state:derive(nil, function()
                        return cell(i - 1, other)
                    end))
                end
            end)
        end)
    end
end

---Runs `body` for each run of the work-item's results that is in range, or for each single one if
---a run may cross the end of a line.
---@param scope Scope
---@param product Product
---@param corner table<string, Count>
---@param body fun(packet: Packet, row: integer, column: integer, numbers: Count[])
function Tile:each_result(scope, product, corner, body)
    local unit, index = self.unit, product.columns[#product.columns]
    local width = (index.extent or 1) % self.columns.run == 0 and self.columns.run or 1
    local function within(at, side, which, inside)
        local points = grid.points(scope, product[side])
        local number = unit:constant(
            unit.counter,
            "number",
            count.add(corner[side], Tile.place(self[side], which))
        )
        unit:choose({
            count.mod(points, self.shape[side]) == 0 or grid.below(number, points),
            function()
                inside(grid.enter(at, product[side], number), number)
            end,
        })
    end
    for row = 1, self.rows.own do
        within(scope, "rows", row, function(line, row_number)
            for column = 1, self.columns.own, width do
                within(line, "columns", column, function(at, column_number)
                    body(
                        Packet.new(at, index, tostring(at.bound[index.id]), width),
                        row,
                        column,
                        { row_number, column_number }
                    )
                end)
            end
        end)
    end
end

return Tile
