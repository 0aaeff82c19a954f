-- libcopt's quick tier on the CPU. It writes as little as it can for each group: one loop over
-- whole vectors for each sweep, and an entry that describes the sweep's streams to shared code.

local Unit = require("lib.unit")
local access = require("lib.access")
local count = require("lib.count")
local element = require("lib.element")
local expr = require("lib.expr")
local form = require("lib.quick.form")
local fragment = require("lib.quick.fragment")
local memory = require("lib.memory")
local shared = require("lib.quick.shared")

local VECTORS = 2 -- in a step, which spreads the cost of a call to the maths

-- Scheduling for the very CPU takes longer, and gains nothing in such loops.
local ROWS = [[__attribute__((target("tune=generic")))
static void %s(const copt_call *call, void *const *at, i64 first, i64 count)]]

---@param target Target
---@param sweep QuickSweep
---@return integer
local function lanes_of(target, sweep)
    local widest = 4
    expr.walk({ sweep.value }, function(e)
        widest = e.uses[sweep.index.id] and math.max(widest, element.bytes(e.type)) or widest
        return e.op ~= "load"
    end)
    return VECTORS * target.vector_bytes // widest
end

---The largest parts of the sweep's value that are the same at every row.
---@param sweep QuickSweep
---@return Expr[]
local function invariants(sweep)
    local found = {}
    expr.walk({ sweep.value }, function(e)
        local varies = e.uses[sweep.index.id] == true
        found[#found + 1] = not varies and e or nil
        return varies and e.op ~= "load"
    end)
    return found
end

---@param unit Unit
---@param group Group
---@param sweep QuickSweep
---@return string name
local function define_rows(unit, group, sweep)
    local name, lanes = unit:fresh("rows") .. "@", lanes_of(unit.target, sweep)
    local fixed, is_read = invariants(sweep), {}
    for _, load in ipairs(expr.find(fixed, "load")) do
        is_read[load.array.id] = true
    end
    fragment.define(unit, group, ROWS:format(name), function(array)
        return is_read[array.id]
    end, function(scope)
        for _, e in ipairs(fixed) do
            scope:value(e)
        end
        local function place(number, e)
            return unit:constant(e.type .. " *", "place", ("at[%d]"):format(number - 1)) .. " + row"
        end
        local places, result = {}, place(#sweep.loads + 1, sweep.value)
        for i, load in ipairs(sweep.loads) do
            places[i] = place(i, load)
        end
        local position = count.add(scope:count(sweep.index.start), "(first + row)")
        unit:line("i64 row = 0;")
        unit:block("do", function()
            local at = scope:at(sweep.index, position):across(sweep.index, lanes)
            for i, load in ipairs(sweep.loads) do
                at:define(load, memory.load(unit, load.type, lanes, places[i]))
            end
            memory.store(unit, sweep.value.type, lanes, result, at:spread(sweep.value, lanes))
        end)
        unit:line("while ((row += %d) < count);", lanes)
    end)
    return name
end

---@param scope Scope
---@param sweep QuickSweep
---@param rows string
local function run(scope, sweep, rows)
    local unit, index, runner = scope.unit, sweep.index, shared.sweep(scope.unit)
    local at, streams = scope:at(index, scope:count(index.start)), {}
    local function stream(load)
        local step = scope:count(load.address[index.id] --[[@as Expr]])
        return ("{%s, %s, %d}"):format(access.pointer(at, load), step, element.bytes(load.type))
    end
    for i, load in ipairs(sweep.loads) do
        streams[i] = stream(load)
    end
    streams[#streams + 1] = sweep.target and stream(sweep.target) or "{0, 0, 0}"
    local call = ("%s(call, %s, (stream[]){%s}, %d, %s"):format(
        runner,
        rows,
        table.concat(streams, ", "),
        #streams,
        scope:extent(index)
    )
    if not sweep.reduction then
        return unit:line("%s, 0);", call)
    end
    local bits = ("%s, &%s)"):format(call, shared.fold(unit, sweep.reduction))
    local total = shared.total(sweep.value.type, bits)
    scope:define(sweep.reduction, unit:constant(sweep.reduction.type, "total", total))
end

---@type Template
return {
    accepts = form.accepts,
    space = form.space,

    emit = function(group, target)
        local unit, sweeps, rows = Unit.new(target), {}, {}
        unit.maths = shared.maths
        for i, statement in ipairs(group.statements) do
            sweeps[i], rows[i] = form.sweeps(statement), {}
            for n, sweep in ipairs(sweeps[i]) do
                rows[i][n] = define_rows(unit, group, sweep)
            end
        end
        fragment.define(unit, group, fragment.ENTRY, function()
            return true
        end, function(scope)
            for i, statement in ipairs(group.statements) do
                for n, sweep in ipairs(sweeps[i]) do
                    run(scope, sweep, rows[i][n])
                end
                if #statement.indices == 0 then
                    scope:store(statement)
                end
                scope:forget(statement.array)
            end
        end)
        return fragment.join(unit)
    end,
}
