-- A Fourier transform, with the element-wise work before and after it. Real and imaginary parts
-- have vectors of their own, whose lanes are either rows of the batch or neighbours within one row.
-- Threads share the batch, or the phases of a few long rows.

local Unit = require("lib.unit")
local choices = require("lib.choices")
local element = require("lib.element")
local expr = require("lib.expr")
local form = require("lib.fourier.form")
local general = require("lib.fourier.general")
local grid = require("lib.grid")
local recipes = require("lib.fourier.recipes")
local tasks = require("lib.fourier.tasks")

local GRAIN = 1 << 16 -- instructions, were they scalar
local RECIPES, GUESSES = 24, 10
local SHARED_LENGTH = 1 << 12 -- the shortest transform that threads may share
local FULL_TABLE = 1 << 15 -- the longest transform that may try unfactored twiddles

---Cycles for a complex vector to come in and go out, with lanes along these indices.
---@param f FourierTransform
---@param lanes integer
---@param terms Index
---@param results Index
---@return number
local function moving_cost(f, lanes, terms, results)
    local function one_way(loads, across, along)
        local step = grid.least_step(loads, across)
        return step <= 2 and 0.5
            or across ~= along and grid.least_step(loads, along) <= 2 and 2
            or 2 * lanes
    end
    return one_way(expr.find(f.terms, "load"), terms, f.term)
        + one_way({ f.statement.target }, results, f.kept)
end

---@param f FourierTransform
---@param target Target
---@param machine Machine
---@return FourierRecipe[]
local function recipes_for(f, target, machine)
    local length = f.length or 0
    if length == 0 then
        return {}
    end
    local lanes, row = expr.lanes(target, f.type), f.batch[#f.batch]
    return recipes.all({
        length = form.is_halved(f) and length // 2 or length,
        extra_numbers = form.is_halved(f) and length // 2 or 0,
        type = f.type,
        lanes = lanes,
        registers = target.vector_registers,
        rows = row and row.typical,
        across_cost = row and moving_cost(f, lanes, row, row) or 0,
        within_cost = moving_cost(f, lanes, f.term, f.kept),
    }, machine)
end

---The best few, and besides them the best of each other shape of passes.
---@param all FourierRecipe[]
---@return FourierRecipe[]
local function varied(all)
    local chosen, rest, seen = {}, {}, {}
    for rank, recipe in ipairs(all) do
        local kind = ("%d %d %s %d"):format(
            recipe.lanes,
            recipe.length,
            recipe.second and recipe.first[1],
            #recipe.first
        )
        local fresh = rank <= 3 or not seen[kind] and recipe.cost <= 1.4 * all[1].cost
        table.insert(fresh and #chosen < GUESSES and chosen or rest, recipe)
        seen[kind] = true
    end
    return table.move(rest, 1, RECIPES - #chosen, #chosen + 1, chosen)
end

---For a length that has no tables: one row at a time, or a vector of them.
---@param f FourierTransform
---@return string[]
local function general_words(f)
    local row = f.batch[#f.batch]
    return not row and { "any" }
        or row.typical > 2 and { "any-rows", "any" }
        or { "any", "any-rows" }
end

---@type Template
return {
    priority = 90,
    transforms = true,

    accepts = function(group)
        return form.of(group) ~= nil, "it is no Fourier transform"
    end,

    space = function(group, target, machine)
        local f = assert(form.of(group))
        local words, guesses = {}, {}
        local rows, length = choices.fixed(f.batch), f.length or 0
        local shares = rows
            and rows < 2 * machine.threads
            and machine.threads > 1
            and length >= SHARED_LENGTH
        local spills = 4 * length * element.bytes(f.type) > machine.l2
        local by_phases = shares and rows < machine.threads and length >= 4 * SHARED_LENGTH
        for i, recipe in ipairs(varied(recipes_for(f, target, machine))) do
            words[i] = recipes.word(recipe)
            if i <= GUESSES then
                guesses[i] = {
                    passes = words[i],
                    twiddles = recipe.factored and "factored" or "full",
                    prefetch = spills and 128 or 0,
                    split = by_phases and "phases" or "rows",
                    grain = GRAIN,
                }
            end
        end
        local twiddles = { guesses[1] and guesses[1].twiddles or "full" }
        local tabled = #words > 0
        if not tabled then
            words = general_words(f)
            guesses = { { passes = words[1], grain = GRAIN }, { passes = words[#words] } }
        elseif length >= 1024 and length <= FULL_TABLE then
            twiddles = { "full", "factored" }
        end
        local work = rows and f.length and rows * tasks.work(f)
        return {
            parameters = {
                { name = "passes", values = words },
                { name = "twiddles", values = twiddles },
                { name = "prefetch", values = tabled and { 0, 128, 256 } or { 0 } },
                {
                    name = "split",
                    values = tabled and shares and { "rows", "phases" } or { "rows" },
                },
                { name = "grain", values = choices.grains(machine, GRAIN, work) },
            },
            guesses = guesses,
        }
    end,

    emit = function(group, target, point)
        local f = assert(form.of(group))
        if point.passes:match("^any") then
            local lanes = point.passes == "any-rows" and expr.lanes(target, f.type) or nil
            return general.cpu(group, target, f, lanes, point.grain)
        end
        local recipe = recipes.read(point.passes, point.twiddles == "factored")
        local job = {
            group = group,
            form = f,
            recipe = recipe,
            prefetch = point.prefetch,
            grain = point.grain,
        }
        local unit = Unit.new(target)
        if point.split == "phases" and recipe.second then
            tasks.by_phases(unit, job)
        else
            tasks.by_rows(unit, job)
        end
        return unit:source()
    end,
}
