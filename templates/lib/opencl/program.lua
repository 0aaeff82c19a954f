-- An OpenCL program in the making: kernels that run one after another, each over a single
-- dimension of work-groups, and the scratch that they share.

local Hopes = require("lib.opencl.hopes")
local Scope = require("lib.scope")
local Unit = require("lib.unit")
local choices = require("lib.choices")
local count = require("lib.count")
local dialect = require("lib.opencl.dialect")
local element = require("lib.element")
local grid = require("lib.grid")
local host = require("lib.opencl.host")
local narrow = require("lib.opencl.narrow")

---@class Kernel : LaunchExtras
---@field name string
---@field size integer work-items in a work-group
---@field work_groups fun(scope: Scope): Count
---@field body fun(scope: Scope) `work_group` and `item`, its place in that, are in scope,
--- and any `counters`. If it adds to `unit.hopes`, it is called again with none.

---@class Program
---@field private group Group
---@field unit Unit
---@field private kernels Kernel[]
---@field private hopes Hopes[] of each kernel
---@field private scratch (fun(scope: Scope): Buffer[])?
local Program = {}
Program.__index = Program

local UNALIGNED = "_unaligned"
local ITEMS_TO_FILL_A_UNIT = 1024

Program.BARRIER = "barrier(CLK_LOCAL_MEM_FENCE);"
Program.GLOBAL_BARRIER = "barrier(CLK_GLOBAL_MEM_FENCE);"

---@param group Group
---@param target Target
---@param scratch (fun(scope: Scope): Buffer[])? every kernel has them under their names
---@param own_dialect Dialect? if not OpenCL
---@return Program
function Program.new(group, target, scratch, own_dialect)
    local machine = own_dialect and own_dialect.machine
    if machine then
        target = setmetatable(choices.with(machine, {}), { __index = target })
    end
    local unit = Unit.new(target, own_dialect or dialect)
    unit.counter = narrow.suffices(group) and "i32" or "i64"
    local self = { group = group, unit = unit, kernels = {}, hopes = {}, scratch = scratch }
    return setmetatable(self, Program)
end

---The most work-items that a work-group may have.
---@param target Target
---@return integer
function Program.largest(target)
    return math.min(target.device.max_work_group, target.device.max_work_items[1])
end

