-- Moving lanes within and between vectors. Each function gives C text; lane counts are powers of 2.

local element = require("lib.element")

local shuffle = {}

---Lane i of the result is lane `from(i)` of `x` followed by `y`, counting from 0.
---@param x string
---@param y string
---@param lanes integer of the result
---@param from fun(lane: integer): integer
---@return string
function shuffle.pick(x, y, lanes, from)
    local picks = {}
    for lane = 0, lanes - 1 do
        picks[lane + 1] = from(lane)
    end
    return ("__builtin_shufflevector(%s, %s, %s)"):format(x, y, table.concat(picks, ", "))
end

---@param x string
---@param first integer
---@param lanes integer of the result
---@return string
function shuffle.slice(x, first, lanes)
    return shuffle.pick(x, x, lanes, function(lane)
        return first + lane
    end)
end

---@param x string
---@param lanes integer
---@return string
function shuffle.reverse(x, lanes)
    return shuffle.pick(x, x, lanes, function(lane)
        return lanes - 1 - lane
    end)
end

---@param parts string[] a power of two of them
---@param lanes integer of each
---@return string
function shuffle.join(parts, lanes)
    if #parts == 1 then
        return parts[1]
    end
    local joined = {}
    for i = 1, #parts // 2 do
        joined[i] = shuffle.pick(parts[2 * i - 1], parts[2 * i], 2 * lanes, function(lane)
            return lane
        end)
    end
    return shuffle.join(joined, 2 * lanes)
end

---The vector 0, 1, 2...
---@param unit Unit
---@param name TypeName
---@param lanes integer
---@return string
function shuffle.iota(unit, name, lanes)
    local values = {}
    for lane = 1, lanes do
        values[lane] = lane - 1
    end
    return ("((%s){%s})"):format(unit:type(name, lanes), table.concat(values, ", "))
end

---The lanes in 128 bits, within which every target shuffles cheaply.
---@param name TypeName
---@param lanes integer
---@return integer
function shuffle.square(name, lanes)
    return math.min(lanes, 16 // element.bytes(name))
end

---Transposes squares: with n vectors, each run of n lanes of them is an n x n square of its own.
---@param unit Unit
---@param name TypeName
---@param lanes integer
---@param vectors string[]
---@return string[]
function shuffle.transpose(unit, name, lanes, vectors)
    local side, c_type = #vectors, unit:type(name, lanes)
    local half = side // 2
    for _ = 1, math.floor(math.log(side, 2) + 0.5) do
        local zipped = {}
        for i = 0, side - 1 do
            local x, y = vectors[i // 2 + 1], vectors[i // 2 + half + 1]
            local text = shuffle.pick(x, y, lanes, function(lane)
                local within = lane % side
                return lane - within + within // 2 + i % 2 * half + within % 2 * lanes
            end)
            zipped[i + 1] = unit:constant(c_type, "zip", text)
        end
        vectors = zipped
    end
    return vectors
end

---Lane i of the result combines all lanes of `vectors[i + 1]`, in a fixed order.
---@param unit Unit
---@param name TypeName
---@param lanes integer of each vector
---@param vectors string[] a power of two of them, at most `lanes`
---@param combine fun(x: string, y: string, lanes: integer): string
---@return string # a vector with one lane for each
function shuffle.fold(unit, name, lanes, vectors, combine)
    local function step(x, y, width, from, distance)
        local function further(lane)
            return from(lane) + distance
        end
        local c_type = unit:type(name, width)
        local low = unit:constant(c_type, "low", shuffle.pick(x, y, width, from))
        local high = unit:constant(c_type, "high", shuffle.pick(x, y, width, further))
        return unit:constant(c_type, "fold", combine(low, high, width))
    end
    -- Lane i of a vector belongs to its result number i % results.
    local results, square = 1, shuffle.square(name, lanes)
    while #vectors > 1 do
        local paired = {}
        for i = 1, #vectors // 2 do
            local run = math.max(square, 2 * results)
            paired[i] = step(vectors[2 * i - 1], vectors[2 * i], lanes, function(lane)
                local within = lane % run
                local turn = within // results
                return lane - within + within % results + turn // 2 * results + turn % 2 * lanes
            end, run // 2)
        end
        vectors, results = paired, 2 * results
    end
    local x = vectors[1]
    while lanes > results do
        lanes = lanes // 2
        x = step(x, x, lanes, function(lane)
            return lane
        end, lanes)
    end
    return x
end

---Turns short runs into vectors across them: lane i of result n is element n of `run(i)`.
---Each run is one `shuffle.square` long, so that only the cheap shuffles within 128 bits remain.
---@param unit Unit
---@param name TypeName
---@param lanes integer
---@param run fun(lane: integer): string
---@return string[]
function shuffle.read_transposed(unit, name, lanes, run)
    local square, vectors = shuffle.square(name, lanes), {}
    for i = 0, square - 1 do
        local parts = {}
        for block = 0, lanes // square - 1 do
            parts[block + 1] = run(block * square + i)
        end
        vectors[i + 1] =
            unit:constant(unit:type(name, lanes), "joined", shuffle.join(parts, square))
    end
    return shuffle.transpose(unit, name, lanes, vectors)
end

---As many vectors again, which hold lane 0 of each in turn, then lane 1 of each, and so on.
---@param unit Unit
---@param name TypeName
---@param lanes integer
---@param vectors string[]
---@return string[]
function shuffle.interleave(unit, name, lanes, vectors)
    local results = {}
    for n = 0, #vectors - 1 do
        local mixed = vectors[1]
        for i = 1, #vectors - 1 do
            mixed = shuffle.pick(mixed, vectors[i + 1], lanes, function(lane)
                local place = n * lanes + lane
                if place % #vectors == i then
                    return lanes + place // #vectors
                end
                return i == 1 and place // #vectors or lane
            end)
        end
        results[n + 1] = unit:constant(unit:type(name, lanes), "mixed", mixed)
    end
    return results
end

---Undoes `interleave`: vector n of the result has every `#vectors`th element, from the nth on.
---@param unit Unit
---@param name TypeName
---@param lanes integer
---@param vectors string[] a power of two of them
---@return string[]
function shuffle.deal(unit, name, lanes, vectors)
    local half = #vectors // 2
    for _ = 1, math.log(#vectors, 2) + 0.5 do
        local dealt = {}
        for i = 0, #vectors - 1 do
            local pair = 2 * (i % half)
            local picked = shuffle.pick(vectors[pair + 1], vectors[pair + 2], lanes, function(lane)
                return 2 * lane + i // half
            end)
            dealt[i + 1] = unit:constant(unit:type(name, lanes), "dealt", picked)
        end
        vectors = dealt
    end
    return vectors
end

return shuffle
