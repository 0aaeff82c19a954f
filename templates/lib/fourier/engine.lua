-- Buffers, tables and loops for transforms on a CPU's vectors, whose lanes are either transforms of
-- their own or neighbouring elements of one. A last vector that would be partial overlaps the one
-- before it instead.
--
-- The outermost loops of a transform are its *phases*. Where threads share one transform, its code
-- is written once for each phase, and leaves out the others.

local Butterfly = require("lib.fourier.butterfly")
local count = require("lib.count")
local element = require("lib.element")
local frame = require("lib.frame")
local memory = require("lib.memory")
local roots = require("lib.fourier.roots")
local shuffle = require("lib.shuffle")

---@class FourierPort terms or results by their numbers, an engine's `width` at a time
---@field get? fun(at: Count, woven: boolean?): Phasor
---@field put? fun(at: Count, z: Phasor, woven: boolean?)
---@field weaves boolean? it is cheaper with lanes in the order of `Engine.woven`

---@class FourierEngine
---@field unit Unit
---@field butterfly FourierButterfly
---@field lanes integer?
---@field width integer elements of one transform in a vector
---@field prefetch integer bytes ahead of the terms and results; 0 for none
---@field recipe FourierRecipe
---@field used { work: integer, shared: integer } bytes from two `char *` that the caller declares
---@field share { phase: integer, part: Count, parts: Count }? what this code does of a transform
---@field phases integer so far
---@field private in_phase boolean
local Engine = {}
Engine.__index = Engine

local STACK_BYTES = 4096 -- of a buffer, whose elements LLVM may then keep in registers
local UNROLLED = 32 -- elements

---@param unit Unit
---@param type_name TypeName
---@param recipe FourierRecipe
---@param prefetch integer
---@return FourierEngine
function Engine.new(unit, type_name, recipe, prefetch)
    local lanes = recipe.lanes > 1 and recipe.lanes or nil
    local self = { unit = unit, lanes = lanes, recipe = recipe, prefetch = prefetch }
    self.phases, self.in_phase = 0, false
    self.used = { work = 0, shared = 0 }
    self.butterfly, self.width = Butterfly.new(unit, type_name, lanes), recipe.second and lanes or 1
    return setmetatable(self, Engine)
end

---The element in a lane when complex numbers are parted without crossing 128 bits.
---@param lane integer
---@return integer
function Engine:woven(lane)
    local square = shuffle.square(self.butterfly.type, self.lanes)
    local half, within = square // 2, lane % square
    return lane // square * half + within % half + within // half * (self.lanes // 2)
end

---@param values integer
---@return string # a pointer to that many values
function Engine:allocate(values)
    local b, name = self.butterfly, self.unit:fresh("buffer")
    local bytes = values * (self.lanes or 1) * element.bytes(b.type)
    local pool = self.share and not self.in_phase and "shared" or "work"
    if bytes <= STACK_BYTES and pool == "work" then
        self.unit:line("%s %s[%d];", b.value, name, values)
    else
        self.unit:line("%s *const %s = (void *)(%s + %d);", b.value, name, pool, self.used[pool])
        self.used[pool] = self.used[pool] + memory.odd_lines("u8", bytes)
    end
    return name
end

---@param pointer string
---@return FourierStore
function Engine:store_at(pointer)
    local b = self.butterfly
    local function part(at, which)
        local moving, fixed = count.split(at)
        return ("%s[%s]"):format(pointer, count.add(count.mul(moving, 2), 2 * fixed + which))
    end
    return {
        get = function(at)
            return { b:let("%s", part(at, 0)), b:let("%s", part(at, 1)) }
        end,
        put = function(at, z)
            self.unit:line("%s = %s, %s = %s;", part(at, 0), z[1], part(at, 1), z[2])
        end,
    }
end

