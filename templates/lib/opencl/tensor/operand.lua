-- A factor as the copy instructions need it: for each point of the batch, a matrix of the tensor
-- cores' format whose lines are contiguous and start at multiples of 16 bytes. An array that is
-- such a matrix is read in place. Any other factor is first packed into scratch by a kernel of its
-- own; with run-time sizes, each call decides.
--
-- In local memory a slab of a factor is lines of 128 bytes. Where lines run along the depth, line r
-- is the tile's row (or column) r. Otherwise line 64 b + k holds the rows from 64 b on, at depth k.
-- The 16-byte chunks of a line are permuted by XOR with its number modulo 8, so that the same
-- chunk of eight lines lies in all the banks.

local Packet = require("lib.opencl.packet")
local count = require("lib.count")
local element = require("lib.element")
local expr = require("lib.expr")
local grid = require("lib.grid")
local operations = require("lib.operations")

---@class TensorOperand
---@field side "rows"|"columns"
---@field type TypeName of its elements in memory
---@field along_depth boolean whether its lines run along the depth; in tf32 they must
---@field per_chunk integer elements in 16 bytes
---@field per_line integer elements in a line of a slab, and the depth of a slab
---@field private value Expr
---@field private inner Index[] along a line
---@field private outer Index[]
---@field private batch Index[]
---@field private transposes boolean whether packing reads across the lines that it writes
local Operand = { LINE_BYTES = 128, PACK_ITEMS = 256 }
Operand.__index = Operand

---@class TensorMatrix in elements
---@field pointer string
---@field length Count of a line
---@field lines Count
---@field pitch Count from line to line
---@field stride Count from one point of the batch to the next

local LONGEST_STEP = 1 << 36 -- a tensor map holds 40 bits of bytes
local SQUARE = 8 -- lines and chunks that neighbouring work-items transpose together

