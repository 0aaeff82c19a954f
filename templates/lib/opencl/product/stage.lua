-- One operand's way from global memory, through registers, into a slab of local memory. A slab has
-- a line for each step of depth, whatever the operand's own layout, and comes in two halves so that
-- one is filled while the other is read.

local Packet = require("lib.opencl.packet")
local count = require("lib.count")
local element = require("lib.element")
local expr = require("lib.expr")
local form = require("lib.opencl.product.form")
local grid = require("lib.grid")
local words = require("lib.opencl.product.words")

---@class Slab
---@field side string "rows" or "columns"
---@field length integer rows or columns in a tile
---@field depth integer
---@field width integer of the packets that are read
---@field is_aligned boolean unless its words must be put together from single bytes
---@field abreast integer? work-items side by side along the depth, if the packets lie that way
---@field gap integer elements of padding after each `width` lines
---@field half integer elements in a half
---@field bytes integer of both halves

---@class Slot one packet of a work-item
---@field scope Scope in which the rows or columns are bound
---@field used Condition
---@field step Count its depth in the slab
---@field place Count its row or column there
---@field registers string[]

---@class DeviceStage
---@field slab Slab
---@field product Product
---@field private unit Unit
---@field private pointer string
---@field private slots Slot[]
---@field private filled Condition whether there is any row or column
local Stage = {}
Stage.__index = Stage

local ACCESS_BYTES, BANK_BYTES = 16, 128 -- of all the banks of local memory together
local MOST_ABREAST = 8

