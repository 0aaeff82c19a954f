-- The ways to cut a length into passes, ranked by a model of their cost.

local count = require("lib.count")
local element = require("lib.element")
local roots = require("lib.fourier.roots")

---@class FourierRecipe
---@field lanes integer
---@field first integer[] radices
---@field second integer[]? those after the transposition, if vectors lie within one transform
---@field length integer the product of all
---@field factored boolean whether the twiddles between the two are each a product
---@field cost number?

local recipes = {}

recipes.LARGEST_RADIX = 32
local MOST_NUMBERS = 600000 -- in tables, which the source must hold
local FULL_TABLE = 1 << 14 -- the longest transform that gains by unfactored twiddles
local KEPT_CUTS = 3
local NO_PASSES = { radices = {}, cost = 0 }

---@param n integer
---@return boolean # whether butterflies cover all its factors
function recipes.is_smooth(n)
    for factor = 2, recipes.LARGEST_RADIX do
        while n % factor == 0 do
            n = n // factor
        end
    end
    return n == 1
end

---Cycles for a complex vector in one pass.
---@param radix integer
---@param registers integer
---@return number
local function pass_cost(radix, registers)
    local operations, rest, before = 0, radix, 1
    while rest > 1 do
        local prime = roots.least_factor(rest)
        local twiddles = prime ~= before and 0 or prime > 2 and 2 or radix // rest >= 4 and 0.5 or 0
        operations, rest, before =
            operations + (prime == 2 and 2 or prime + 1.3) + twiddles, rest // prime, prime
    end
    local spills = math.max(0, 1 - (registers - 2) / (2 * radix))
    return (operations + 4 * (1 - 1 / radix)) / 3 + 1 + 0.8 / radix + spills * (0.8 + radix / 24)
end

---@alias FourierCut { radices: integer[], cost: number }

---@param list { cost: number }[]
---@param most integer
local function keep_cheapest(list, most)
    table.sort(list, function(x, y)
        return x.cost < y.cost
    end)
    for i = #list, most + 1, -1 do
        list[i] = nil
    end
end

