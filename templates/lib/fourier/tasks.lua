-- The entry, tasks and scratch of a CPU's transforms of a fixed length.

local Axis = require("lib.axis")
local Ends = require("lib.fourier.ends")
local Engine = require("lib.fourier.engine")
local count = require("lib.count")
local frame = require("lib.frame")

---@class FourierJob
---@field group Group
---@field form FourierTransform
---@field recipe FourierRecipe
---@field prefetch integer
---@field grain integer

local tasks = {}

---@param f FourierTransform of a fixed length
---@return integer # the instructions of one transform, were they scalar
function tasks.work(f)
    local levels = 1
    while 1 << levels < f.length do
        levels = levels + 1
    end
    return 4 * levels * f.length
end

---@param scope Scope
---@param job FourierJob
---@param rows integer of a tile
---@return Axis, Count threads
local function divide(scope, job, rows)
    local axis = Axis.new(scope, job.form.batch, rows)
    return axis, frame.threads(scope.unit, { axis.tiles, rows * tasks.work(job.form) }, job.grain)
end

---Defines the sizes that the tasks have used by name, and the function that adds them up.
---@param unit Unit
---@param job FourierJob
---@param rows integer
---@param used { work: integer, shared: integer }
local function finish(unit, job, rows, used)
    unit:need("WORK_BYTES", function()
        return ("static const i64 WORK_BYTES = %d, SHARED_BYTES = %d;"):format(
            used.work,
            used.shared
        )
    end)
    if used.work + used.shared > 0 then
        frame.scratch(unit, job.group, function(scope)
            local axis, threads = divide(scope, job, rows)
            frame.return_bytes(unit, {
                { name = "work", type = "u8", shape = { used.work }, copies = threads },
                { name = "shared", type = "u8", shape = { used.shared, axis.tiles } },
            })
        end)
    end
end

---Each thread takes whole transforms.
---@param unit Unit
---@param job FourierJob
function tasks.by_rows(unit, job)
    local f, used = job.form, { work = 0, shared = 0 }
    local rows = job.recipe.second and 1 or job.recipe.lanes
    frame.task(unit, job.group, "rows", function(scope)
        local axis, threads = divide(scope, job, rows)
        unit:line("char *const work = call->scratch + worker * WORK_BYTES;")
        frame.each_tile(scope, { axis }, { 1 }, threads, function(at, ranges)
            axis:cases(unit, rows > 1 and ranges[1][2] or 1, function(live)
                local engine = Engine.new(unit, f.type, job.recipe, job.prefetch)
                Ends.run(f, engine, rows > 1 and at:across(assert(axis.index), rows, live) or at)
                used.work = math.max(used.work, engine.used.work)
            end)
        end)
    end)
    frame.entry(unit, job.group, function(scope)
        frame.return_if_empty(scope, f.statement.indices)
        local _, threads = divide(scope, job, rows)
        frame.run(unit, "rows", frame.tasks(threads), threads)
    end)
    finish(unit, job, rows, used)
end

---All threads take a part of each phase of each transform, whose lanes lie within it.
---@param unit Unit
---@param job FourierJob
function tasks.by_phases(unit, job)
    local f, used, phase, phases = job.form, { work = 0, shared = 0 }, 0, 1
    while phase < phases do
        phase = phase + 1
        frame.task(unit, job.group, "phase" .. phase, function(scope)
            local axis, threads = divide(scope, job, 1)
            local row = unit:count("row", count.div("task", threads))
            local engine = Engine.new(unit, f.type, job.recipe, job.prefetch)
            engine.share = { phase = phase, part = count.mod("task", threads), parts = threads }
            unit:line("char *const work = call->scratch + worker * WORK_BYTES;")
            unit:line(
                "char *const shared = call->scratch + %s * WORK_BYTES + %s * SHARED_BYTES;",
                threads,
                row
            )
            Ends.run(f, engine, (axis:enter(scope, row)))
            used = { work = math.max(used.work, engine.used.work), shared = engine.used.shared }
            phases = engine.phases
        end)
    end
    frame.entry(unit, job.group, function(scope)
        frame.return_if_empty(scope, f.statement.indices)
        local axis, threads = divide(scope, job, 1)
        for number = 1, phases do
            frame.run(unit, "phase" .. number, count.mul(axis.tiles, threads), threads)
        end
    end)
    finish(unit, job, 1, used)
end

return tasks
