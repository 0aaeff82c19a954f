-- Transforms on a CPU's vectors, whose lanes are either transforms of their own or neighbouring
-- elements of one.
--
-- Within one transform of length n1 n2, vectors first run along n2 for transforms of length n1.
-- Squares of their results are transposed, and vectors then run along n1 for those of length n2. A
-- last vector that would be partial overlaps the one before it instead.

local Butterfly = require("lib.fourier.butterfly")
local Passes = require("lib.fourier.passes")
local count = require("lib.count")
local element = require("lib.element")
local memory = require("lib.memory")
local roots = require("lib.fourier.roots")
local shuffle = require("lib.shuffle")

---@class Port terms or results by their numbers, an engine's `width` at a time
---@field get fun(at: Count, woven: boolean?): Phasor
---@field put fun(at: Count, z: Phasor, woven: boolean?)
---@field weaves boolean? it is cheaper with lanes in the order of `Engine.woven`

---@class Engine
---@field unit Unit
---@field butterfly Butterfly
---@field lanes integer?
---@field width integer elements of one transform in a vector
---@field used integer bytes of `work`, a `char *` that the caller declares
---@field private recipe Recipe
local Engine = {}
Engine.__index = Engine

local STACK_BYTES = 4096 -- of a buffer, whose elements LLVM may then keep in registers
local UNROLLED = 32 -- elements

---@param unit Unit
---@param type_name TypeName
---@param recipe Recipe
---@return Engine
function Engine.new(unit, type_name, recipe)
    local lanes = recipe.lanes > 1 and recipe.lanes or nil
    local self = { unit = unit, lanes = lanes, recipe = recipe, used = 0 }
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

---@private
---@param values integer
---@return string # a pointer to that many values
function Engine:allocate(values)
    local b, name = self.butterfly, self.unit:fresh("buffer")
    local bytes = values * (self.lanes or 1) * element.bytes(b.type)
    if bytes <= STACK_BYTES then
        self.unit:line("%s %s[%d];", b.value, name, values)
    else
        self.unit:line("%s *const %s = (void *)(work + %d);", b.value, name, self.used)
        self.used = self.used + memory.odd_lines("u8", bytes)
    end
    return name
end

