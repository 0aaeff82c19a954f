-- One operand's way from global memory, through registers, into a slab of local memory. A slab has
-- a line for each step of depth, whatever the operand's own layout, and comes in two halves so that
-- one is filled while the other is read.

local Packet = require("lib.opencl.packet")
local count = require("lib.count")
local element = require("lib.element")
local expr = require("lib.expr")
local form = require("lib.opencl.product.form")
local grid = require("lib.opencl.grid")

---@class Slab
---@field side string "rows" or "columns"
---@field length integer rows or columns in a tile
---@field by_depth boolean whether neighbouring work-items read along the depth
---@field width integer of the packets that they read
---@field pitch integer elements from one line to the next
---@field half integer elements in a half
---@field bytes integer of both halves

---@class Slot one packet of a work-item
---@field scope Scope in which the rows or columns are bound
---@field step Count its depth in the slab
---@field place Count its row or column there
---@field registers string[]

---@class Stage
---@field slab Slab
---@field pointer string
---@field product Product
---@field private slots Slot[]
---@field private busy Condition whether the work-item has any
local Stage = {}
Stage.__index = Stage

local ACCESS_BYTES = 16

---How many of the loads are contiguous in `index`.
---@param loads Expr[]
---@param index Index
---@return integer
local function contiguous(loads, index)
    local found = 0
    for _, load in ipairs(loads) do
        found = found + (expr.step(load, index) == 1 and 1 or 0)
    end
    return found
end

---@param product Product
---@param side string
---@param length integer
---@param depth integer
---@return Slab
function Stage.slab(product, side, length, depth)
    local indices, loads, bytes = product[side], product.loads[side], element.bytes(product.type)
    local own, reduced = indices[#indices], product.depth[#product.depth]
    local by_depth = contiguous(loads, reduced) > contiguous(loads, own)
    local index = by_depth and reduced or own
    local width = math.min(
        Packet.natural(loads, index),
        ACCESS_BYTES // bytes,
        by_depth and depth or length
    )
    -- Lines that are written across are padded, so that the writes fall in different banks.
    local pitch = length + (by_depth and ACCESS_BYTES // bytes or 0)
    return {
        side = side,
        length = length,
        by_depth = by_depth,
        width = (index.extent or 1) % width == 0 and width or 1,
        pitch = pitch,
        half = pitch * depth,
        bytes = count.round_up(2 * pitch * depth * bytes, 2 * ACCESS_BYTES) --[[@as integer]],
    }
end

---Finds the work-item's share of a slab. Rows or columns past the end stand on the last ones.
---@param scope Scope
---@param product Product
---@param slab Slab
---@param pointer string to its memory
---@param corner Count the tile's first row or column
---@param size integer of the work-group
---@return Stage
function Stage.new(scope, product, slab, pointer, corner, size)
    local unit, side, depth = scope.unit, product[slab.side], slab.half // slab.pitch
    local points, packets = grid.points(scope, side), slab.length * depth // slab.width
    local per_line, slots = (slab.by_depth and depth or slab.length) // slab.width, {}
    for skipped = 0, packets - 1, size do
        local fast =
            count.mul(count.add(count.mod("item", per_line), skipped % per_line), slab.width)
        local slow = count.add(count.div("item", per_line), skipped // per_line)
        local slot = {
            step = slab.by_depth and fast or slow,
            place = slab.by_depth and slow or fast,
            registers = {},
        }
        local number = count.add(corner, slot.place)
        if count.mod(points, slab.length) ~= 0 then
            number = count.min(number, count.sub(points, slab.by_depth and 1 or slab.width))
        end
        slot.scope = grid.enter(scope, side, unit:constant(unit.counter, "number", number))
        for position = 1, slab.width do
            slot.registers[position] = unit:fresh("held")
            unit:line("%s %s = 0;", product.type, slot.registers[position])
        end
        slots[#slots + 1] = slot
    end
    local busy = packets >= size or grid.below("item", packets)
    return setmetatable(
        { product = product, slab = slab, pointer = pointer, slots = slots, busy = busy },
        Stage
    )
end

---Reads the slab that starts at depth `from` into registers, with 0 past `limit`.
---@param from Count
---@param limit Count? nil if no slab crosses the end
function Stage:fetch(from, limit)
    local slab, product = self.slab, self.product
    local indices = slab.by_depth and product.depth or product[slab.side]
    for _, slot in ipairs(self.slots) do
        local unit, index = slot.scope.unit, indices[#indices]
        local step = unit:constant(unit.counter, "depth", count.add(from, slot.step))
        if limit then
            unit:line("%s = 0;", table.concat(slot.registers, " = "))
        end
        unit:choose({
            count.both(self.busy, not limit or grid.below(step, limit)),
            function()
                local at = grid.enter(slot.scope, product.depth, step)
                local packet = Packet.new(at, index, tostring(at.bound[index.id]), slab.width)
                for position, single in ipairs(packet.scopes) do
                    unit:line("%s = %s;", slot.registers[position], form.operand(product, slab.side, single))
                end
            end,
        })
    end
end

---The address of an element of the slab.
---@param half Count 0 or 1
---@param step Count
---@param place Count
---@return string
function Stage:cell(half, step, place)
    local line = count.add(count.mul(half, self.slab.half), count.mul(step, self.slab.pitch))
    return ("%s + (%s)"):format(self.pointer, count.add(line, place))
end

---Writes what was fetched.
---@param half Count
function Stage:commit(half)
    local unit, name = self.slots[1].scope.unit, self.product.type
    unit:choose({
        self.busy,
        function()
            for _, slot in ipairs(self.slots) do
                if self.slab.by_depth then
                    for position, register in ipairs(slot.registers) do
                        unit:line(
                            "*(%s) = %s;",
                            self:cell(half, count.add(slot.step, position - 1), slot.place),
                            register
                        )
                    end
                else
                    Packet.write(
                        unit,
                        "__local",
                        name,
                        self:cell(half, slot.step, slot.place),
                        slot.registers
                    )
                end
            end
        end,
    })
end

return Stage
