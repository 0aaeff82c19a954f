-- What the kernels for tensor cores have in common: the numbering of tiles, and a program that
-- packs operands, multiplies, merges the parts of a split depth, and has a portable kernel for
-- other devices.

local Operand = require("lib.opencl.tensor.operand")
local Program = require("lib.opencl.program")
local Scope = require("lib.scope")
local Unit = require("lib.unit")
local choices = require("lib.choices")
local count = require("lib.count")
local form = require("lib.opencl.tensor.form")
local products = require("lib.opencl.product.program")

---@class TensorPoint
---@field rows integer of a tile
---@field columns integer
---@field stages integer slabs in local memory
---@field band integer rows of tiles that run together, and so share their columns in the cache
---@field split integer the most parts of the depth

---@class TensorJob
---@field group Group
---@field product TensorProduct
---@field point TensorPoint
---@field operands TensorOperand[] the rows', then the columns'
---@field stage_bytes integer a slab of the rows, then one of the columns
local Job = {}
Job.__index = Job

---@class TensorLayout : ProductLayout
---@field slabs Count of each part. The last part's may lie past the end, where they are zeros.
---@field count Count of tiles in all the matrices and parts

---@class TensorTile
---@field rows Count the number of its first row
---@field columns Count
---@field batch Count
---@field part Count
---@field depth Count of its first slab

---@class TensorKernel
---@field cards Specialisation
---@field size integer work-items
---@field most_work_groups integer? if given, each takes every so manieth tile
---@field buffer (fun(work_groups: Count): Buffer)? scratch of its own, at the start
---@field body fun(scope: Scope, layout: TensorLayout)

local LIMIT = 1 << 30 -- of whatever the kernels count in 32 bits

-- Any device has the work-items, registers and local memory for this.
local PORTABLE = { rows = 8, columns = 4, down = 8, across = 16, steps = 8, slices = 1, split = 1 }

---@param group Group
---@param point Point
---@return TensorJob
function Job.new(group, point)
    local product = assert(form.of(group))
    return setmetatable({
        group = group,
        product = product,
        point = point,
        operands = { Operand.new(product, "rows"), Operand.new(product, "columns") },
        stage_bytes = (point.rows + point.columns) * Operand.LINE_BYTES,
    }, Job)
end

---@param scope Scope
---@return TensorLayout
function Job:layout(scope)
    local point, depth = self.point, self.operands[1].per_line
    local layout = products.layout(scope, self.product, choices.with(point, { depth = depth }))
    ---@cast layout TensorLayout
    local tiles = count.mul(layout.tiles.rows, layout.tiles.columns)
    layout.slabs = scope.unit:count("slabs", count.ceil_div(layout.length, depth))
    layout.count =
        scope.unit:count("tiles", count.mul(tiles, count.mul(layout.points.batch, layout.parts)))
    return layout
end

---@param unit Unit
---@param layout TensorLayout
---@param number Count
---@return TensorTile
function Job:tile(unit, layout, number)
    local function divide(stem, a, b)
        local quotient = unit:constant("i32", stem, ("(u32)(%s) / (u32)(%s)"):format(a, b))
        return quotient, unit:constant("i32", "rest", count.sub(a, count.mul(quotient, b)))
    end
    local down, across = layout.tiles.rows, layout.tiles.columns
    local height = count.min(self.point.band, down)
    local matrix, within = divide("matrix", number, count.mul(down, across))
    local band, in_band = divide("band", within, count.mul(height, across))
    local top = count.mul(band, height)
    local even = count.mod(down, height) == 0
    local column, row =
        divide("column", in_band, even and height or count.min(height, count.sub(down, top)))
    local part, batch = 0, matrix ---@type Count, Count
    if layout.parts ~= 1 then
        part, batch = divide("part", matrix, layout.points.batch)
    end
    return {
        rows = unit:constant("i32", "top", count.mul(count.add(top, row), self.point.rows)),
        columns = unit:constant("i32", "left", count.mul(column, self.point.columns)),
        batch = batch,
        part = part,
        depth = count.mul(part, layout.length),
    }
end

---Whether a call has terms to sum, and sizes that the kernels can count.
---@private
---@param scope Scope
---@return Condition
function Job:suits(scope)
    local layout = self:layout(scope)
    local suits = count.below(0, layout.terms)
    local counts = { layout.terms, layout.points.rows, layout.points.columns, layout.count }
    for _, operand in ipairs(self.operands) do
        counts[#counts + 1] = operand:pack_tasks(scope)
    end
    for _, number in ipairs(counts) do
        suits = count.both(suits, count.below(number, LIMIT))
    end
    return suits
end

---@private
---@param program Program
---@param target Target
function Job:add_packing(program, target)
    for _, operand in ipairs(self.operands) do
        local function tasks(scope)
            return operand:pack_tasks(scope)
        end
        if tasks(Scope.new(Unit.new(target), self.group)) ~= 0 then
            program:each("pack_" .. operand.side, Operand.PACK_ITEMS, tasks, function(scope, task)
                operand:pack(scope, task)
            end)
        end
    end
end

---The text for a template's `emit` to return.
---@param target Target
---@param kernel TensorKernel
---@return string
function Job:emit(target, kernel)
    local function layout(scope)
        return self:layout(scope)
    end
    local function work_groups(scope)
        local tiles = layout(scope).count
        return count.min(tiles, kernel.most_work_groups or tiles)
    end
    local function scratch(scope)
        local buffers = { kernel.buffer and kernel.buffer(work_groups(scope)) }
        for _, operand in ipairs(self.operands) do
            buffers[#buffers + 1] = operand:buffer(scope)
        end
        if self.point.split > 1 then
            buffers[#buffers + 1] = products.partial(self.product, layout(scope))
        end
        return buffers
    end
    local program = Program.new(self.group, target, scratch, kernel.cards.dialect)
    self:add_packing(program, target)
    program:add({
        name = "multiply",
        size = kernel.size,
        work_groups = work_groups,
        body = function(scope)
            kernel.body(scope, layout(scope))
        end,
    })
    if self.point.split > 1 then
        products.add_merging(program, target, self.product, layout)
    end
    local special = program:describe() --[[@as SpecialProgram]]
    special.cards = kernel.cards
    function special.suits(scope)
        return self:suits(scope)
    end
    return products.program(self.group, target, self.product, PORTABLE):emit(special)
end

return Job
