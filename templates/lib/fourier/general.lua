-- Whole programs around lib.fourier.open, for the CPU and for OpenCL.

local Axis = require("lib.axis")
local Open = require("lib.fourier.open")
local Program = require("lib.opencl.program")
local Unit = require("lib.unit")
local count = require("lib.count")
local frame = require("lib.frame")
local grid = require("lib.grid")

local general = {}

local WORK_GROUPS = 1024 -- that have lines in scratch at once
local TERM_WORK = 64 -- instructions

---@param group Group
---@param target Target
---@param f FourierTransform
---@param lanes integer? transforms at once
---@param grain integer
---@return string
function general.cpu(group, target, f, lanes, grain)
    local unit = Unit.new(target)
    local function each(points, body)
        unit:loop("point", 0, points, 1, body)
    end
    local function divide(scope)
        local axis = Axis.new(scope, f.batch, lanes or 1)
        local work = { axis.tiles, scope:extent(f.term), TERM_WORK * (lanes or 1) }
        local threads = frame.threads(unit, work, grain)
        return axis, threads, Open.buffers(f, scope, count.mul(threads, lanes or 1))
    end
    frame.task(unit, group, "tables", function(scope)
        frame.carve(unit, (select(3, divide(scope))))
        Open.new(f, scope, each):prepare()
    end)
    frame.task(unit, group, "rows", function(scope)
        local axis, threads, buffers = divide(scope)
        frame.carve(unit, buffers)
        local open = Open.new(f, scope, each, lanes)
        frame.each_tile(scope, { axis }, { 1 }, threads, function(at, ranges)
            open:run(lanes and at:across(assert(axis.index), lanes, ranges[1][2]) or at, "worker")
        end)
    end)
    frame.entry(unit, group, function(scope)
        frame.return_if_empty(scope, { f.term, table.unpack(f.statement.indices) })
        local _, threads = divide(scope)
        frame.run(unit, "tables", 1, 1)
        frame.run(unit, "rows", frame.tasks(threads), threads)
    end)
    frame.scratch(unit, group, function(scope)
        frame.return_bytes(unit, (select(3, divide(scope))))
    end)
    return unit:source()
end

---A work-group takes a transform at a time, in global memory.
---@param group Group
---@param target Target
---@param f FourierTransform
---@param size integer work-items
---@return string
function general.opencl(group, target, f, size)
    local function work_groups(scope)
        local rows = count.mul(grid.points(scope, f.batch), count.min(scope:extent(f.kept), 1))
        return count.min(rows, WORK_GROUPS)
    end
    local program = Program.new(group, target, function(scope)
        return Open.buffers(f, scope, work_groups(scope))
    end)
    local function open_in(scope)
        return Open.new(f, scope, function(points, body)
            local at = scope.unit:fresh("point")
            local head = "for (i64 $at = item; $at < $points; $at += $size)"
            scope.unit:block(Unit.fill(head, { at = at, points = points, size = size }), function()
                body(at)
            end)
            scope.unit:line(Program.GLOBAL_BARRIER)
        end)
    end
    program:add({
        name = "tables",
        size = size,
        work_groups = function(scope)
            return count.min(work_groups(scope), 1)
        end,
        body = function(scope)
            open_in(scope):prepare()
        end,
    })
    program:add({
        name = "rows",
        size = size,
        work_groups = work_groups,
        body = function(scope)
            local open, rows = open_in(scope), grid.points(scope, f.batch)
            Program.rounds(scope.unit, "work_group", rows, WORK_GROUPS, function(row)
                open:run(grid.enter(scope, f.batch, row), "work_group")
            end)
        end,
    })
    return program:emit()
end

return general
