-- Transforms in terms of an engine's: of lengths with a large prime factor, and of real terms.

local count = require("lib.count")
local element = require("lib.element")
local roots = require("lib.fourier.roots")
local transform = require("lib.fourier.transform")

local methods = {}

---@param n integer
---@return fun(j: integer): number, number
local function chirp_of(n)
    return function(j)
        return roots.of(j * j, 2 * n)
    end
end

---The spectrum of the chirp's conjugate, laid round a circle and scaled for the way back.
---@param n integer
---@param padded integer
---@return fun(k: integer): number, number
local function filter_of(n, padded)
    local re, im
    return function(k)
        if not re then
            local chirp = chirp_of(n)
            re, im = {}, {}
            for j = 0, padded - 1 do
                re[j], im[j] = 0.0, 0.0
            end
            for j = 0, n - 1 do
                local c, s = chirp(j)
                re[j], im[j] = c / padded, -s / padded
                re[-j % padded], im[-j % padded] = re[j], im[j]
            end
            re, im = roots.transform(re, im, padded)
        end
        return re[k], im[k]
    end
end

---@param z Phasor
---@return Phasor
local function exchanged(z)
    return { z[2], z[1] }
end

---Bluestein's: since 2jk = j^2 + k^2 - (k - j)^2, a transform is a convolution between two products
---with a chirp. The convolution goes by transforms of a longer length that has small factors.
---@param e FourierEngine
---@param n integer
---@param padded integer
---@param source FourierPort
---@param sink FourierPort
local function convolve(e, n, padded, source, sink)
    local b, line = e.butterfly, e:line(padded)
    local chirp = e:weights("chirp", n, chirp_of(n))
    local filter = e:weights("filter", padded, filter_of(n, padded))
    e:cover(n, padded, function(j)
        line.put(j, { b:let("0"), b:let("0") })
    end)
    e:cover(0, n, function(j)
        line.put(j, b:times(source.get(j), chirp(j)))
    end)
    transform.run(e, line, {
        get = line.get,
        put = function(k, z)
            line.put(k, exchanged(b:times(z, filter(k))))
        end,
    })
    transform.run(e, line, line)
    e:cover(0, n, function(k)
        sink.put(k, b:times(exchanged(line.get(k)), chirp(k)))
    end)
end

---@param e FourierEngine
---@param n integer
---@param source FourierPort
---@param sink FourierPort
function methods.complex(e, n, source, sink)
    if e.recipe.length == n then
        transform.run(e, source, sink)
    else
        convolve(e, n, e.recipe.length, source, sink)
    end
end

---Real terms of an even length, as half as many complex ones whose results are then told apart. It
---gives results 0 to n / 2, or with `mirrored` 0 to n.
---@param e FourierEngine
---@param n integer
---@param source FourierPort gives terms 2j and 2j + 1 as the parts of its term j
---@param sink FourierPort
---@param mirrored boolean
function methods.real(e, n, source, sink, mirrored)
    local b, half = e.butterfly, n // 2
    local line, one_half = e:line(half + 1), element.literal(b.type, 0.5)
    methods.complex(e, half, source, line)
    e:loop(1, function()
        line.put(half, line.get(0))
    end)
    local turn = e:weights("halves", half // 2 + 1, function(k)
        local c, s = roots.of(k, n)
        return s / 2, -c / 2
    end)
    local function conjugate(z)
        return { z[1], b:let("-%s", z[2]) }
    end
    e:cover(0, half // 2 + 1, function(k)
        local partner = count.sub(half - e.width + 1, k)
        local x, y = line.get(k), e:reversed(line.get(partner))
        local re, im = b:let("%s + %s", x[1], y[1]), b:let("%s - %s", x[2], y[2])
        local odd = b:times({ b:let("%s - %s", x[1], y[1]), b:let("%s + %s", x[2], y[2]) }, turn(k))
        local low = {
            b:let("%s + %s * %s", odd[1], one_half, re),
            b:let("%s + %s * %s", odd[2], one_half, im),
        }
        local high = {
            b:let("%s * %s - %s", one_half, re, odd[1]),
            b:let("%s - %s * %s", odd[2], one_half, im),
        }
        if mirrored then
            sink.put(count.add(partner, half), e:reversed(conjugate(low)))
            sink.put(count.add(k, half), conjugate(high))
        end
        sink.put(k, low)
        sink.put(partner, e:reversed(high))
    end)
end

return methods
