-- Recurrences along independent lines, with a work-item for each line. It moves a packet of steps
-- with each access, keeps its last results in registers, and has its temporaries side by side with
-- those of its neighbours.

local Delays = require("lib.recurrence.delays")
local Packet = require("lib.opencl.packet")
local Program = require("lib.opencl.program")
local access = require("lib.access")
local count = require("lib.count")
local form = require("lib.recurrence.form")
local grid = require("lib.grid")
local operations = require("lib.operations")

---@param group Group
---@return Index[]
local function lines_of(group)
    return grid.by_step(group.outer, { group.statements[#group.statements].target })
end

---@param scope Scope
---@return Buffer[]
local function temporaries(scope)
    local indices, strides = lines_of(scope.group), {}
    local lines = 1 ---@type Count
    for i = #indices, 1, -1 do
        strides[indices[i].id], lines = lines, count.mul(lines, scope:extent(indices[i]))
    end
    return form.lay_out_temporaries(scope, function(index)
        return strides[index.id], scope:count(index.start)
    end, lines)
end

---Runs `width` steps from `first`, in the statement's direction.
---@param scope Scope
---@param statement Statement
---@param delays Delays
---@param first Count
---@param width integer
local function run_packet(scope, statement, delays, first, width)
    local unit, along = scope.unit, form.along(scope.group, statement)
    local backward, values = statement.recurrence and statement.recurrence.backward, {}
    scope:forget(statement.array)
    first = unit:constant(unit.counter, along.name, first)
    local packet = width > 1 and Packet.new(scope, along, first, width)
        or Packet.of(scope:at(along, first))
    for turn = 1, width do
        local position = backward and width + 1 - turn or turn
        local at = packet.scopes[position]
        local advance = delays:enter(at)
        values[position] = unit:constant(
            operations.type(unit, statement.value.type),
            "result",
            at:value(statement.value)
        )
        advance(values[position])
    end
    if statement.array.role ~= "temporary" then
        return packet:store(statement, values)
    end
    for position, at in ipairs(packet.scopes) do
        access.store(at, statement.target, values[position])
    end
end

---@param scope Scope
---@param statement Statement
---@param point Point
local function run_line(scope, statement, point)
    local unit, along = scope.unit, form.along(scope.group, statement)
    local lines = Delays.find(statement, along)
    local width = Delays.cover(statement, lines) and point.width or 1
    local delays, extent = Delays.new(scope, statement, along, lines), scope:extent(along)
    local whole = unit:count("whole", count.sub(extent, count.mod(extent, width)))
    local backward = statement.recurrence and statement.recurrence.backward
    local parts = { { 0, whole, width }, { whole, extent, 1 } }
    for n = 1, 2 do
        local from, to, step = table.unpack(parts[backward and 3 - n or n])
        if step == width and (count.known(count.sub(to, from)) or math.huge) > step then
            unit:line("#pragma unroll %d", point.unroll)
        end
        unit:loop("turn", from, to, step, function(turn)
            local offset = backward and count.sub(count.sub(count.add(from, to), step), turn)
                or turn
            run_packet(scope, statement, delays, count.add(scope:count(along.start), offset), step)
        end)
    end
    scope:forget(statement.array)
end

---@type Template
return {
    priority = 40,
    recurrences = true,

    accepts = form.is_lines,

    space = function(_, target)
        return {
            parameters = {
                { name = "size", values = Program.sizes(target, 16, 256) },
                { name = "width", values = { 1, 2, 4, 8, 16 } },
                { name = "unroll", values = { 1, 2, 4, 8 } },
            },
            guesses = {
                { size = 32, width = 8, unroll = 2 },
                { size = 32, width = 4, unroll = 8 },
                { size = 64, width = 1, unroll = 8 },
            },
        }
    end,

    emit = function(group, target, point)
        local has_temporaries = group.arrays[#group.arrays].role == "temporary"
        local program = Program.new(group, target, has_temporaries and temporaries or nil)
        program:each("lines", point.size, function(scope)
            return grid.points(scope, group.outer)
        end, function(scope, task)
            for _, statement in ipairs(group.statements) do
                scope.unit:block("", function()
                    run_line(grid.enter(scope, lines_of(group), task), statement, point)
                end)
            end
        end)
        return program:emit()
    end,
}
