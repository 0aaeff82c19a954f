-- The functions of a group's source: its entry, its tasks for the thread pool, and its scratch.
-- In each, `call` and the group's sizes, inputs and outputs are in scope under their names.

local Scope = require("lib.scope")
local count = require("lib.count")
local element = require("lib.element")
local expr = require("lib.expr")

local frame = {}

---@class Signature
---@field name string
---@field result string
---@field head string
---@field parameters string[] of the twin, the call first
---@field arguments string[] for them

---Defines `head` through an inlined twin, since `restrict` tells LLVM something only on parameters.
---@param unit Unit
---@param group Group
---@param form Signature
---@param body fun(scope: Scope)
local function define(unit, group, form, body)
    local parameters, arguments = form.parameters, form.arguments
    local function pass(parameter, argument)
        parameters[#parameters + 1], arguments[#arguments + 1] = parameter, argument
    end
    local call = ("((const copt_call *)%s)"):format(arguments[1])
    for i, size in ipairs(group.sizes) do
        pass("i64 " .. size, ("%s->sizes[%d]"):format(call, i - 1))
    end
    for i, array in ipairs(group.arrays) do
        local name, pointer = element.stored(array.type), ("%s->arrays[%d]"):format(call, i - 1)
        if array.role == "output" then
            pass(("%s *restrict %s"):format(name, array.name), pointer)
        elseif array.role == "input" and #array.extents > 0 then
            pass(("const %s *restrict %s"):format(name, array.name), pointer)
        elseif array.role == "input" then
            pass(name .. " " .. array.name, ("*(const %s *)%s"):format(name, pointer))
        end
    end
    local twin = ("INLINE %s %s_body"):format(form.result, form.name)
    unit:block(("%s(%s)"):format(twin, table.concat(parameters, ", ")), function()
        body(Scope.new(unit, group))
    end)
    unit:block(form.head, function()
        local keyword = form.result == "void" and "" or "return "
        unit:line("%s%s_body(%s);", keyword, form.name, table.concat(arguments, ", "))
    end)
end

---@param unit Unit
---@param group Group
---@param name string
---@param result string
---@param body fun(scope: Scope)
local function define_public(unit, group, name, result, body)
    define(unit, group, {
        name = name,
        result = result,
        head = ("%s copt_%s(const copt_call *call)"):format(result, name),
        parameters = { "const copt_call *call" },
        arguments = { "call" },
    }, body)
end

---Defines the entry.
---@param unit Unit
---@param group Group
---@param body fun(scope: Scope)
function frame.entry(unit, group, body)
    define_public(unit, group, "run", "void", body)
end

---Adds lines that leave the function if any of the indices has no values.
---@param scope Scope
---@param indices Index[]
function frame.return_if_empty(scope, indices)
    for _, index in ipairs(indices) do
        if not index.extent then
            scope.unit:line("if (%s == 0) return;", scope:extent(index))
        end
    end
end

---Computes the floats that are the same throughout the call, such as `rsqrt(D)`. LLVM would leave
---those with a branch inside the loops.
---@param scope Scope
local function compute_invariants(scope)
    expr.walk(expr.values(scope.group.statements), function(e)
        local invariant = element.is_float(e.type) and not next(e.uses)
        expr.walk(invariant and { e } or {}, function(part)
            local array = part.array
            local given = not array or array.role == "input" and #array.extents == 0
            invariant = invariant and given and part.op ~= "reduce"
            return invariant
        end)
        if invariant then
            scope:value(e)
        end
        return not invariant
    end)
end

---Defines a task, for `frame.run`. Its body has the i64 variables `task` and `worker` too.
---@param unit Unit
---@param group Group
---@param name string
---@param body fun(scope: Scope)
function frame.task(unit, group, name, body)
    define(unit, group, {
        name = name,
        result = "void",
        head = ("static void %s(const void *call, i64 task, int worker)"):format(name),
        parameters = { "const copt_call *call", "i64 task", "i64 worker" },
        arguments = { "call", "task", "worker" },
    }, function(scope)
        compute_invariants(scope)
        body(scope)
    end)
end

---The threads that `work` is worth, at `grain` for each. Using it makes the group a threaded one.
---@param unit Unit
---@param work Count[] factors, whose product may pass 63 bits
---@param grain integer 0 for one thread, always
---@return Count
function frame.threads(unit, work, grain)
    local factors, known = {}, 1.0
    for _, factor in ipairs(work) do
        if count.known(factor) then
            known = known * factor
        else
            factors[#factors + 1] = ("(f64)(%s)"):format(factor)
        end
    end
    if grain == 0 or #factors == 0 and known < 2 * grain then
        return 1
    end
    unit:need("threads_for", function()
        return [[const int copt_threaded = 1;
INLINE i64 threads_for(const copt_call *call, f64 shares) {
    return shares < 2 ? 1 : shares < call->threads ? (i64)shares : call->threads;
}]]
    end)
    factors[#factors + 1] = element.literal("f64", known / grain)
    return unit:count("threads", ("threads_for(call, %s)"):format(table.concat(factors, " * ")))
end

---How many tasks to cut even work into: a few for each thread, so that a slow one can be relieved.
---@param threads Count
---@return Count
function frame.tasks(threads)
    return threads == 1 and 1 or ("(%s > 1 ? 4 * %s : 1)"):format(threads, threads)
end

---Runs tasks 0 to `tasks` - 1, and waits for them.
---@param unit Unit
---@param name string
---@param tasks Count
---@param threads Count from `frame.threads`
function frame.run(unit, name, tasks, threads)
    unit:when(count.at_least(threads, 2), function()
        unit:line("call->parallel(%s, %s, %s, call);", threads, tasks, name)
    end, function()
        unit:loop("task", 0, tasks, 1, function(task)
            unit:line("%s(call, %s, 0);", name, task)
        end)
    end)
end

---Share number `part` of `parts` even shares of 0..total.
---@param unit Unit
---@param total Count
---@param parts Count
---@param part Count
---@return Count from, Count to
function frame.share(unit, total, parts, part)
    if parts == 1 then
        return 0, total
    end
    unit:need("share", function()
        return [[INLINE i64 share(i64 total, i64 parts, i64 part) {
    return parts == 1 ? total * part : total / parts * part + lesser(total % parts, part);
}]]
    end)
    local pattern = "share(%s, %s, %s)"
    return unit:count("from", pattern:format(total, parts, part)),
        unit:count("to", pattern:format(total, parts, count.add(part, 1)))
end

---The rows of the grid of `parts` regions whose edges, and so whose reads of the operands of a
---product, are the least.
---@param unit Unit
---@param parts Count
---@param rows Count
---@param columns Count
---@return Count
function frame.row_parts(unit, parts, rows, columns)
    unit:need("row_parts_of", function()
        return [[INLINE i64 row_parts_of(i64 parts, i64 rows, i64 columns) {
    i64 best = 1;
    for (i64 tried = 2; tried <= parts; tried++) {
        if (parts % tried == 0 && rows * (f64)parts >= columns * (f64)tried * best) best = tried;
    }
    return best;
}]]
    end)
    return ("row_parts_of(%s, %s, %s)"):format(parts, rows, columns)
end

---Writes a task's loop over its share of all combinations of the axes' tiles, of `frame.tasks`.
---`body` gets, for each axis that has an index, that index's first value and number of values.
---@param scope Scope
---@param axes Axis[]
---@param order integer[] places in `axes`, outermost first
---@param threads Count
---@param body fun(scope: Scope, ranges: table<integer, Count[]>)
---@param ways integer? how many distant parts of the share take turns, which memory serves faster
function frame.each_tile(scope, axes, order, threads, body, ways)
    frame.share_tiles(scope, axes, order, frame.tasks(threads), body, ways)
end

---The same for any number of tasks.
---@param scope Scope
---@param axes Axis[]
---@param order integer[]
---@param tasks Count
---@param body fun(scope: Scope, ranges: table<integer, Count[]>)
---@param ways integer?
function frame.share_tiles(scope, axes, order, tasks, body, ways)
    local unit, total = scope.unit, 1 ---@type Unit, Count
    for _, axis in ipairs(axes) do
        total = count.mul(total, axis.tiles)
    end
    if total == 0 then
        return
    end
    local from, to = frame.share(unit, total, tasks, "task")
    local function visit(number)
        local at, ranges = scope, {}
        local outside = { 1 } ---@type Count[]
        for i, place in ipairs(order) do
            outside[i + 1] = count.mul(outside[i], axes[place].tiles)
        end
        for i = #order, 1, -1 do
            local axis = axes[order[i]]
            local place = outside[i] == 1 and number or count.mod(number, axis.tiles)
            local left
            at, left = axis:enter(at, unit:count("place", place))
            ranges[order[i]] = axis.index and { at.bound[axis.index.id], left }
            number = count.div(number, axis.tiles)
        end
        body(at, ranges)
    end
    if not ways or ways == 1 then
        return unit:loop("tile", from, to, 1, visit)
    end
    local length = unit:count("length", count.ceil_div(count.sub(to, from), ways))
    unit:loop("turn", from, count.add(from, length), 1, function(turn)
        unit:loop("tile", turn, to, length, visit)
    end)
end

---@class Buffer a piece of scratch, aligned to 64 bytes
---@field name string
---@field type TypeName
---@field shape Count[] factors of its length in elements
---@field copies Count? if each worker has its own: the threads, from `frame.threads`

---@param unit Unit
---@param buffer Buffer
---@return Count
local function buffer_bytes(unit, buffer)
    local bytes = element.bytes(buffer.type) ---@type Count
    for _, factor in ipairs(buffer.shape) do
        bytes = count.mul(bytes, factor)
    end
    return unit:count("bytes", count.round_up(bytes, 64))
end

---Buffers for the whole of each temporary.
---@param scope Scope
---@return Buffer[]
function frame.temporaries(scope)
    local buffers = {}
    for _, array in ipairs(scope.group.arrays) do
        if array.role == "temporary" then
            local shape = {}
            for d, extent in ipairs(array.extents) do
                shape[d] = scope:count(extent)
            end
            buffers[#buffers + 1] = { name = array.name, type = array.type, shape = shape }
        end
    end
    return buffers
end

---Declares a pointer to each buffer. Every function that does so must list the same ones.
---@param unit Unit
---@param buffers Buffer[]
---@param worker Count? by default the task's
function frame.carve(unit, buffers, worker)
    local offset = 0 ---@type Count
    for _, buffer in ipairs(buffers) do
        local bytes, copies = buffer_bytes(unit, buffer), buffer.copies or 1
        local own = count.add(offset, copies == 1 and 0 or count.mul(bytes, worker or "worker"))
        local name = element.stored(buffer.type)
        unit:line("%s *const %s = (void *)(call->scratch + %s);", name, buffer.name, own)
        offset = count.add(offset, count.mul(bytes, copies))
    end
end

---Adds a line that returns the bytes of the buffers, or -1 if they are absurdly many.
---@param unit Unit
---@param buffers Buffer[]
function frame.return_bytes(unit, buffers)
    local total, estimate = 0, { "0" } ---@type Count, string[]
    for i, buffer in ipairs(buffers) do
        total = count.add(total, count.mul(buffer_bytes(unit, buffer), buffer.copies or 1))
        estimate[i] = ("%d.0 * (%s)"):format(element.bytes(buffer.type), buffer.copies or 1)
        for _, factor in ipairs(buffer.shape) do
            estimate[i] = ("%s * (%s)"):format(estimate[i], factor)
        end
    end
    unit:line("return %s < 0x1p60 ? %s : -1;", table.concat(estimate, " + "), total)
end

---Defines the function that sizes the scratch; its body ends in `frame.return_bytes`. It may use
---sizes and scalar integer inputs, and no other array.
---@param unit Unit
---@param group Group
---@param body fun(scope: Scope)
function frame.scratch(unit, group, body)
    define_public(unit, group, "scratch", "i64", body)
end

return frame
