-- Packets: a few consecutive values of one index in one work-item. Each has its own scalar scope,
-- and an access that is known to be contiguous and aligned moves the whole packet at once.

local Hopes = require("lib.opencl.hopes")
local access = require("lib.access")
local count = require("lib.count")
local dialect = require("lib.opencl.dialect")
local element = require("lib.element")
local expr = require("lib.expr")
local operations = require("lib.operations")

---@class Packet
---@field scopes Scope[]
---@field live Condition whether it is in range. If not, it stands on another's elements.
---@field private first Count the index's value in the first scope
---@field private residue integer? of `first`, modulo the width
local Packet = {}
Packet.__index = Packet

local BYTES = 16

---The widths that are worth trying: up to one access of the narrowest array.
---@param group Group
---@return integer[]
function Packet.widths(group)
    local narrowest, widths = 8, { 1 }
    for _, array in ipairs(group.arrays) do
        narrowest = #array.extents > 0 and math.min(narrowest, element.bytes(array.type))
            or narrowest
    end
    while widths[#widths] * narrowest < BYTES do
        widths[#widths + 1] = 2 * widths[#widths]
    end
    return widths
end

---The value of a count modulo `width`, if that is known.
---@param e Expr
---@param width integer
---@param of_index fun(index: Index): integer?
---@return integer?
local function residue(e, width, of_index)
    if e.op == "const" then
        return math.tointeger(e.value) % width
    elseif e.op == "index" then
        return of_index(e.index)
    elseif e.op ~= "add" and e.op ~= "sub" and e.op ~= "mul" then
        return nil
    end
    local a, b = residue(e.args[1], width, of_index), residue(e.args[2], width, of_index)
    if e.op == "mul" and (a == 0 or b == 0) then
        return 0
    end
    return a and b and count[e.op](a, b) % width
end

---@param index Index
---@param width integer
---@return integer?
local function start_residue(index, width)
    return residue(index.start, width, function() end)
end

---Whether one aligned access moves a packet of `load` along `index`.
---@param load Expr
---@param index Index
---@param width integer
---@param hopes Hopes? to which what that takes may be added
---@param first integer? the residue of the index; by default that of its start
---@return boolean
local function is_aligned(load, index, width, hopes, first)
    local total, hoped = 0, {}
    local function of_index(other)
        return other == index and (first or start_residue(index, width)) or nil
    end
    for d, subscript in ipairs(load.args) do
        local stride = width == 1 and 0 or residue(load.array.strides[d], width, of_index)
        local place = not load.outside[d] and residue(subscript, width, of_index)
        if not stride and hopes and Hopes.can_test(load.array.strides[d]) then
            stride, hoped[#hoped + 1] = 0, load.array.strides[d]
        end
        local is_known = stride == 0 or stride and place
        if not is_known or load.outside[d] and subscript.uses[index.id] then
            return false
        end
        total = total + (stride == 0 and 0 or stride * place)
    end
    if total % width ~= 0 or expr.step(load, index) ~= 1 or load.array.role == "temporary" then
        return false
    end
    for _, stride in ipairs(hoped) do
        assert(hopes):add(stride, width)
    end
    return true
end

---Whether packets of `width` cover the range of `index` exactly.
---@param index Index
---@param width integer
---@param hopes Hopes?
---@return boolean
function Packet.divides(index, width, hopes)
    if index.extent or width == 1 then
        return (index.extent or 1) % width == 0
    elseif hopes and start_residue(index, width) == 0 and Hopes.can_test(index.stop) then
        hopes:add(index.stop, width)
        return true
    end
    return false
end

---The widest packet along `index` that moves any of the loads in one access of at most 16 bytes.
---@param loads Expr[]
---@param index Index
---@param hopes Hopes?
---@param most integer? elements
---@return integer
function Packet.natural(loads, index, hopes, most)
    local widest, best = 1, 1
    for _, load in ipairs(loads) do
        widest = load.uses[index.id] and math.max(widest, element.bytes(load.type)) or widest
    end
    for _, load in ipairs(loads) do
        for _, width in ipairs({ 2, 4, 8, 16 }) do
            local fits = width <= math.min(BYTES // widest, most or width)
            if fits and is_aligned(load, index, width, hopes) then
                best = math.max(best, width)
            end
        end
    end
    return best
end

---@param vector string
---@param width integer
---@param position integer from 1
---@return string
local function component(vector, width, position)
    return width == 1 and vector or ("%s.s%x"):format(vector, position - 1)
end

---Reads `width` aligned elements at once.
---@param unit Unit
---@param space "__global"|"__local"
---@param name TypeName
---@param width integer
---@param pointer string
---@return string[]
function Packet.read(unit, space, name, width, pointer)
    local c_type, values = dialect.vector(name, width), {}
    local text = ("*(%s const %s *)(%s)"):format(space, c_type, pointer)
    local vector = unit:constant(c_type, "packet", text)
    for position = 1, width do
        values[position] = component(vector, width, position)
    end
    return values
end

---Writes aligned elements at once.
---@param unit Unit
---@param space "__global"|"__local"
---@param name TypeName
---@param pointer string
---@param values string[]
function Packet.write(unit, space, name, pointer, values)
    local c_type, cast = dialect.vector(name, #values), ("(%s)"):format(name)
    local list = cast .. table.concat(values, ", " .. cast)
    local literal = (unit.dialect.vector_literal or "(%s)(%s)"):format(c_type, list)
    unit:line("*(%s %s *)(%s) = %s;", space, c_type, pointer, literal)
end

-- What has been read is kept in the scope's table of values under its address, so that loads which
-- differ only in the names of their indices are one.
---@param scope Scope
---@param load Expr
---@param width integer
---@return string
local function fetch(scope, load, width)
    local unit, stored = scope.unit, element.stored(load.type)
    local pointer, present = access.place(scope, load)
    local c_type = dialect.vector(stored, width)
    local space = load.array.paired and "__private" or "__global"
    local text = ("*(%s const %s *)(%s)"):format(space, c_type, pointer)
    if present ~= true then
        local pad =
            operations.constant(unit, stored, nil, load.array.pad and load.array.pad.value or 0)
        text = ("%s ? %s : (%s)((%s)%s)"):format(present, text, c_type, stored, pad)
    end
    ---@type any a stand-in for an expression, so that the scope remembers the load by its text
    local address = { id = text, op = "load", array = load.array, args = {}, uses = {} }
    if not scope:lookup(address) then
        scope:define(address, unit:constant(c_type, "packet", text))
    end
    return (assert(scope:lookup(address)))
end

---The index of `load` that stands at `value`, if just one does.
---@param scope Scope
---@param load Expr
---@param value Count
---@return Index?
local function mover(scope, load, value)
    local found
    for id in pairs(load.uses) do
        if scope.bound[id] == value then
            if found then
                return nil
            end
            found = scope.group.indices[id]
        end
    end
    return found
end

---How many neighbours along `index` share each element of `load`, if it ends in `index // n` and
---one aligned access moves all that a packet needs of it.
---@param load Expr
---@param index Index
---@param width integer
---@param hopes Hopes?
---@return integer?
local function sharing(load, index, width, hopes)
    local last, strides = load.args[#load.args], load.array.strides
    local divides = last.op == "floordiv" and last.args[1].index == index and last.args[2].value
    local run = divides and math.tointeger(divides) or 0
    if run < 2 or width % run ~= 0 and run % width ~= 0 or expr.may_leave(load) then
        return nil
    end
    local elements, hoped = math.max(1, width // run), {}
    for d = 1, #load.args - 1 do
        local known = elements == 1 and 0 or residue(strides[d], elements, function() end)
        local testable = not known and hopes and Hopes.can_test(strides[d])
        if load.args[d].uses[index.id] or known ~= 0 and not testable then
            return nil
        end
        hoped[#hoped + 1] = testable and strides[d] or nil
    end
    for _, stride in ipairs(hoped) do
        assert(hopes):add(stride, elements)
    end
    return (elements == 1 or strides[#strides].value == 1) and run or nil
end

---Whether one access moves the packet's elements of `load`.
---@private
---@param scope Scope
---@param load Expr
---@param index Index
---@return boolean
function Packet:moves_whole(scope, load, index)
    return self.residue ~= nil
        and is_aligned(load, index, #self.scopes, scope.unit.hopes, self.residue)
end

---@package
---@param position integer
---@param scope Scope
---@param load Expr
---@return string?
function Packet:serve(position, scope, load)
    if #load.args == 0 or load.array.role == "temporary" then
        return nil
    end
    local width, index = #self.scopes, mover(scope, load, count.add(self.first, position - 1))
    local run = index and self.residue == 0 and sharing(load, index, width, scope.unit.hopes)
    local value
    if index and run then
        local elements = math.max(1, width // run)
        local packet = fetch(scope:at(index, self.first), load, elements)
        value = component(packet, elements, (position - 1) // run + 1)
    elseif index and self:moves_whole(scope, load, index) then
        value = component(fetch(scope:at(index, self.first), load, width), width, position)
    else
        value = fetch(scope, load, 1)
    end
    return operations.cast(scope.unit, element.stored(load.type), load.type, nil, value)
end

---@param scope Scope what it serves itself comes first
---@param index Index
---@param first string a multiple of `width` past the index's start. No other index has this text.
---@param width integer
---@param live Condition? true by default
---@return Packet
function Packet.new(scope, index, first, width, live)
    local self = setmetatable({ scopes = {}, first = first, live = live == nil or live }, Packet)
    self.residue = start_residue(index, width)
    for position = 1, width do
        local single = scope:at(index, count.add(first, position - 1))
        function single.serve(at, load)
            return scope.serve and scope.serve(at, load) or self:serve(position, at, load)
        end
        self.scopes[position] = single
    end
    return self
end

---The packet that starts where `index` stands.
---@param scope Scope
---@param index Index
---@param width integer
---@return Packet
function Packet.here(scope, index, width)
    return Packet.new(scope, index, tostring(scope.bound[index.id]), width)
end

---The packet of a single point.
---@param scope Scope
---@return Packet
function Packet.of(scope)
    return setmetatable({ scopes = { scope }, live = true }, Packet)
end

---The scopes of all the packets.
---@param packets Packet[]
---@return Scope[]
function Packet.all_scopes(packets)
    local scopes = {}
    for _, packet in ipairs(packets) do
        table.move(packet.scopes, 1, #packet.scopes, #scopes + 1, scopes)
    end
    return scopes
end

---@param e Expr
---@return string[]
function Packet:values(e)
    local values = {}
    for position, scope in ipairs(self.scopes) do
        values[position] = scope:value(e)
    end
    return values
end

---Writes the statement's elements.
---@param statement Statement
---@param values string[]? by default its own
function Packet:store(statement, values)
    values = values or self:values(statement.value)
    local scope, target = self.scopes[1], statement.target
    local index = #values > 1 and mover(scope, target, self.first)
    if index and self:moves_whole(scope, target, index) then
        local pointer = access.pointer(scope, target)
        return Packet.write(scope.unit, "__global", element.stored(target.type), pointer, values)
    end
    for position, single in ipairs(self.scopes) do
        access.store(single, target, values[position])
    end
end

return Packet
