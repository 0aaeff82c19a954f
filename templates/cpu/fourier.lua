-- A Fourier transform, with the element-wise work before and after it. Real and imaginary parts have
-- vectors of their own, whose lanes are either rows of the batch or neighbours within one row.
-- Threads share the batch.

local Axis = require("lib.axis")
local Ends = require("lib.fourier.ends")
local Engine = require("lib.fourier.engine")
local Unit = require("lib.unit")
local choices = require("lib.choices")
local expr = require("lib.expr")
local form = require("lib.fourier.form")
local frame = require("lib.frame")
local general = require("lib.fourier.general")
local grid = require("lib.opencl.grid")
local recipes = require("lib.fourier.recipes")

local GRAIN = 1 << 16 -- instructions, were they scalar
local RECIPES, GUESSES = 24, 10
local FULL_TABLE = 1 << 16 -- the longest transform that may try unfactored twiddles

---Cycles for a complex vector to come in and go out, with lanes along these indices.
---@param f Transform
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

---@param f Transform
---@param target Target
---@param machine Machine
---@return Recipe[]
local function recipes_for(f, target, machine)
    if (f.length or 0) == 0 then
        return {}
    end
    local lanes, row = expr.lanes(target, f.type), f.batch[#f.batch]
    return recipes.all({
        length = form.is_halved(f) and f.length // 2 or f.length,
        extra_numbers = form.is_halved(f) and f.length // 2 or 0,
        type = f.type,
        lanes = lanes,
        registers = target.vector_registers,
        rows = row and row.typical,
        across_cost = row and moving_cost(f, lanes, row, row) or 0,
        within_cost = moving_cost(f, lanes, f.term, f.kept),
    }, machine)
end

---The best few, and besides them the best of each other shape of passes.
---@param all Recipe[]
---@return Recipe[]
local function varied(all)
    local chosen, rest, seen = {}, {}, {}
    for rank, recipe in ipairs(all) do
        local kind = ("%d %d %s %d"):format(
            recipe.lanes,
            recipe.length,
            recipe.second and recipe.first[1],
            #recipe.first
        )
        local fresh = rank <= 3 or not seen[kind] and recipe.cost <= 1.6 * all[1].cost
        table.insert(fresh and #chosen < GUESSES and chosen or rest, recipe)
        seen[kind] = true
    end
    return table.move(rest, 1, RECIPES - #chosen, #chosen + 1, chosen)
end

---@param f Transform
---@return integer # instructions for a term, were they scalar
local function term_work(f)
    return 4 * math.ceil(math.log((f.length or 1024) + 1, 2) - 0.01)
end

---@param group Group
---@param target Target
---@param f Transform
---@param recipe Recipe
---@param grain integer
---@return string
local function emit_fixed(group, target, f, recipe, grain)
    local unit, used = Unit.new(target), 0
    local rows = recipe.second and 1 or recipe.lanes
    local function divide(scope)
        local axis = Axis.new(scope, f.batch, rows)
        return axis, frame.threads(unit, { axis.tiles, rows * f.length * term_work(f) }, grain)
    end
    frame.task(unit, group, "rows", function(scope)
        local axis, threads = divide(scope)
        unit:line("char *const work = call->scratch + worker * WORK_BYTES;")
        frame.each_tile(scope, { axis }, { 1 }, threads, function(at, ranges)
            axis:cases(unit, rows > 1 and ranges[1][2] or 1, function(live)
                local engine = Engine.new(unit, f.type, recipe)
                Ends.run(
                    f,
                    engine,
                    recipe,
                    rows > 1 and at:across(assert(axis.index), rows, live) or at
                )
                used = math.max(used, engine.used)
            end)
        end)
    end)
    unit:need("WORK_BYTES", function()
        return ("static const i64 WORK_BYTES = %d;"):format(used)
    end)
    frame.entry(unit, group, function(scope)
        frame.return_if_empty(scope, f.statement.indices)
        local _, threads = divide(scope)
        frame.run(unit, "rows", frame.tasks(threads), threads)
    end)
    if used > 0 then
        frame.scratch(unit, group, function(scope)
            local _, threads = divide(scope)
            frame.return_bytes(
                unit,
                { { name = "work", type = "u8", shape = { used }, copies = threads } }
            )
        end)
    end
    return unit:source()
end

---@type Template
return {
    priority = 90,
    transforms = true,

    accepts = function(group)
        return form.of(group) ~= nil, "it is no Fourier transform"
    end,

    space = function(group, target, machine)
        local f, words, guesses = assert(form.of(group)), {}, {}
        for i, recipe in ipairs(varied(recipes_for(f, target, machine))) do
            words[i] = recipes.word(recipe)
            guesses[#guesses + 1] = i <= GUESSES
                    and {
                        passes = words[i],
                        twiddles = recipe.factored and "factored" or "full",
                        grain = GRAIN,
                    }
                or nil
        end
        local twiddles = { guesses[1] and guesses[1].twiddles or "full" }
        if #words == 0 then
            local row = f.batch[#f.batch]
            words = row and (row.typical > 2 and { "any-rows", "any" } or { "any", "any-rows" })
                or { "any" }
            guesses = { { passes = words[1], grain = GRAIN }, { passes = words[#words] } }
        elseif f.length >= 1024 then
            twiddles = f.length <= FULL_TABLE // 2 and { "full", "factored" } or { "factored" }
        end
        local rows = choices.fixed(f.batch)
        local work = rows and f.length and rows * f.length * term_work(f)
        return {
            parameters = {
                { name = "passes", values = words },
                { name = "twiddles", values = twiddles },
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
        return emit_fixed(
            group,
            target,
            f,
            recipes.read(point.passes, point.twiddles == "factored"),
            point.grain
        )
    end,
}
