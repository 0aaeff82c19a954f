-- Short rows of uneven length, with few branches to mispredict. The terms of a window of entries
-- are computed first, whichever rows they belong to; each row then reduces its own under a mask.

local Accumulator = require("lib.accumulator")
local Row = require("lib.sparse.row")
local count = require("lib.count")
local element = require("lib.element")
local expr = require("lib.expr")
local memory = require("lib.memory")
local operations = require("lib.operations")
local shuffle = require("lib.shuffle")

local window = {}

local LENGTH = 1024

---@param form SparseForm
---@return boolean
function window.suits(form)
    local body = form.bodies[1]
    return form.packed
        and #form.others == 0
        and #form.reductions == 1
        and body.type ~= "bool"
        and not body.uses[form.row.id]
        and form.group.numerics.accumulate == "default"
        and not form.group.numerics.deterministic -- which rows fit a window depends on the tasks
end

---Declares an empty window.
---@param scope Scope
---@param row SparseRow
function window.declare(scope, row)
    local unit, name = scope.unit, row.form.bodies[1].type
    local overhang = row.point.span * expr.lanes(unit.target, name)
    unit:line("%s window[%d] __attribute__((aligned(64)));", name, LENGTH + overhang)
    unit:line("i64 window_from = 0, window_to = 0;")
end

---@param scope Scope
---@param row SparseRow
---@param from Count
local function fill(scope, row, from)
    local unit, entry, body = scope.unit, row.form.entry, row.form.bodies[1]
    local lanes = math.max(row.point.unroll, 2)
    unit:line("window_from = %s;", from)
    unit:line("window_to = %s;", count.min(count.add(from, LENGTH), row.limit))
    local whole =
        unit:count("whole", ("window_to - ((window_to - %s) & %d)"):format(from, lanes - 1))
    unit:line("#pragma nounroll")
    unit:loop("entry", from, whole, lanes, function(first)
        local value = scope:at(entry, first):across(entry, lanes):spread(body, lanes)
        memory.store(unit, body.type, lanes, ("window + (%s - %s)"):format(first, from), value)
    end)
    unit:line("#pragma nounroll")
    unit:loop("entry", whole, "window_to", 1, function(at)
        unit:line("window[%s - %s] = %s;", at, from, scope:at(entry, at):value(body))
    end)
end

---@param scope Scope
---@param row SparseRow
---@param from Count
---@param to Count
local function reduce_masked(scope, row, from, to)
    local unit, reduction = scope.unit, row.form.reductions[1]
    local name, span = reduction.type, row.point.span
    local lanes, mask = expr.lanes(unit.target, name), element.mask(name)
    local total, at = Accumulator.new(unit, reduction, "default", lanes), unit:fresh("entry")
    local nothing = operations.constant(unit, name, lanes, Accumulator.identity(total.kind, name))
    unit:line("#pragma nounroll")
    unit:block(("for (i64 %s = %s;; %s += %d)"):format(at, from, at, span * lanes), function()
        local left = operations.splat(unit, mask, lanes, ("(%s)(%s - %s)"):format(mask, to, at))
        for offset = 0, span * lanes - 1, lanes do
            local pointer = ("window + (%s - window_from + %d)"):format(at, offset)
            local live = ("(%s + %d < %s)"):format(shuffle.iota(unit, mask, lanes), offset, left)
            local terms = memory.load(unit, name, lanes, pointer)
            total:step(("(%s ? %s : %s)"):format(live, terms, nothing))
        end
        unit:line("if (%s + %d >= %s) break;", at, span * lanes, to)
    end)
    scope:define(reduction, unit:constant(name, "result", Row.fold(total)))
    row.form:store(scope)
end

---Computes and stores the scope's row.
---@param scope Scope
---@param row SparseRow
---@param otherwise fun(from: Count, to: Count) for a row that no window holds
function window.row(scope, row, otherwise)
    local unit = scope.unit
    local from, to = row.form:range(scope)
    local outside = ("%s < window_from || %s > window_to"):format(from, to)
    unit:block(("if (__builtin_expect(%s, 0))"):format(outside), function()
        unit:block(
            ("if (%s - %s > %d || %s > %s)"):format(to, from, LENGTH, to, row.limit),
            function()
                otherwise(from, to)
                unit:line("continue;")
            end
        )
        fill(scope, row, from)
    end)
    reduce_masked(scope, row, from, to)
end

return window