---The elements that one access moves, of a run of `length`.
---@param product Product
---@param length integer
---@return integer
function Stage.run(product, length)
    return math.min(length & -length, 4, ACCESS_BYTES // element.bytes(product.type))
end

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

---The padding with which the writes of work-items abreast fall in different banks.
---@param slab Slab
---@param bytes integer of an element
---@return integer
local function gap_of(slab, bytes)
    local access = ACCESS_BYTES // bytes
    local apart = math.max(access, BANK_BYTES // bytes // slab.abreast)
    return (apart - slab.width * slab.length) % (2 * apart) // access * access
end

---@param product Product
---@param side string
---@param length integer
---@param depth integer
---@param hopes Hopes?
---@return Slab
function Stage.slab_of(product, side, length, depth, hopes)
    local indices, loads, bytes = product[side], product.loads[side], element.bytes(product.type)
    local own, reduced = indices[#indices], product.depth[#product.depth]
    local by_depth = contiguous(loads, reduced) > contiguous(loads, own)
    local index = by_depth and reduced or own
    local terms = words.terms(product, by_depth)
    local most = terms * Stage.run(product, by_depth and depth or length)
    local width = Packet.natural(loads, index, hopes, most)
    while not Packet.divides(index, width, hopes) do
        width = width // 2
    end
    local slab = { side = side, length = length, depth = depth, is_aligned = width >= terms }
    width = math.max(1, width // terms)
    slab.width = width
    slab.abreast = by_depth and math.min(MOST_ABREAST, depth // width) or nil
    slab.gap = by_depth and depth > width and gap_of(slab, bytes) or 0
    slab.half = count.round_up(length * depth + depth // width * slab.gap, ACCESS_BYTES // bytes)
    slab.bytes = 2 * slab.half * bytes
    return slab
end

---A digit of `item + skipped`, as a digit of `item` and a constant wherever no carry can reach it,
---so that a work-item's slots share their address arithmetic.
---@param size integer of the work-group, a power of two that divides `skipped`
---@param skipped integer
---@param below integer the digit's weight
---@param radix integer
---@return Count
local function digit(size, skipped, below, radix)
    for _, weight in ipairs({ below, below * radix }) do
        local within = skipped % weight
        if weight & (weight - 1) ~= 0 and within > 0 and within + size > weight then
            return count.mod(count.div(count.add("item", skipped), below), radix)
        end
    end
    return count.add(
        below < size and count.mod(count.div("item", below), radix) or 0,
        skipped // below % radix
    )
end

---@param slab Slab
---@param size integer
---@param skipped integer packets
---@return Count step, Count place
local function position_of(slab, size, skipped)
    local abreast, length = slab.abreast, slab.length
    if not abreast then
        local per_line = length // slab.width
        return digit(size, skipped, per_line, slab.depth),
            count.mul(digit(size, skipped, 1, per_line), slab.width)
    end
    local far = digit(size, skipped, abreast * length, slab.depth // slab.width // abreast)
    local packet = count.add(digit(size, skipped, 1, abreast), count.mul(far, abreast))
    return count.mul(packet, slab.width), digit(size, skipped, abreast, length)
end

---Finds the work-item's share of a slab. Rows or columns past the end stand on the last ones.
---@param scope Scope
---@param product Product
---@param slab Slab
---@param pointer string to its memory
---@param corner Count the tile's first row or column
---@param size integer of the work-group
---@return DeviceStage
function Stage.new(scope, product, slab, pointer, corner, size)
    local unit, points = scope.unit, grid.points(scope, product[slab.side])
    local self = setmetatable({ unit = unit, product = product, slab = slab, slots = {} }, Stage)
    self.pointer = pointer
    local packets = slab.length * slab.depth // slab.width
    for skipped = 0, packets - 1, size do
        local slot = {
            used = skipped + size <= packets or count.below("item", packets - skipped),
            registers = {},
        }
        slot.step, slot.place = position_of(slab, size, skipped)
        local number = count.add(corner, slot.place)
        if count.mod(points, slab.length) ~= 0 then
            number = count.min(number, count.sub(points, slab.abreast and 1 or slab.width))
        end
        slot.scope =
            grid.enter(scope, product[slab.side], unit:constant(unit.counter, "number", number))
        for position = 1, slab.width do
            slot.registers[position] = unit:variable(product.type, "held", 0)
        end
        table.insert(self.slots, slot)
    end
    self.filled = count.at_least(points, 1)
    return self
end

---Reads the slab that starts at depth `from` into registers, with 0 past `limit`.
---@param from Count
---@param limit Count? nil if no slab crosses the end
function Stage:fetch(from, limit)
    local unit, slab, product = self.unit, self.slab, self.product
    local indices = slab.abreast and product.depth or product[slab.side]
    for _, slot in ipairs(self.slots) do
        local index, step =
            indices[#indices], unit:constant(unit.counter, "depth", count.add(from, slot.step))
        if limit then
            unit:line("%s = 0;", table.concat(slot.registers, " = "))
        end
        local is_inside = not limit or count.below(step, limit)
        unit:when(count.all({ self.filled, slot.used, is_inside }), function()
            if product.words then
                return words.fetch(slot, product, slab, step)
            end
            local at = grid.enter(slot.scope, product.depth, step)
            local packet = Packet.here(at, index, slab.width)
            for position, single in ipairs(packet.scopes) do
                local value = form.operand(product, slab.side, single)
                unit:line("%s = %s;", slot.registers[position], value)
            end
        end)
    end
end

---The address of an element of the slab.
---@param half Count 0 or 1
---@param steps Count[] their sum is its depth; all but the last are multiples of the width
---@param place Count
---@return string
function Stage:cell(half, steps, place)
    local slab = self.slab
    local offset = count.add(count.mul(half, slab.half), place)
    for _, step in ipairs(steps) do
        local gaps = count.mul(count.div(step, slab.width), slab.gap)
        offset = count.add(offset, count.add(count.mul(step, slab.length), gaps))
    end
    return ("%s + (%s)"):format(self.pointer, offset)
end

---Writes what was fetched.
---@param half Count
function Stage:commit(half)
    local unit = self.unit
    for _, slot in ipairs(self.slots) do
        unit:when(slot.used, function()
            if not self.slab.abreast then
                local cell = self:cell(half, { slot.step }, slot.place)
                return Packet.write(unit, "__local", self.product.type, cell, slot.registers)
            end
            for position, register in ipairs(slot.registers) do
                local cell = self:cell(half, { slot.step, position - 1 }, slot.place)
                unit:line("*(%s) = %s;", cell, register)
            end
        end)
    end
end

return Stage
