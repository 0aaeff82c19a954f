-- A Fourier transform, with the element-wise work before and after it. One that fits in local
-- memory takes one kernel, whose work-items do butterflies in registers. A longer one takes a
-- kernel for each of a few factors of its length.

local Passes = require("lib.fourier.passes")
local Program = require("lib.opencl.program")
local element = require("lib.element")
local form = require("lib.fourier.form")
local general = require("lib.fourier.general")
local grid = require("lib.grid")
local launch = require("lib.fourier.launch")
local recipes = require("lib.fourier.recipes")

local LOCAL_BYTES = 40 << 10 -- more would leave few work-groups running, and pass constant memory
local REGISTERS = 40
local LEAST_COLUMNS = 8 -- of a kernel whose columns adjoin in memory

---@param word string
---@return FourierPasses[] # for each kernel
local function kernels_of(word)
    local kernels = {}
    for text in word:gmatch("[^_]+") do
        kernels[#kernels + 1] = Passes.new((recipes.radices(text)))
    end
    return kernels
end

---@param f FourierTransform
---@param target Target
---@return integer # the elements that local memory may hold
local function capacity(f, target)
    return math.min(target.device.local_bytes, LOCAL_BYTES) // (2 * element.bytes(f.type))
end

---Cuts a length into as few factors of at most `most` as it can, of about one size.
---@param n integer
---@param most integer at least the largest radix
---@return integer[]
local function factors_of(n, most)
    local factors = {}
    while n > most do
        local factor = math.ceil(n ^ (1 / math.ceil(math.log(n, most))) * 1.5)
        factor = math.min(most, math.max(factor, recipes.LARGEST_RADIX))
        while n % factor ~= 0 do
            factor = factor - 1
        end
        factors[#factors + 1], n = factor, n // factor
    end
    factors[#factors + 1] = n
    return factors
end

---@param f FourierTransform
---@param target Target
---@return string[] # such as "r8x8", or "r16x16_16x16" for two kernels
local function words_for(f, target)
    local words, seen, room = {}, {}, capacity(f, target) * 7 // 8
    if (f.length or 0) == 0 or not recipes.is_smooth(f.length) or room < recipes.LARGEST_RADIX then
        return { "any" }
    end
    local most = f.length <= room and room or math.max(room // LEAST_COLUMNS, recipes.LARGEST_RADIX)
    for _, largest in ipairs({ 16, 8, 4 }) do
        local texts = {}
        for i, factor in ipairs(factors_of(f.length, most)) do
            texts[i] = table.concat(recipes.cutter(REGISTERS, largest)(factor)[1].radices, "x")
        end
        local word = "r" .. table.concat(texts, "_")
        words[#words + 1], seen[word] = not seen[word] and word or nil, true
    end
    return words
end

---The columns that give each work-item `rounds` butterflies, as far as local memory holds them.
---@param f FourierTransform
---@param target Target
---@param passes FourierPasses
---@param point Point
---@return integer
local function columns_of(f, target, passes, point)
    local butterflies = passes.length // passes.radices[#passes.radices]
    local wanted = math.max(1, point.size * point.rounds // butterflies)
    return #passes.radices == 1 and wanted
        or math.min(wanted, capacity(f, target) // (passes.span | 1))
end

---@type Template
return {
    priority = 90,
    transforms = true,

    accepts = function(group)
        return form.of(group) ~= nil, "it is no Fourier transform"
    end,

    space = function(group, target)
        local words = words_for(assert(form.of(group)), target)
        local usual = target.device.is_gpu and "computed" or "table"
        local guesses =
            { { size = 256, rounds = 1, twiddles = usual, passes = words[1] }, { size = 64 } }
        for i = 2, #words do
            guesses[#guesses + 1] = { passes = words[i], rounds = 2 }
        end
        local fixed = words[1] ~= "any"
        return {
            parameters = {
                { name = "passes", values = words },
                { name = "size", values = Program.sizes(target, 32, 512) },
                { name = "rounds", values = fixed and { 1, 2, 4 } or { 1 } },
                { name = "twiddles", values = fixed and { "table", "computed" } or { usual } },
            },
            guesses = guesses,
        }
    end,

    emit = function(group, target, point)
        local f = assert(form.of(group))
        if point.passes == "any" then
            return general.opencl(group, target, f, point.size)
        end
        local kernels, done = kernels_of(point.passes), 1
        local program = Program.new(group, target, #kernels > 1 and function(scope)
            local buffers = {}
            for i = 1, math.min(#kernels - 1, 2) do
                local shape = { grid.points(scope, f.batch), 2 * f.length }
                buffers[i] = { name = "between" .. i % 2, type = f.type, shape = shape }
            end
            return buffers
        end or nil)
        for i, passes in ipairs(kernels) do
            launch.add(program, "join" .. i, {
                form = f,
                passes = passes,
                done = done,
                from = i > 1 and "between" .. (i - 1) % 2 or nil,
                to = i < #kernels and "between" .. i % 2 or nil,
                size = point.size,
                columns = columns_of(f, target, passes, point),
                computes = point.twiddles == "computed",
            })
            done = done * passes.length
        end
        return program:emit()
    end,
}