---@param product TensorProduct
---@param side "rows"|"columns"
---@return TensorOperand
function Operand.new(product, side)
    local name = product.format == "tf32" and "f32" or product.format
    ---@cast name TypeName
    local factor, loads = product.source[side].factors[1], product.loads[side]
    local own, depth = product[side], product.depth
    local across = grid.least_step(loads, own[#own]) < grid.least_step(loads, depth[#depth])
    local along_depth = name == "f32" or not across
    return setmetatable({
        side = side,
        type = name,
        along_depth = along_depth,
        per_chunk = 16 // element.bytes(name),
        per_line = Operand.LINE_BYTES // element.bytes(name),
        value = factor.op == "cast" and factor.args[1].type == name and factor.args[1] or factor,
        inner = along_depth and depth or own,
        outer = along_depth and own or depth,
        batch = product.batch,
        transposes = along_depth and across,
    }, Operand)
end

---Whether the value is a bare load, whose place follows from the indices and sizes.
---@private
---@return boolean
function Operand:is_array()
    local load = self.value
    if load.op ~= "load" or load.type ~= self.type or expr.may_leave(load) then
        return false
    end
    for _, step in pairs(load.address) do
        if not step then
            return false
        end
    end
    for _, inner in ipairs(expr.find(load.args, "load")) do
        if not expr.is_size(inner) then
            return false
        end
    end
    return true
end

---The load's step along a run of indices, and whether that is the same all the way.
---@param scope Scope
---@param load Expr
---@param indices Index[]
---@return Count? step nil if the run has a single point
---@return Condition even
local function run_step(scope, load, indices)
    local least, expected, even = nil, nil, true ---@type Count?, Count?, Condition
    for i = #indices, 1, -1 do
        if indices[i].extent ~= 1 then
            local address = load.address[indices[i].id]
            local step = address and scope:count(address) or 0
            even = count.both(even, not expected or count.equal(step, expected))
            least, expected = least or step, count.mul(step, scope:extent(indices[i]))
        end
    end
    return least, even
end

---When the array can be read in place, and its start, pitch and stride then.
---@private
---@param scope Scope
---@return Condition, Count, Count, Count
function Operand:in_place(scope)
    if not self:is_array() then
        return false, 0, 0, 0
    end
    local load, start = self.value, 0 ---@type Expr, Count
    for _, indices in ipairs({ self.inner, self.outer, self.batch }) do
        for _, index in ipairs(indices) do
            scope = scope:at(index, scope:count(index.start))
        end
    end
    for d, subscript in ipairs(load.args) do
        local stride = scope:count(load.array.strides[d])
        start = count.add(start, count.mul(scope:count(subscript), stride))
    end
    local step, inner_even = run_step(scope, load, self.inner)
    local pitch, outer_even = run_step(scope, load, self.outer)
    local stride, batch_even = run_step(scope, load, self.batch)
    pitch, stride = pitch or self.per_chunk, stride or self.per_chunk
    local fits = count.all({ inner_even, outer_even, batch_even, count.equal(step or 1, 1) })
    fits = count.both(fits, count.equal(count.mod(start, self.per_chunk), 0))
    for _, distance in ipairs({ pitch, stride }) do
        fits = count.both(fits, count.equal(count.mod(distance, self.per_chunk), 0))
        fits = count.both(fits, count.below(0, distance))
        fits = count.both(fits, count.below(distance, LONGEST_STEP))
    end
    return fits, start, pitch, stride
end

---@private
---@param scope Scope
---@return Count chunks of a packed line
---@return Count lines
---@return Count matrices
function Operand:packed_shape(scope)
    local chunks = count.ceil_div(grid.points(scope, self.inner), self.per_chunk)
    chunks = scope.unit:count("chunks", chunks)
    return chunks, grid.points(scope, self.outer), grid.points(scope, self.batch)
end

---Its packed copy, which is empty in a call that needs none.
---@param scope Scope
---@return Buffer
function Operand:buffer(scope)
    local chunks, lines, matrices = self:packed_shape(scope)
    local copies = count.pick(self:in_place(scope), 0, matrices)
    return {
        name = "packed_" .. self.side,
        type = self.type,
        shape = { copies, lines, chunks, self.per_chunk },
    }
end

---@param scope Scope
---@return TensorMatrix
function Operand:matrix(scope)
    local unit, chunks, lines = scope.unit, self:packed_shape(scope)
    local direct, start, pitch, stride = self:in_place(scope)
    local pointer = unit:fresh("matrix")
    unit:line("__global const %s *%s = packed_%s;", self.type, pointer, self.side)
    unit:when(direct, function()
        unit:line("%s = %s + (%s);", pointer, self.value.array.name, start)
    end)
    local packed_pitch = count.mul(chunks, self.per_chunk)
    local packed_stride = ("(i64)%s * %s"):format(lines, packed_pitch)
    return {
        pointer = pointer,
        length = grid.points(scope, self.inner),
        lines = lines,
        pitch = unit:constant("i64", "pitch", count.pick(direct, pitch, packed_pitch)),
        stride = unit:constant("i64", "stride", count.pick(direct, stride, packed_stride)),
    }
end

---The work-items that pack it, each a chunk.
---@param scope Scope
---@return Count
function Operand:pack_tasks(scope)
    local chunks, lines, matrices = self:packed_shape(scope)
    local side = self.transposes and SQUARE or 1
    local each = count.mul(count.round_up(chunks, side), count.round_up(lines, side))
    return count.pick(self:in_place(scope), 0, count.mul(each, matrices))
end

---The chunk's elements. Past the end of the line they repeat the last, and are never read.
---@private
---@param scope Scope in which the batch and the line are bound
---@param chunk Count
---@return string[]
function Operand:chunk_values(scope, chunk)
    local unit, index, values = scope.unit, self.inner[#self.inner], {}
    local width = Packet.divides(index, 4, unit.hopes) and 4 or 1
    local last = count.sub(grid.points(scope, self.inner), width)
    for first = 0, self.per_chunk - 1, width do
        local number = count.min(count.add(count.mul(chunk, self.per_chunk), first), last)
        local at = grid.enter(scope, self.inner, unit:constant(unit.counter, "number", number))
        local packet = Packet.here(at, index, width)
        for _, value in ipairs(packet:values(self.value)) do
            values[#values + 1] = operations.cast(unit, self.value.type, self.type, nil, value)
        end
    end
    return values
end

---@param scope Scope
---@param task Count
function Operand:pack(scope, task)
    local unit, side = scope.unit, self.transposes and SQUARE or 1
    local chunks, lines = self:packed_shape(scope)
    local rest, line, chunk, far_line, far_chunk
    if self.transposes then
        rest, line = grid.divide(unit, task, side)
        rest, chunk = grid.divide(unit, rest, side)
        rest, far_line = grid.divide(unit, rest, count.ceil_div(lines, side))
        rest, far_chunk = grid.divide(unit, rest, count.ceil_div(chunks, side))
        line = unit:count("line", count.add(count.mul(far_line, side), line))
        chunk = unit:count("chunk", count.add(count.mul(far_chunk, side), chunk))
        unit:line("if (%s >= %s || %s >= %s) return;", line, lines, chunk, chunks)
    else
        rest, chunk = grid.divide(unit, task, chunks)
        rest, line = grid.divide(unit, rest, lines)
    end
    local at = grid.enter(grid.enter(scope, self.batch, rest), self.outer, line)
    local place = count.add(count.mul(count.add(count.mul(rest, lines), line), chunks), chunk)
    local pointer = ("packed_%s + (i64)(%s) * %d"):format(self.side, place, self.per_chunk)
    Packet.write(unit, "__global", self.type, pointer, self:chunk_values(at, chunk))
end

return Operand