---All the real parts, and `plane` further on the imaginary ones.
---@private
---@param pointer string to scalars
---@param plane integer
---@return FourierStore
function Engine:planes_at(pointer, plane)
    local b = self.butterfly
    local function address(at, part)
        return ("%s + %s"):format(pointer, count.add(at, (part - 1) * plane))
    end
    local function get(at, part)
        return self.width == 1 and ("*(%s)"):format(address(at, part))
            or b:let("%s", memory.load(self.unit, b.type, self.width, address(at, part)))
    end
    return {
        get = function(at)
            return { get(at, 1), get(at, 2) }
        end,
        put = function(at, z)
            for part = 1, 2 do
                memory.store(self.unit, b.type, self.width, address(at, part), z[part])
            end
        end,
    }
end

---Room for the elements of a transform, and for a vector's worth past them.
---@param length integer
---@return FourierPort
function Engine:line(length)
    if self.width == 1 then
        return self:store_at(self:allocate(2 * length)) --[[@as FourierPort]]
    end
    local name = self.butterfly.type
    local plane = memory.odd_lines(name, length + self.width)
    local pointer = ("(%s *)%s"):format(name, self:allocate(2 * plane // self.width))
    return self:planes_at(pointer, plane) --[[@as FourierPort]]
end

---Constant factors, one for each element.
---@param name string
---@param length integer
---@param value fun(at: integer): number, number
---@return fun(at: Count): Phasor
function Engine:weights(name, length, value)
    local plane = count.round_up(length, 16) --[[@as integer]]
    roots.table(self.unit, name, self.butterfly.type, function(add)
        for part = 1, 2 do
            for at = 0, plane - 1 do
                add(at < length and select(part, value(at)) or 0)
            end
        end
    end)
    return self:planes_at(name, plane).get
end

---@param z Phasor
---@return Phasor # with its elements in the opposite order
function Engine:reversed(z)
    local function reverse(x)
        return self.butterfly:let("%s", shuffle.reverse(x, self.width))
    end
    return self.width == 1 and z or { reverse(z[1]), reverse(z[2]) }
end

---A loop that is a phase, unless it is within one.
---@param trips Count
---@param body fun(number: Count)
function Engine:loop(trips, body)
    local share, outermost = self.share, not self.in_phase
    local from, to = 0, trips ---@type Count, Count
    self.phases = self.phases + (outermost and 1 or 0)
    if share and outermost then
        if share.phase ~= self.phases then
            return
        end
        from, to = frame.share(self.unit, trips, share.parts, share.part)
    end
    self.in_phase = true
    if self.width == 1 and self.recipe.length <= UNROLLED and count.known(trips) then
        for number = 0, trips - 1 do
            body(number)
        end
    else
        self.unit:loop("run", from, to, 1, body)
    end
    self.in_phase = not outermost
end

---Runs `body` for runs of elements that cover a range, which is at least one run long.
---@param from integer
---@param to integer
---@param body fun(at: Count, number: Count)
---@param run integer? by default a vector
function Engine:cover(from, to, body, run)
    run = run or self.width
    self:loop(count.ceil_div(to - from, run), function(number)
        local at = count.add(count.mul(number, run), from)
        at = (to - from) % run == 0 and at or count.min(at, to - run)
        body(self.unit:count("at", at), number)
    end)
end

---@param passes FourierPasses
---@param term fun(j: Count, place: Count): Phasor
---@param result fun(k: Count, z: Phasor)
---@param buffer FourierStore?
function Engine:passes(passes, term, result, buffer)
    local unit = self.unit
    local function loop(stem, trips, body)
        if trips == 1 then
            return body(0)
        end
        unit:line("#pragma nounroll")
        unit:loop(stem, 0, trips, 1, body)
    end
    passes:run({
        butterfly = self.butterfly,
        term = term,
        result = result,
        buffer = buffer
            or #passes.radices > 1 and self:store_at(self:allocate(2 * passes.span))
            or nil,
        each = function(outer, inner, body)
            loop("block", outer, function(o)
                loop("offset", inner, function(i)
                    body(o, i)
                end)
            end)
        end,
    })
end

return Engine
