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
local grid = require("lib.grid")
local words = require("lib.opencl.product.words")

---@class TileShape
---@field rows integer results of a work-item
---@field columns integer
---@field down integer work-items of a slice; this and the rest are powers of two
---@field across integer
---@field steps integer of depth that a slice takes from a slab
---@field slices integer

---@class TileAxis
---@field length integer
---@field items integer work-items along it
---@field own integer results of each
---@field run integer consecutive ones
---@field lane Count this work-item's place

---@class DeviceTile
---@field unit Unit
---@field shape TileShape
---@field rows TileAxis
---@field columns TileAxis
---@field slice Count
---@field size integer
---@field pool string local memory
---@field pool_bytes integer
local Tile = {}
Tile.__index = Tile

local WARP, WARP_COLUMNS, ACCESS_BYTES = 32, 8, 16

---@param shape TileShape
---@return integer work-items
function Tile.work_items(shape)
    return shape.down * shape.across * shape.slices
end

---@param shape TileShape
---@return integer depth of a slab
function Tile.depth(shape)
    return shape.steps * shape.slices
end

---@param product Product
---@param shape TileShape
---@param hopes Hopes?
---@return Slab[] slabs, integer bytes of local memory
function Tile.slabs(product, shape, hopes)
    local rows = Stage.slab_of(product, "rows", shape.rows * shape.down, Tile.depth(shape), hopes)
    local columns =
        Stage.slab_of(product, "columns", shape.columns * shape.across, Tile.depth(shape), hopes)
    local to_merge = shape.slices > 1 and Tile.work_items(shape) * shape.columns or 0
    return { rows, columns },
        math.max(rows.bytes + columns.bytes, to_merge * element.bytes(product.type))
end

---The work-item's place. A warp is a block of the tile, in an order that has each pair of
---neighbours read one address, which NVIDIA's devices serve faster.
---@param shape TileShape
---@return Count row, Count column, Count slice
local function seat(shape)
    local pair, below = math.min(shape.down, 2), 1
    local wide = math.min(shape.across, math.max(WARP_COLUMNS, WARP // shape.down), WARP // pair)
    local high = math.min(shape.down, WARP // wide)
    local function digit(radix)
        local value = radix > 1 and ("item / %d %% %d"):format(below, radix) or 0
        below = below * radix
        return value
    end
    local row = digit(pair)
    local column = digit(wide)
    row = count.add(row, count.mul(digit(high // pair), pair))
    column = count.add(column, count.mul(digit(shape.across // wide), wide))
    row = count.add(row, count.mul(digit(shape.down // high), high))
    return row, column, digit(shape.slices)
end

---Declares the local memory.
---@param unit Unit
---@param products Product[] that it will be used for
---@param shape TileShape
---@return DeviceTile
function Tile.new(unit, products, shape)
    local self = setmetatable({ unit = unit, shape = shape, size = Tile.work_items(shape) }, Tile)
    local row, column, slice = seat(shape)
    local function axis(items, own, lane)
        local run = own
        for _, product in ipairs(products) do
            run = Stage.run(product, run)
        end
        return {
            length = items * own,
            items = items,
            own = own,
            run = run,
            lane = unit:count("lane", lane),
        }
    end
    self.rows = axis(shape.down, shape.rows, row)
    self.columns = axis(shape.across, shape.columns, column)
    self.slice, self.pool, self.pool_bytes = unit:count("slice", slice), unit:fresh("pool"), 0
    for _, product in ipairs(products) do
        self.pool_bytes =
            math.max(self.pool_bytes, (select(2, Tile.slabs(product, shape, unit.hopes))))
    end
    unit:line("__local uint4 %s[%d];", self.pool, count.ceil_div(self.pool_bytes, ACCESS_BYTES))
    return self
end

---Where in the tile one of a work-item's rows or columns is.
---@param axis TileAxis
---@param which Count from 0
---@param lane Count? by default this work-item's
---@return Count
function Tile.place(axis, which, lane)
    local runs = count.add(lane or axis.lane, count.mul(count.div(which, axis.run), axis.items))
    return count.add(count.mul(runs, axis.run), count.mod(which, axis.run))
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
---@param stages DeviceStage[]
---@param half Count
---@param step Count within the slice's share
---@return string[][] values by operand
function Tile:fragments(stages, half, step)
    local values, steps = {}, { count.mul(self.slice, self.shape.steps), step }
    for i, stage in ipairs(stages) do
        local axis = self[stage.slab.side] ---@type TileAxis
        values[i] = {}
        for first = 1, axis.own, axis.run do
            local cell = stage:cell(half, steps, Tile.place(axis, first - 1))
            local run = Packet.read(self.unit, "__local", stage.product.type, axis.run, cell)
            table.move(run, 1, axis.run, first, values[i])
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
            local a, b = values[1][row], values[2][column]
            if product.words then
                words.accumulate(scope.unit, product, line[column].value, a, b)
            else
                line[column]:step(form.term(product, scope, a, b))
            end
        end
    end
end

---@private
---@param scope Scope
---@param product Product
---@param corner table<string, Count>
---@return DeviceStage[]
function Tile:stages(scope, product, corner)
    local stages, used = {}, 0
    for i, slab in ipairs((Tile.slabs(product, self.shape, self.unit.hopes))) do
        local c_type = ("__local %s *"):format(product.type)
        local place = ("(%s)(%s + %d)"):format(c_type, self.pool, used // ACCESS_BYTES)
        local pointer = self.unit:constant(c_type, "slab", place)
        stages[i] = Stage.new(scope, product, slab, pointer, corner[slab.side], self.size)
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
            variables[i][k] = unit:variable(product.type, "operand", value)
        end
    end
    local function assign(following)
        for i, values in ipairs(following) do
            for k, value in ipairs(values) do
                unit:line("%s = %s;", variables[i][k], value)
            end
        end
    end
    return variables, assign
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
    local unit, depth, steps = self.unit, Tile.depth(self.shape), self.shape.steps
    local stages, terms = self:stages(scope, product, corner), words.steps(scope, product)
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
    local totals = words.totals(unit, product, self.shape)
    Program.rounds(unit, from, to, depth, function(start)
        local function multiply(step, following)
            local at = count.add(start, count.add(count.mul(self.slice, steps), step))
            unit:when(not product.source.pairwise or not limit or count.below(at, limit), function()
                outer_product(scope, product, current, results)
                words.count(unit, product, totals, current)
            end)
            assign(following)
        end
        unit:when(count.below(count.add(start, depth), to), function()
            each(Stage.fetch, count.add(start, depth), limit)
        end)
        unit:line("#pragma unroll")
        unit:loop("step", 0, steps - 1, 1, function(step)
            multiply(step, self:fragments(stages, half, count.add(step, 1)))
        end)
        unit:line("%s ^= 1;", half)
        each(Stage.commit, half)
        unit:line(Program.BARRIER)
        multiply(steps - 1, self:fragments(stages, half, 0))
    end)
    if product.words then
        local is_later = count.at_least(count.add(from, self.slice), 1)
        words.correct(product, totals, results, function(side, which)
            local number = count.add(corner[side], Tile.place(self[side], which - 1))
            local last = count.sub(grid.points(scope, product[side]), 1)
            return grid.enter(scope, product[side], unit:count("number", count.min(number, last)))
        end, count.pick(is_later, 0, grid.points(scope, product.depth)))
    end
end

return Tile
