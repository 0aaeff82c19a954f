-- libcopt's quick tier on an OpenCL device. A driver's time goes by kernels and loops, so groups
-- that differ only in their formulas share both, and each adds one case to a switch.
--
-- A statement is one kernel. For a scalar one, work-groups leave their totals in scratch, and the
-- last to end merges them; on a device that does not allow that, a second kernel does.

local Accumulator = require("lib.accumulator")
local Program = require("lib.opencl.program")
local Unit = require("lib.unit")
local count = require("lib.count")
local element = require("lib.element")
local form = require("lib.quick.form")
local fragment = require("lib.quick.fragment")
local host = require("lib.opencl.host")
local operations = require("lib.operations")
local outlined = require("lib.quick.outlined")
local reduce = require("lib.reduce")
local relay = require("lib.opencl.relay")

local MOST_WORK_GROUPS = 1024
local GPU_SIZE, CPU_SIZE = 256, 1 -- of a work-group
local SHARE = 1024 -- rows for each work-group, until there are that many

-- The scratch holds the totals of up to 8 reductions, of 8 bytes each. A kernel takes the group's
-- place as one more size.
local HOST = ([[
i64 copt_scratch(const copt_call *call) { return 64 * %d; }
OUTLINE void launch(const copt_call *call, const copt_program *program, const char *kernel,
                    i64 place, i64 work_groups, i64 size, int has_counters) {
    i64 sizes[program->size_count];
    for (int i = 0; i < program->size_count; i++) sizes[i] = i ? call->sizes[i - 1] : place;
    copt_call placed = *call;
    placed.sizes = sizes;
    const i64 items = work_groups * size;
    call->launch(&placed,
                 &(copt_launch){program, kernel, {items, 1, 1}, {size, 1, 1}, 0, has_counters});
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

---@class QuickPass what the kernels of one statement are written from
---@field statement Statement
---@field sweeps QuickSweep[]
---@field size integer of a work-group
---@field relays boolean whether the last work-group merges the totals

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
    return unit:constant(term, "merged", ("%s(%s, %s)"):format(name, shelf, value))
end

---@param scope Scope
---@param sweeps QuickSweep[]
---@return Count
local function work_groups(scope, sweeps)
    local rows = 1 ---@type Count
    for _, sweep in ipairs(sweeps) do
        rows = count.max(rows, scope:extent(sweep.index))
    end
    return count.min(count.ceil_div(rows, SHARE), MOST_WORK_GROUPS)
end

---Adds the lines that compute `e`, which are the group's own, and gives the value.
---@param scope Scope
---@param e Expr
---@param prepare fun(blank: Scope): Scope gives a scope in which `e` has a value
---@return string
local function own_value(scope, e, prepare)
    local unit = scope.unit
    unit:line("%s own_value;", operations.type(unit, e.type))
    fragment.own(unit, scope.group, function(blank)
        local at = prepare(blank)
        at.unit:line("own_value = %s;", at:value(e))
    end)
    return "own_value"
end

---Work-groups take shares of the rows in turn.
---@param scope Scope
---@param sweep QuickSweep
---@param size integer
---@param body fun(at: Scope, value: string)
local function each_row(scope, sweep, size, body)
    local unit, index = scope.unit, sweep.index
    local from = count.add(scope:count(index.start), count.mul("work_group", SHARE))
    local stop, step = scope:count(index.stop), count.mul("(i64)get_num_groups(0)", SHARE)
    unit:loop("share", from, stop, step, function(share)
        local last = unit:count("stop", count.min(count.add(share, SHARE), stop))
        unit:line("#pragma unroll 1")
        unit:block(
            ("for (i64 row = %s + item; row < %s; row += %d)"):format(share, last, size),
            function()
                local value = own_value(scope, sweep.value, function(blank)
                    return blank:at(index, "row")
                end)
                body(scope:at(index, "row"), value)
            end
        )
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
---@param pass QuickPass
local function store_rows(scope, pass)
    each_row(scope, pass.sweeps[1], pass.size, function(at, value)
        at:store(pass.statement, value)
    end)
end

---@param scope Scope
---@param pass QuickPass
local function leave_totals(scope, pass)
    local unit = scope.unit
    for i, sweep in ipairs(pass.sweeps) do
        local reduction = assert(sweep.reduction)
        local state = Accumulator.new(unit, reduction, reduce.precision(scope.group, reduction))
        each_row(scope, sweep, pass.size, function(_, value)
            state:step(value)
        end)
        local total = merge_team(unit, reduction, pass.size, state:finish())
        local cell = total_of(i, sweep, "work_group")
        unit:line(
            "if (item == 0) %s;",
            pass.relays and relay.access.write(unit, reduction.type, cell, total)
                or ("%s = %s"):format(cell, total)
        )
    end
end

---@param scope Scope
---@param pass QuickPass
local function merge_totals(scope, pass)
    local unit, totals = scope.unit, {}
    for i, sweep in ipairs(pass.sweeps) do
        local reduction = assert(sweep.reduction)
        local state = Accumulator.new(unit, reduction, "default")
        unit:loop("part", "item", work_groups(scope, pass.sweeps), pass.size, function(part)
            local cell = total_of(i, sweep, part)
            state:step(pass.relays and relay.access.read(unit, reduction.type, cell) or cell)
        end)
        totals[i] = merge_team(unit, reduction, pass.size, state:finish())
    end
    unit:block("if (item == 0)", function()
        local value = own_value(scope, pass.statement.value, function(blank)
            for i, sweep in ipairs(pass.sweeps) do
                blank:define(assert(sweep.reduction), totals[i])
            end
            return blank
        end)
        scope:store(pass.statement, value)
    end)
end

---@param scope Scope
---@param pass QuickPass
local function relay_totals(scope, pass)
    leave_totals(scope, pass)
    relay.keep_last(scope.unit, 0, "get_num_groups(0)")
    merge_totals(scope, pass)
end

---@param group Group
---@param target Target
---@return Kernel[]
local function kernels_of(group, target)
    local kernels, wanted = {}, target.device.is_gpu and GPU_SIZE or CPU_SIZE
    local size = Program.sizes(target, wanted, wanted)[1]
    for _, statement in ipairs(group.statements) do
        local sweeps, relays = form.sweeps(statement), relay.works_on(target)
        local pass = { statement = statement, sweeps = sweeps, size = size, relays = relays }
        local function add(body, shared_out)
            kernels[#kernels + 1] = {
                name = ("pass%d@"):format(#kernels + 1),
                size = size,
                has_counters = body == relay_totals,
                work_groups = function(scope)
                    return work_groups(scope, shared_out)
                end,
                body = function(scope)
                    body(scope, pass)
                end,
            }
        end
        if #statement.indices > 0 then
            add(store_rows, sweeps)
        elseif #sweeps == 0 then
            add(merge_totals, {})
        elseif relays then
            add(relay_totals, sweeps)
        else
            add(leave_totals, sweeps)
            add(merge_totals, {})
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
        #group.sizes + 1,
        #widths
    )
end

---The group as its kernels see it, whose first size is the place.
---@param group Group
---@return Group
local function with_place(group)
    local sizes = { "place" }
    for i, size in ipairs(group.sizes) do
        sizes[i + 1] = size
    end
    return setmetatable({ sizes = sizes }, { __index = group })
end

---@type Template
return {
    accepts = form.accepts,
    space = form.space,

    emit = function(group, target)
        local program = Program.new(with_place(group), target, nil, outlined)
        local unit = Unit.new(target)
        program.unit.counter = "i64"
        define_program(unit, group)
        fragment.define(unit, group, fragment.ENTRY, function()
            return false
        end, function(scope)
            for _, kernel in ipairs(kernels_of(group, target)) do
                program:add(kernel)
                unit:line(
                    'launch(call, &program@, "%s" FAMILY@, PLACE@, %s, %d, %d);',
                    kernel.name:sub(1, -2),
                    kernel.work_groups(scope),
                    kernel.size,
                    kernel.has_counters and 1 or 0
                )
            end
        end)
        return fragment.join(unit, program.unit)
    end,
}
