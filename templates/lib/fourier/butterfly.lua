-- Short transforms, written out. A constant factor is carried along with its value until a sum can
-- take it in as a multiply-add.

local element = require("lib.element")
local roots = require("lib.fourier.roots")

---@alias FourierScaled { text: string, scale: number }|false false is 0
---@alias FourierScaledPair FourierScaled[] a real and an imaginary part

---@class FourierButterfly
---@field unit Unit
---@field type TypeName
---@field value string the C type of a part, which may be a vector
local Butterfly = {}
Butterfly.__index = Butterfly

Butterfly.ZERO = "0" -- a part of a Phasor that is known to be 0

---@param unit Unit
---@param type_name TypeName
---@param lanes integer?
---@return FourierButterfly
function Butterfly.new(unit, type_name, lanes)
    return setmetatable(
        { unit = unit, type = type_name, value = unit:type(type_name, lanes) },
        Butterfly
    )
end

---@param pattern string
---@param ... string
---@return string # a new constant
function Butterfly:let(pattern, ...)
    return self.unit:constant(self.value, "z", pattern:format(...))
end

---@param z Phasor
---@param w Phasor a scalar or a vector
---@return Phasor
function Butterfly:times(z, w)
    return {
        self:let("%s * %s - %s * %s", z[1], w[1], z[2], w[2]),
        self:let("%s * %s + %s * %s", z[2], w[1], z[1], w[2]),
    }
end

---@param x FourierScaled
---@param by number
---@return FourierScaled
local function scaled(x, by)
    return x and by ~= 0 and { text = x.text, scale = x.scale * by }
end

---@param x FourierScaled
---@return number # the higher, the better its scale suits a sum
local function merit(x)
    ---@cast x -false
    return x.scale == 1 and math.huge or x.scale == -1 and 2 or math.abs(x.scale)
end

---@private
---@param x FourierScaled
---@param y FourierScaled
---@return FourierScaled
function Butterfly:add(x, y)
    if not (x and y) then
        return x or y
    elseif merit(y) > merit(x) then
        return self:add(y, x)
    end
    local ratio = y.scale / x.scale
    if math.abs(ratio) == 1 then
        return {
            text = self:let("%s %s %s", x.text, ratio > 0 and "+" or "-", y.text),
            scale = x.scale,
        }
    elseif x.scale == -1 then
        local factor = element.literal(self.type, y.scale)
        return { text = self:let("%s * %s - %s", factor, y.text, x.text), scale = 1 }
    end
    local factor = element.literal(self.type, ratio)
    return { text = self:let("%s + %s * %s", x.text, factor, y.text), scale = x.scale }
end

---z + (c + i s) w
---@private
---@param z FourierScaledPair
---@param c number
---@param s number
---@param w FourierScaledPair
---@return FourierScaledPair
function Butterfly:add_turned(z, c, s, w)
    return {
        self:add(z[1], self:add(scaled(w[1], c), scaled(w[2], -s))),
        self:add(z[2], self:add(scaled(w[2], c), scaled(w[1], s))),
    }
end

local NOTHING = { false, false }

---@alias FourierGetPair fun(t: integer): FourierScaledPair
---@alias FourierPutPair fun(u: integer, z: FourierScaledPair)

---An odd prime length. Terms that mirror each other share their products, and so do results.
---@private
---@param n integer
---@param get FourierGetPair
---@param put FourierPutPair
function Butterfly:odd(n, get, put)
    local first, sums, differences = get(0), {}, {}
    local total = first
    for t = 1, n // 2 do
        local x, y = get(t), get(n - t)
        sums[t], differences[t] = self:add_turned(x, 1, 0, y), self:add_turned(x, -1, 0, y)
        total = self:add_turned(total, 1, 0, sums[t])
    end
    put(0, total)
    for u = 1, n // 2 do
        local even, odd = first, NOTHING
        for t = 1, n // 2 do
            local c, s = roots.of(t * u, n)
            even = self:add_turned(even, c, 0, sums[t])
            odd = self:add_turned(odd, s, 0, differences[t])
        end
        put(u, self:add_turned(even, 0, 1, odd))
        put(n - u, self:add_turned(even, 0, -1, odd))
    end
end

---Joins `radix` shorter transforms. If the two lengths share no factor, an order of the terms and
---of the results exists that needs no twiddles.
---@private
---@param n integer
---@param radix integer
---@param get FourierGetPair
---@param put FourierPutPair
function Butterfly:composite(n, radix, get, put)
    local inner, parts = n // radix, {}
    local coprime = inner % roots.least_factor(radix) ~= 0
    for t = 0, radix - 1 do
        parts[t] = {}
        self:any(inner, function(j)
            return get((j * radix + t * (coprime and inner or 1)) % n)
        end, function(k, z)
            parts[t][k] = z
        end)
    end
    for k = 0, inner - 1 do
        self:any(radix, function(t)
            local c, s = roots.of(coprime and 0 or t * k, n)
            return self:add_turned(NOTHING, c, s, parts[t][k])
        end, function(u, z)
            local place = k + (coprime and 0 or u * inner)
            while coprime and place % radix ~= u do
                place = place + inner
            end
            put(place, z)
        end)
    end
end

---@private
---@param n integer
---@param get FourierGetPair
---@param put FourierPutPair
function Butterfly:any(n, get, put)
    if n == 1 then
        return put(0, get(0))
    elseif n == 2 then
        local x, y = get(0), get(1)
        put(0, self:add_turned(x, 1, 0, y))
        return put(1, self:add_turned(x, -1, 0, y))
    end
    local prime = roots.least_factor(n)
    if prime == n then
        return self:odd(n, get, put)
    end
    local power = prime
    while n % (power * prime) == 0 do
        power = power * prime
    end
    self:composite(n, power < n and power or n % 16 == 0 and 4 or prime, get, put)
end

---@private
---@param x FourierScaled
---@return string
function Butterfly:settle(x)
    if not x then
        return self:let("0")
    end
    return x.scale == 1 and x.text
        or self:let("%s * %s", element.literal(self.type, x.scale), x.text)
end

---A transform of length `n`. Every term is asked for before the first result is given.
---@param n integer
---@param get fun(t: integer): Phasor
---@param put fun(u: integer, z: Phasor)
function Butterfly:run(n, get, put)
    local function part(text)
        return text ~= Butterfly.ZERO and { text = text, scale = 1 }
    end
    self:any(n, function(t)
        local z = get(t)
        return { part(z[1]), part(z[2]) }
    end, function(u, z)
        put(u, { self:settle(z[1]), self:settle(z[2]) })
    end)
end

return Butterfly