---The powers of two from `least` to `most` that a work-group may have; at least one.
---@param target Target
---@param least integer
---@param most integer
---@return integer[]
function Program.sizes(target, least, most)
    local sizes, size = {}, math.min(most, count.power_of_two(Program.largest(target) + 1) // 2)
    repeat
        table.insert(sizes, 1, size)
        size = size // 2
    until size < least
    return sizes
end

---About how many work-items keep the device busy.
---@param target Target
---@return integer
function Program.items_to_fill(target)
    return target.device.compute_units * ITEMS_TO_FILL_A_UNIT
end

---Declares an array in local memory, which OpenCL allows only in a kernel's outermost block.
---@param unit Unit
---@param type_name TypeName
---@param name string
---@param length Count known now
function Program.local_array(unit, type_name, name, length)
    unit:line("__local %s %s[%d];", element.stored(type_name), name, length)
end

---A loop whose body may have barriers. It runs at least once, since PoCL goes wrong if such a loop
---can be skipped.
---@param unit Unit
---@param from Count
---@param to Count
---@param step integer
---@param body fun(at: Count)
function Program.rounds(unit, from, to, step, body)
    local at = unit:fresh("round")
    unit:block(("for (%s %s = %s;; %s += %d)"):format(unit.counter, at, from, at, step), function()
        body(at)
        unit:line("if (%s + %d >= %s) break;", at, step, to)
    end)
end

---@param group Group
---@param kernel Kernel
---@return string
local function parameters(group, kernel)
    local list = {}
    for i, size in ipairs(group.sizes) do
        list[i] = "i64 " .. size
    end
    for _, array in ipairs(group.arrays) do
        local pattern = array.role == "output" and "__global %s *restrict %s"
            or #array.extents > 0 and "__global const %s *restrict %s"
            or "%s %s"
        if array.paired then
            list[#list + 1] = ("%s %spair"):format(dialect.vector(array.type, 2), array.name)
        elseif array.role ~= "temporary" then
            list[#list + 1] = pattern:format(element.stored(array.type), array.name)
        end
    end
    list[#list + 1] = "__global char *restrict scratch"
    list[#list + 1] = kernel.bands and "i64 skipped" or nil
    list[#list + 1] = kernel.has_counters and "__global u32 *counters" or nil
    return table.concat(list, ", ")
end

---@param unit Unit
---@param buffers Buffer[]
local function carve(unit, buffers)
    local offset = 0 ---@type Count
    for _, buffer in ipairs(buffers) do
        local name, bytes = element.stored(buffer.type), element.bytes(buffer.type) --[[@as Count]]
        local pattern = "__global %s *const %s = (__global %s *)(scratch + %s);"
        unit:line(pattern, name, buffer.name, name, offset)
        for _, factor in ipairs(buffer.shape) do
            bytes = count.mul(bytes, count.known(factor) or ("(i64)(%s)"):format(factor))
        end
        offset = count.add(offset, count.round_up(bytes, 64))
    end
end

---@private
---@param kernel Kernel
---@param name string
---@param hopes Hopes?
function Program:write(kernel, name, hopes)
    local unit = self.unit
    unit.hopes = hopes
    unit:line("__kernel __attribute__((reqd_work_group_size(%d, 1, 1)))", kernel.size)
    unit:block(("void %s(%s)"):format(name, parameters(self.group, kernel)), function()
        local scope, skipped = Scope.new(unit, self.group), kernel.bands and " + skipped" or ""
        unit:line("const %s work_group = get_group_id(0)%s;", unit.counter, skipped)
        unit:line("const i32 item = get_local_id(0) %% %d;", kernel.size) -- tells its range
        for _, array in ipairs(self.group.arrays) do
            if array.paired then
                unit:line(Unit.fill("const $type $name[] = {${name}pair.x, ${name}pair.y};", array))
            end
        end
        carve(unit, self.scratch and self.scratch(scope) or {})
        kernel.body(scope)
    end)
end

---Adds a kernel, which runs after those before it.
---@param kernel Kernel
function Program:add(kernel)
    local hopes = Hopes.new()
    table.insert(self.kernels, kernel)
    table.insert(self.hopes, hopes)
    self:write(kernel, kernel.name, hopes)
    if hopes:any() then
        self:write(kernel, kernel.name .. UNALIGNED, nil)
    end
end

---Adds a kernel with a work-item for each of some tasks. Its body may not have barriers.
---@param name string
---@param size integer
---@param tasks fun(scope: Scope): Count
---@param body fun(scope: Scope, task: Count)
---@param bands Bands? whose points are the tasks
function Program:each(name, size, tasks, body, bands)
    self:add({
        bands = bands,
        name = name,
        size = size,
        work_groups = function(scope)
            return count.ceil_div(tasks(scope), size)
        end,
        body = function(scope)
            local unit, total = scope.unit, tasks(scope)
            if total ~= 0 then
                local task = unit:count("task", ("work_group * %d + item"):format(size))
                if count.mod(total, size) ~= 0 then
                    unit:line("if (%s >= %s) return;", task, total)
                end
                body(scope, task)
            end
        end,
    })
end

---As `each`, with a work-item for each point of some indices.
---@param name string
---@param size integer
---@param indices Index[]
---@param body fun(scope: Scope)
function Program:each_point(name, size, indices, body)
    self:each(name, size, function(scope)
        return grid.points(scope, indices)
    end, function(scope, task)
        body(grid.enter(scope, indices, task))
    end)
end

---@return HostProgram
function Program:describe()
    return {
        source = self.unit:source(),
        scratch = self.scratch,
        launches = function(scope, launch)
            for i, kernel in ipairs(self.kernels) do
                local items = count.mul(kernel.work_groups(scope), kernel.size)
                scope.unit:when(self.hopes[i]:are_met(scope), function()
                    launch(kernel.name, { items }, { kernel.size }, kernel)
                end, function()
                    launch(kernel.name .. UNALIGNED, { items }, { kernel.size }, kernel)
                end)
            end
        end,
    }
end

---The text for a template's `emit` to return.
---@param special SpecialProgram? runs in its place where it can
---@return string
function Program:emit(special)
    return host.emit(self.group, self.unit.target, self:describe(), special)
end

return Program
