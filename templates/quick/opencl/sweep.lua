-- libcopt's quick tier on an OpenCL device. A statement that keeps its index is one kernel. A
-- scalar one is two: work-groups leave their totals in scratch, and one work-group merges them.

local Accumulator = require("lib.accumulator")
local Program = require("lib.opencl.program")
local Unit = require("lib.unit")
local count = require("lib.count")
local element = require("lib.element")
local form = require("lib.quick.form")
local fragment = require("lib.quick.fragment")
local host = require("lib.opencl.host")
local operations = require("lib.operations")
local reduce = require("lib.reduce")

local MOST_WORK_GROUPS = 1024
local ROWS = 8 -- for each work-item, until there are that many work-groups

-- Totals of up to 8 reductions, of 8 bytes each.
local HOST = ([[
i64 copt_scratch(const copt_call *call) { return 64 * %d; }
OUTLINE void launch(const copt_call *call, const copt_program *program, const char *kernel,
                    i64 work_groups, i64 size) {
    call->launch(call, &(copt_launch){program, kernel, {work_groups * size, 1, 1}, {size, 1, 1}});
}]]):format(MOST_WORK_GROUPS)

local TEAM = [[
INLINE $T $name(__local $T *shelf, $T a) {
    const int item = get_local_id(0);
    shelf[item] = a;
    for (int reach = $size / 2; reach > 0; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < reach) {
            const $T b = shelf[item + reach];
            shelf[item] = a = $merged;
        }
    }
    return a;
}]]

---Adds lines that merge the work-items' values, and gives the result, which the first one has.
---@param unit Unit
---@param reduction Expr
---@param size integer
---@param value string
---@return string
local function merge_team(unit, reduction, size, value)
    local op, term = form.COMBINE[reduction.reduction], reduction.type
    local name, shelf = ("team_%s_%s"):format(op, term), unit:fresh("shelf")
    unit:need(name, function()
        local merged = operations.apply(unit, op, term, nil, { "a", "b" })
        return Unit.fill(TEAM, { T = term, name = name, size = size, merged = merged })
    end)
    unit:line("__local %s %s[%d];", term, shelf, size)
    return unit:constant(term, "total", ("%s(%s, %s)"):format(name, shelf, value))
end

---@param scope Scope
---@param sweeps QuickSweep[]
---@param size integer
---@return Count
local function work_groups(scope, sweeps, size)
    local rows = 1 ---@type Count
    for _, sweep in ipairs(sweeps) do
        rows = count.max(rows, scope:extent(sweep.index))
    end
    return count.min(count.ceil_div(rows, size * ROWS), MOST_WORK_GROUPS)
end

---@param scope Scope
---@param index Index
---@param body fun(at: Scope)
local function each_row(scope, index, body)
    local from = count.add(scope:count(index.start), "(i64)get_global_id(0)")
    scope.unit:loop("row", from, scope:count(index.stop), "(i64)get_global_size(0)", function(row)
        body(scope:at(index, row))
    end)
end

---@param number integer of the sweep
---@param sweep QuickSweep
---@param work_group Count
---@return string
local function total_of(number, sweep, work_group)
    local offset = 8 * MOST_WORK_GROUPS * (number - 1)
    return ("((__global %s *)(scratch + %d))[%s]"):format(sweep.reduction.type, offset, work_group)
end

---@param scope Scope
---@param statement Statement
---@param sweeps QuickSweep[]
---@param size integer
local function first_pass(scope, statement, sweeps, size)
    local unit = scope.unit
    for i, sweep in ipairs(sweeps) do
        local reduction = sweep.reduction
        local state = reduction
            and Accumulator.new(unit, reduction, reduce.precision(scope.group, reduction))
        each_row(scope, sweep.index, function(at)
            if reduction and state then
                reduce.step(at, reduction, state)
            else
                at:store(statement)
            end
        end)
        if reduction and state then
            local total = merge_team(unit, reduction, size, state:finish())
            unit:line("if (item == 0) %s = %s;", total_of(i, sweep, "work_group"), total)
        end
    end
end

---@param scope Scope
---@param statement Statement
---@param sweeps QuickSweep[]
---@param size integer
local function second_pass(scope, statement, sweeps, size)
    local unit = scope.unit
    for i, sweep in ipairs(sweeps) do
        local reduction = assert(sweep.reduction)
        local state = Accumulator.new(unit, reduction, "default")
        unit:loop("part", "item", work_groups(scope, sweeps, size), size, function(part)
            state:step(total_of(i, sweep, part))
        end)
        scope:define(reduction, merge_team(unit, reduction, size, state:finish()))
    end
    unit:block("if (item == 0)", function()
        scope:store(statement)
    end)
end

---@param group Group
---@param size integer
---@return Kernel[]
local function kernels_of(group, size)
    local kernels = {}
    for _, statement in ipairs(group.statements) do
        local sweeps = form.sweeps(statement)
        local function add(pass, shared_out)
            kernels[#kernels + 1] = {
                name = ("pass%d@"):format(#kernels + 1),
                size = size,
                work_groups = function(scope)
                    return work_groups(scope, shared_out, size)
                end,
                body = function(scope)
                    pass(scope, statement, sweeps, size)
                end,
            }
        end
        if #sweeps > 0 then
            add(first_pass, sweeps)
        end
        if #statement.indices == 0 then
            add(second_pass, {})
        end
    end
    return kernels
end

---@param unit Unit
---@param group Group
local function define_program(unit, group)
    local widths = {}
    for i, array in ipairs(group.arrays) do
        widths[i] = array.role == "input" and #array.extents == 0 and element.bytes(array.type) or 0
    end
    unit:need("launch", function()
        return host.STRUCTS .. "\n" .. HOST
    end)
    unit:line("static const u8 widths@[] = {%s};", table.concat(widths, ", "))
    unit:line(
        "static const copt_program program@ = {COPT_KEY, copt_opencl, %d, %d, widths@};",
        #group.sizes,
        #widths
    )
end

---@type Template
return {
    accepts = form.accepts,
    space = form.space,

    emit = function(group, target)
        local program, unit = Program.new(group, target), Unit.new(target)
        local size = Program.sizes(target, 256, 256)[1]
        local kernels = kernels_of(group, size)
        program.unit.counter = "i64"
        define_program(unit, group)
        fragment.define(unit, group, fragment.ENTRY, function()
            return false
        end, function(scope)
            for _, kernel in ipairs(kernels) do
                program:add(kernel)
                local groups = kernel.work_groups(scope)
                unit:line('launch(call, &program@, "%s", %s, %d);', kernel.name, groups, size)
            end
        end)
        return fragment.join(unit, program.unit)
    end,
}
