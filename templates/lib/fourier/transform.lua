-- A transform on an engine's vectors, of a length whose factors are small.
--
-- Within one transform of length n1 n2, vectors first run along n2 for transforms of length n1.
-- Squares of their results are transposed, and vectors then run along n1 for those of length n2.

local Passes = require("lib.fourier.passes")
local count = require("lib.count")
local roots = require("lib.fourier.roots")
local shuffle = require("lib.shuffle")

local transform = {}

---@param e FourierEngine
---@param vectors string[] one for each lane
---@return string[]
local function transposed(e, vectors)
    local b, lanes, result = e.butterfly, e.width, {}
    local side = shuffle.square(b.type, lanes)
    for first = 1, lanes, side do
        local square = shuffle.transpose(
            e.unit,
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
---@field first FourierPasses
---@field second FourierPasses
---@field source FourierPort
---@field sink FourierPort
---@field middle string for each vector of the first transform's results, a buffer of the second's
---@field pitch integer between those buffers

---@param e FourierEngine
---@param port FourierPort
---@param lane integer
---@return integer
local function element_in(e, port, lane)
    return port.weaves and e:woven(lane) or lane
end

---@param e FourierEngine
---@param steps FourSteps
---@param s Count the first of the columns
---@param square Count
---@param row fun(k: integer): Phasor of that square
local function store_square(e, steps, s, square, row)
    local parts = { {}, {} }
    for lane = 1, e.width do
        local z = row(element_in(e, steps.sink, lane - 1))
        parts[1][lane], parts[2][lane] = z[1], z[2]
    end
    local re, im = transposed(e, parts[1]), transposed(e, parts[2])
    local first =
        e.unit:count("place", count.add(count.mul(square, steps.pitch), steps.second:place(s)))
    for lane = 1, e.width do
        local at = count.add(first, element_in(e, steps.source, lane - 1))
        e:store_at(steps.middle).put(at, { re[lane], im[lane] })
    end
end

---@param e FourierEngine
---@param steps FourSteps
local function first_step(e, steps)
    local n1, n2, width = steps.first.length, steps.second.length, e.width
    e:cover(0, n2, function(s)
        local kept = #steps.first.radices > 1 and e:store_at(e:allocate(2 * n1))
        local rows = {}
        e:passes(steps.first, function(j)
            return steps.source.get(count.add(s, count.mul(j, n2)), steps.source.weaves)
        end, kept and kept.put or function(k, z)
            rows[k] = z
        end)
        if kept then
            return e:cover(0, n1, function(k, square)
                store_square(e, steps, s, square, function(row)
                    return kept.get(count.add(k, row))
                end)
            end)
        end
        for square = 0, (n1 - 1) // width do
            store_square(e, steps, s, square, function(row)
                return rows[math.min(square * width, n1 - width) + row]
            end)
        end
    end)
end

---The factors between the two steps. Where their table would crowd the cache, each is the product
---of a scalar for its vector and a vector for the lanes.
---@param e FourierEngine
---@param steps FourSteps
---@return fun(z: Phasor, square: Count, s: Count): Phasor
local function turner(e, steps)
    local b, n1, n2, width = e.butterfly, steps.first.length, steps.second.length, e.width
    local function factors(stem, squares, lanes)
        local name = ("%s_%dx%d%s"):format(stem, n1, n2, steps.sink.weaves and "_woven" or "")
        return roots.table(e.unit, name, b.type, function(add)
            for at = 0, squares * n2 - 1 do
                local first, sines = math.min(at // n2 * width, n1 - width), {}
                for lane = 1, lanes do
                    local c, s =
                        roots.of((first + element_in(e, steps.sink, lane - 1)) * (at % n2), n1 * n2)
                    sines[lane] = s
                    add(c)
                end
                for _, s in ipairs(sines) do
                    add(s)
                end
            end
        end)
    end
    local squares, factored = count.ceil_div(n1, width), e.recipe.factored
    local vectors = e:store_at(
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
---@param e FourierEngine
---@param source FourierPort
---@param sink FourierPort
function transform.run(e, source, sink)
    local first = Passes.new(e.recipe.first)
    if not e.recipe.second then
        local woven = source.weaves and sink.weaves
        return e:passes(first, function(j)
            return source.get(j, woven)
        end, function(k, z)
            sink.put(k, z, woven)
        end)
    end
    local second = Passes.new(e.recipe.second)
    local steps =
        { first = first, second = second, source = source, sink = sink, pitch = second.span | 1 }
    steps.middle =
        e:allocate(2 * steps.pitch * count.ceil_div(first.length, e.width) --[[@as integer]])
    first_step(e, steps)
    local turn = turner(e, steps)
    e:cover(0, first.length, function(k0, square)
        local start = ("%s + %s"):format(steps.middle, count.mul(square, 2 * steps.pitch))
        local buffer = e:store_at(e.unit:constant(e.butterfly.value .. " *", "rows", start))
        e:passes(second, function(s, place)
            return turn(buffer.get(place), square, s)
        end, function(k1, z)
            sink.put(count.add(k0, count.mul(k1, first.length)), z, sink.weaves)
        end, buffer)
    end)
end

return transform