---@param registers integer
---@param largest integer radix, unless it is a prime
---@return fun(n: integer): FourierCut[] # the cheapest cuts of a smooth length, with rising radices
function recipes.cutter(registers, largest)
    local known = {}
    local function cuts(n, least)
        local key = n * 64 + least
        if not known[key] then
            local list = n == 1 and { { radices = least == 2 and { 1 } or {}, cost = 0 } } or {}
            for radix = least, recipes.LARGEST_RADIX do
                local fits = n % radix == 0
                    and (radix <= largest or roots.least_factor(radix) == radix)
                local rests = fits and (n == radix and { NO_PASSES } or cuts(n // radix, radix))
                for _, rest in ipairs(rests or {}) do
                    local radices = { radix, table.unpack(rest.radices) }
                    list[#list + 1] =
                        { radices = radices, cost = rest.cost + pass_cost(radix, registers) }
                end
            end
            keep_cheapest(list, KEPT_CUTS)
            known[key] = list
        end
        return known[key]
    end
    return function(n)
        return cuts(n, 2)
    end
end

---`n` if it is smooth, else a few lengths for its convolution.
---@param n integer
---@return integer[]
local function lengths_for(n)
    if recipes.is_smooth(n) then
        return { n }
    end
    local lengths = {}
    for _, odd in ipairs({ 1, 3, 5, 7, 9, 15, 25, 45 }) do
        lengths[#lengths + 1] = odd
            * count.power_of_two(count.ceil_div(2 * n - 1, odd) --[[@as integer]])
    end
    return lengths
end

---@class FourierCircumstances
---@field length integer of the complex transform
---@field extra_numbers integer in the tables of the work around it
---@field type TypeName
---@field lanes integer of a whole vector
---@field registers integer
---@field rows number? transforms that can share vectors; nil if there is no batch
---@field across_cost number cycles for moving a complex vector in and out, if lanes are transforms
---@field within_cost number and if they are neighbours

---The cycles that a pass loses on a complex vector, if its data does not stay in the nearest cache.
---@param bytes number
---@param machine Machine
---@return number
local function miss_cost(bytes, machine)
    return bytes <= machine.l1 * 0.55 and 0
        or bytes <= machine.l1 * 1.1 and 0.7
        or bytes <= machine.l2 * 0.6 and 2
        or 4
end

---@param c FourierCircumstances
---@param machine Machine
---@param length integer
---@param cuts fun(n: integer): FourierCut[]
---@param add fun(recipe: table, cost: number, numbers: number)
local function add_within(c, machine, length, cuts, add)
    local lanes = c.lanes
    while lanes >= 2 do
        local bytes = 2 * lanes * element.bytes(c.type)
        for n1 = lanes, math.min(length // lanes, 2048) do
            local n2 = length // n1
            local waste1, waste2 = count.round_up(n2, lanes) / n2, count.round_up(n1, lanes) / n1
            for _, first in ipairs(length % n1 == 0 and cuts(n1) or {}) do
                for _, second in ipairs(cuts(n2)) do
                    local factored = length > FULL_TABLE
                    local apart = #first.radices > 1
                            and 1.5 + miss_cost(2 * n1 * bytes, machine) * #first.radices
                        or 0
                    local cost = waste1 * (first.cost + apart + 2 * waste2 + c.within_cost)
                        + waste2
                            * (second.cost + miss_cost(n2 * bytes, machine) * (#second.radices - 1))
                    local numbers = 2 * (n1 + n2)
                        + 2 * waste2 * (factored and length / lanes + n2 * lanes or length)
                    add({
                        lanes = lanes,
                        first = first.radices,
                        second = second.radices,
                        factored = factored,
                    }, cost / lanes, numbers)
                end
            end
        end
        lanes = length < 4 * lanes * lanes and lanes // 2 or 0
    end
end

---Every recipe that is worth a try, the best first. There are none if the tables would be too
---large.
---@param c FourierCircumstances
---@param machine Machine
---@return FourierRecipe[]
function recipes.all(c, machine)
    local all, cuts = {}, recipes.cutter(c.registers, recipes.LARGEST_RADIX)
    for _, length in ipairs(c.length <= 4 * MOST_NUMBERS and lengths_for(c.length) or {}) do
        local other_numbers = c.extra_numbers
            + (length ~= c.length and 2 * (length + c.length) or 0)
        local function add(recipe, cost, numbers)
            if numbers + other_numbers <= MOST_NUMBERS then
                recipe.length, recipe.cost = length, cost * length
                all[#all + 1] = recipe
            end
        end
        add_within(c, machine, length, cuts, add)
        for _, cut in ipairs(cuts(length)) do
            local lanes = c.rows and math.min(c.lanes, count.power_of_two(math.ceil(c.rows))) or 1
            local busy = c.rows and math.max(c.rows, 1) / math.ceil(math.max(c.rows, 1) / lanes)
                or 1
            local bytes = 2 * lanes * element.bytes(c.type) * length
            local moving = lanes > 1 and c.across_cost or 0
            local misses = miss_cost(bytes * (moving > 2 and 3 or 1), machine) * #cut.radices
            local recipe = { lanes = lanes, first = cut.radices, factored = false }
            add(recipe, (cut.cost + moving + misses) / busy, 3 * length)
        end
    end
    keep_cheapest(all, #all)
    return all
end

---A word such as "8x8", or "8_16x8" with a transposition after the first pass.
---@param recipe FourierRecipe
---@return string
function recipes.word(recipe)
    local second = recipe.second and "_" .. table.concat(recipe.second, "x") or ""
    return ("v%d-%s%s"):format(recipe.lanes, table.concat(recipe.first, "x"), second)
end

---@param text string such as "16x8"
---@return integer[] radices, integer product
function recipes.radices(text)
    local radices, product = {}, 1
    for digits in text:gmatch("%d+") do
        radices[#radices + 1] = assert(math.tointeger(digits))
        product = product * radices[#radices]
    end
    return radices, product
end

---@param word string
---@param factored boolean
---@return FourierRecipe
function recipes.read(word, factored)
    local lanes, before, after = word:match("^v(%d+)-([%dx]+)_?([%dx]*)$")
    local first, n1 = recipes.radices(before)
    local second, n2 = recipes.radices(after)
    return {
        lanes = assert(math.tointeger(lanes)),
        first = first,
        second = #second > 0 and second or nil,
        length = n1 * n2,
        factored = factored,
    }
end

return recipes
