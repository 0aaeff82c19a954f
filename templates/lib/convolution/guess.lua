-- The machine model behind a convolution's guesses. Costs are in cycles for one multiply-add of
-- whole vectors, where 0.5 is the peak.

local Spots = require("lib.convolution.spots")
local choices = require("lib.choices")
local element = require("lib.element")
local expr = require("lib.expr")
local form = require("lib.contraction.form")
local model = require("lib.contraction.model")

local guess = {}

guess.MOST_SPOTS = 8 -- each takes a general register
guess.MOST_FILTERS = 8

local LARGE = model.EVEN_EXTENT
-- What a planar layer loses on vectors that straddle cache lines, in many planes at once.
local STRADDLING = 0.02

---@param l Layer
---@param target Target
---@param seamless boolean
---@return integer spots
---@return number waste lanes for each point
local function spots_of(l, target, seamless)
    local last, lanes = l.points[#l.points], expr.lanes(target, l.form.type)
    local points = math.floor(math.min(choices.fixed(l.points) or LARGE, LARGE))
    if not l.planar then
        return points, 1
    end
    local line = last.extent or 36
    line = seamless and line * (l.points[#l.points - 1].extent or 36) or line
    local waste = math.ceil(line / lanes) * lanes / line
    return math.max(1, math.floor(points * waste / lanes + 0.5)), waste
end

---@param l Layer
---@param target Target
---@return integer # how many a tile could have
local function filters_of(l, target)
    local index = form.last(l.filters.indices)
    local extent = index and (index.extent or LARGE) or 1
    return l.planar and extent or math.ceil(extent / expr.lanes(target, l.form.type))
end

---Whether a tile is no larger than the layer, and keeps the arithmetic as busy as the layer can.
---@param l Layer
---@param target Target
---@param spots integer
---@param filters integer
---@return boolean
function guess.suits(l, target, spots, filters)
    local all_spots, all_filters = spots_of(l, target, false), filters_of(l, target)
    return spots <= all_spots
        and filters <= all_filters
        and spots * filters >= math.min(6, all_spots * all_filters // 2)
end

---Whether tiles can read the filters where they are.
---@param l Layer
---@return boolean
function guess.reads_in_place(l)
    return l.planar or form.contiguous(l.filters, form.last(l.filters.indices))
end

---The tiles of a layer, with the cycles that each takes for one multiply-add of vectors.
---@param l Layer
---@param target Target
---@param all_spots integer
---@return Guess[]
local function tiles(l, target, all_spots)
    local all_filters, found = filters_of(l, target), {}
    for spots = 1, guess.MOST_SPOTS do
        for filters = 1, guess.MOST_FILTERS do
            if
                model.fits_registers(target, spots, filters)
                and guess.suits(l, target, spots, filters)
            then
                local across = math.ceil(all_spots / spots)
                local tall = math.max(0, all_spots - across * (spots - 1))
                local short = math.max(1, spots - 1)
                local cycles = tall * model.cycles(spots, filters, spots, all_filters)
                    + (across - tall) * model.cycles(short, filters, short, all_filters)
                -- Vectors are the dearer loads: they come from further, or straddle cache lines.
                local vectors = (l.planar and spots or filters) / (spots * filters)
                local cost = cycles / (all_spots * all_filters) + 0.05 * vectors
                found[#found + 1] = { point = { spots = spots, filters = filters }, cost = cost }
            end
        end
    end
    return found
end

---The cycles that copies and stores add to each multiply-add of vectors.
---@param l Layer
---@param target Target
---@param seamless boolean
---@return number
local function overhead(l, target, seamless)
    local lanes, taps, copies = expr.lanes(target, l.form.type), 1, 1
    for i, window in ipairs(l.windows) do
        local size = window.tap and window.tap.typical or 1
        local shared = window.stride and not (seamless and i == #l.windows)
        taps, copies =
            taps * size, copies * (shared and math.min(size, math.abs(window.stride)) or size)
    end
    local along = l.planar and l.points[#l.points] or form.last(l.channels)
    local copy = (not along or form.contiguous(l.image, along)) and 3 or l.planar and 5 or lanes
    local stored = expr.step(l.form.statement.target, assert(form.last(l.form.columns.indices)))
        == 1
    local filters, points = choices.typical(l.filters.indices), choices.typical(l.points)
    local pack = l.planar and 0 or guess.reads_in_place(l) and 2 or 3
    local dead = l.planar and 1
        or filters_of(l, target) * lanes / (form.last(l.filters.indices).extent or LARGE)
    return copy * copies / (taps * math.max(1, filters))
        + (stored and 1 or 2 * lanes) / math.max(1, choices.typical(l.depth))
        + (l.planar and STRADDLING or 0)
        + pack / math.max(1, points)
        + 0.5 * math.max(0, dead - 1)
end

---Ways to block a layer, the likeliest first.
---@param l Layer
---@param machine Machine
---@return Point[]
local function blockings(l, machine)
    local bytes, taps = element.bytes(l.form.type), 1
    for _, window in ipairs(l.windows) do
        taps = taps * (window.tap and window.tap.extent or 1)
    end
    local all_depth = choices.fixed(l.depth) or LARGE
    local alone = #l.filters.indices == 0
    local pack = (alone or l.planar and form.is_plain(l.filters)) and "no" or "ahead"
    local function blocking(depth, points)
        depth = depth * 4 // bytes
        depth = 2 * all_depth <= 3 * depth and 2 * depth or depth
        local in_l2 = machine.l2 // 4 // (math.floor(math.min(depth, all_depth)) * bytes)
        return { points = points, depth = depth, filter_block = in_l2, pack = pack, prefetch = 0 }
    end
    -- A planar tile reads a few cache lines of each channel, which should stay in L1.
    local depth = l.planar and math.max(144, 32 * taps) or math.max(288, math.min(64 * taps, 800))
    local usual = blocking(depth, 512)
    if alone then
        return { blocking(depth, 4096), blocking(depth, 1024), blocking(depth, 256) }
    end
    -- Few points make little use of each filter, so fetching them must overlap the arithmetic.
    local streaming = choices.with(blocking(288, 512), {
        filter_block = 1,
        pack = not l.planar and guess.reads_in_place(l) and "fused" or pack,
        prefetch = 1,
    })
    local few = (choices.fixed(l.points) or LARGE) <= 256 and not l.planar
    local large = choices.typical(l.filters.indices) * all_depth * bytes > machine.l2
    if few and large then
        return { streaming, usual, choices.with(streaming, { depth = 144, filter_block = 64 }) }
    end
    return { usual, streaming, choices.with(blocking(2 * depth, 256), { filter_block = 1 }) }
end

---@param layers Layer[]
---@param target Target
---@param machine Machine
---@param grain integer
---@return Point[]
function guess.all(layers, target, machine, grain)
    local guesses = {}
    for number, l in ipairs(layers) do
        for seamless = 0, Spots.can_be_seamless(l) and 1 or 0 do
            local spots, waste = spots_of(l, target, seamless == 1)
            local shared = {
                lanes_along = number,
                seamless = seamless,
                unroll = l.planar and not choices.fixed(l.points) and 4 or 9,
                tasks = 1,
                grain = grain,
            }
            local found, extra = tiles(l, target, spots), overhead(l, target, seamless == 1)
            for rank, tile in ipairs(model.cheapest(found, 3)) do
                for place, blocking in ipairs(blockings(l, machine)) do
                    guesses[#guesses + 1] = {
                        point = choices.with(choices.with(shared, tile.point), blocking),
                        cost = (tile.cost * waste + extra)
                            * (1 + 0.02 * (rank + place - 2) - 0.001 * seamless),
                    }
                end
            end
        end
    end
    local points = {}
    for i, best in ipairs(model.cheapest(guesses, 10)) do
        points[i] = best.point
    end
    return points
end

return guess