---@private
---@param pointer string
---@return Store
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
---@return Store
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
---@return Port
function Engine:line(length)
    if self.width == 1 then
        return self:store_at(self:allocate(2 * length)) --[[@as Port]]
    end
    local name = self.butterfly.type
    local plane = memory.odd_lines(name, length + self.width)
    return self:planes_at(("(%s *)%s"):format(name, self:allocate(2 * plane // self.width)), plane) --[[@as Port]]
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
        return self.butterfly:let(
            "%s",
            shuffle.pick(x, x, self.width, function(lane)
                return self.width - 1 - lane
            end)
        )
    end
    return self.width == 1 and z or { reverse(z[1]), reverse(z[2]) }
end

---Runs `body` for runs of elements that cover a range, which is at least one run long.
---@param from integer
---@param to integer
---@param body fun(at: Count, number: Count)
---@param run integer? by default a vector
function Engine:cover(from, to, body, run)
    run = run or self.width
    local runs = count.ceil_div(to - from, run) --[[@as integer]]
    local function visit(number)
        local at = count.add(count.mul(number, run), from)
        body(
            self.unit:count("at", (to - from) % run == 0 and at or count.min(at, to - run)),
            number
        )
    end
    if self.width == 1 and self.recipe.length <= UNROLLED then
        for number = 0, runs - 1 do
            visit(number)
        end
    else
        self.unit:loop("run", 0, runs, 1, visit)
    end
end

---@private
---@param passes Passes
---@param term fun(j: Count, place: Count): Phasor
---@param result fun(k: Count, z: Phasor)
---@param buffer Store?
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

---@private
---@param vectors string[] one for each lane
---@return string[]
function Engine:transposed(vectors)
    local b, lanes, result = self.butterfly, self.width, {}
    local side = shuffle.square(b.type, lanes)
    for first = 1, lanes, side do
        local square = shuffle.transpose(
            self.unit,
            b.type,
            lanes,
            { table.unpack(vectors, first, first + side - 1) }
        )
        table.move(square, 1, side, first, result)
    end
    while side < lanes do
        local exchanged = {}
        for row = 0, lanes - 1 do
            local x, y = result[row - (row & side) + 1], result[(row | side) + 1]
            exchanged[row + 1] = b:let(
                "%s",
                shuffle.pick(x, y, lanes, function(lane)
                    return lane - (lane & side) + (row & side) + (lane & side ~= 0 and lanes or 0)
                end)
            )
        end
        result, side = exchanged, 2 * side
    end
    return result
end

---@class FourSteps
---@field first Passes
---@field second Passes
---@field source Port
---@field sink Port
---@field middle string for each vector of the first transform's results, a buffer of the second's
---@field pitch integer between those buffers

---@private
---@param port Port
---@param lane integer
---@return integer
function Engine:element_in(port, lane)
    return port.weaves and self:woven(lane) or lane
end

---@private
---@param steps FourSteps
---@param s Count the first of the columns
---@param square Count
---@param row fun(k: integer): Phasor of that square
function Engine:store_square(steps, s, square, row)
    local parts = { {}, {} }
    for lane = 1, self.width do
        local z = row(self:element_in(steps.sink, lane - 1))
        parts[1][lane], parts[2][lane] = z[1], z[2]
    end
    local re, im = self:transposed(parts[1]), self:transposed(parts[2])
    local first =
        self.unit:count("place", count.add(count.mul(square, steps.pitch), steps.second:place(s)))
    for lane = 1, self.width do
        local at = count.add(first, self:element_in(steps.source, lane - 1))
        self:store_at(steps.middle).put(at, { re[lane], im[lane] })
    end
end

---@private
---@param steps FourSteps
function Engine:first_step(steps)
    local n1, n2, width = steps.first.length, steps.second.length, self.width
    local kept = #steps.first.radices > 1 and self:store_at(self:allocate(2 * n1))
    self:cover(0, n2, function(s)
        local rows = {}
        self:passes(steps.first, function(j)
            return steps.source.get(count.add(s, count.mul(j, n2)), steps.source.weaves)
        end, kept and kept.put or function(k, z)
            rows[k] = z
        end)
        if kept then
            return self:cover(0, n1, function(k, square)
                self:store_square(steps, s, square, function(row)
                    return kept.get(count.add(k, row))
                end)
            end)
        end
        for square = 0, (n1 - 1) // width do
            self:store_square(steps, s, square, function(row)
                return rows[math.min(square * width, n1 - width) + row]
            end)
        end
    end)
end

---The factors between the two steps. Where their table would crowd the cache, each is the product of
---a scalar for its vector and a vector for the lanes.
---@private
---@param steps FourSteps
---@return fun(z: Phasor, square: Count, s: Count): Phasor
function Engine:turner(steps)
    local b, n1, n2, width = self.butterfly, steps.first.length, steps.second.length, self.width
    local function factors(stem, squares, lanes)
        local name = ("%s_%dx%d%s"):format(stem, n1, n2, steps.sink.weaves and "_woven" or "")
        return roots.table(self.unit, name, b.type, function(add)
            for at = 0, squares * n2 - 1 do
                local first, sines = math.min(at // n2 * width, n1 - width), {}
                for lane = 1, lanes do
                    local c, s = roots.of(
                        (first + self:element_in(steps.sink, lane - 1)) * (at % n2),
                        n1 * n2
                    )
                    sines[lane] = s
                    add(c)
                end
                for _, s in ipairs(sines) do
                    add(s)
                end
            end
        end)
    end
    local squares, factored = count.ceil_div(n1, width), self.recipe.factored
    local vectors = self:store_at(
        ("((const %s *)%s)"):format(b.value, factors("lanes", factored and 1 or squares, width))
    )
    local scalars = factored and factors("squares", squares, 1)
    return function(z, square, s)
        local at = count.add(count.mul(square, n2), s)
        if not scalars then
            return b:times(z, vectors.get(at))
        end
        local pattern = "%s[2 * (%s) + %d]"
        return b:times(
            b:times(z, vectors.get(s)),
            { pattern:format(scalars, at, 0), pattern:format(scalars, at, 1) }
        )
    end
end

---A transform of the recipe's length. The sink may be the source, and may be given a result twice.
---@param source Port
---@param sink Port
function Engine:transform(source, sink)
    local first = Passes.new(self.recipe.first)
    if not self.recipe.second then
        local woven = source.weaves and sink.weaves
        return self:passes(first, function(j)
            return source.get(j, woven)
        end, function(k, z)
            sink.put(k, z, woven)
        end)
    end
    local second = Passes.new(self.recipe.second)
    local steps =
        { first = first, second = second, source = source, sink = sink, pitch = second.span | 1 }
    steps.middle =
        self:allocate(2 * steps.pitch * count.ceil_div(first.length, self.width) --[[@as integer]])
    self:first_step(steps)
    local turn = self:turner(steps)
    self:cover(0, first.length, function(k0, square)
        local start = ("%s + %s"):format(steps.middle, count.mul(square, 2 * steps.pitch))
        local buffer =
            self:store_at(self.unit:constant(self.butterfly.value .. " *", "rows", start))
        self:passes(second, function(s, place)
            return turn(buffer.get(place), square, s)
        end, function(k1, z)
            sink.put(count.add(k0, count.mul(k1, first.length)), z, sink.weaves)
        end, buffer)
    end)
end

return Engine
