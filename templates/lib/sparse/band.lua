-- A vector of sparse rows at once, where each has the columns of the one before it plus 1, as a
-- stencil's rows do. The look-ups are then whole loads. The rows are tested as they pass.

local Lookup = require("lib.sparse.lookup")
local access = require("lib.access")
local count = require("lib.count")
local element = require("lib.element")
local expr = require("lib.expr")
local memory = require("lib.memory")
local shuffle = require("lib.shuffle")

local band = {}

local LONGEST = 128 -- entries of a row
-- After so many rows in no band, only one row in so many is tested.
local PATIENCE = 32

---@param form SparseForm
---@param lookup SparseLookup?
---@return boolean
function band.suits(form, lookup)
    local pointers = form.entry.start.args[1]
    if not lookup then
        return false
    end
    local suits = lookup.complete and form.packed and #form.others == 0
    -- Which rows form a band depends on where the tasks start, as does a cut.
    suits = suits
        and form:may_cut_rows()
        and pointers.type == "i32"
        and not expr.may_leave(pointers)
    for _, stream in ipairs(lookup.streams) do
        suits = suits and element.bytes(stream.type) == element.bytes(lookup.loads[1].type)
    end
    return suits
end

---Adds lines that `break` unless the rows from the scope's on are a band.
---@param scope Scope
---@param row SparseRow
---@param lanes integer
---@return string from, string length
local function demand_band(scope, row, lanes)
    local unit, form, columns = scope.unit, row.form, row.lookup.columns
    local from = unit:constant("i64", "from", scope:count(form.entry.start))
    local length = unit:constant("i64", "length", count.sub(scope:count(form.entry.stop), from))
    local stops = scope:across(form.row, lanes):value(form.entry.stop.args[1])
    local even = ("%s == (i32)%s + (%s + 1) * (i32)%s"):format(
        stops,
        from,
        shuffle.iota(unit, "i32", lanes),
        length
    )
    unit:line("if (!%s) break;", Lookup.all(unit, lanes, even))
    local last = unit:count("last", ("%s + %d * %s - %d"):format(from, lanes - 1, length, lanes))
    local fits = "if (%s < 2 || %s > %d || %s + %s + %d > %s) break;"
    unit:line(fits, length, length, LONGEST, last, length, 2 * lanes, row.limit)
    local function shifted(entry)
        local function at(place)
            return scope:at(form.entry, place):across(form.entry, lanes):value(columns)
        end
        return ("(%s - %s == 1)"):format(at(count.add(entry, length)), at(entry))
    end
    local all = unit:fresh("shifted")
    unit:line("%s %s = %s;", unit:type("i32", lanes), all, shifted(last))
    unit:line("if (!%s) break;", Lookup.all(unit, lanes, all))
    unit:line("#pragma nounroll")
    unit:loop("entry", from, last, lanes, function(entry)
        unit:line("%s &= %s;", all, shifted(entry))
    end)
    unit:line("if (!%s) break;", Lookup.all(unit, lanes, all))
    return from, length
end

---Takes a few entries of each row, as far as the rows reach.
---@param scope Scope at the first row's first such entry
---@param row SparseRow
---@param lanes integer
---@param length string of a row
---@param left string of its entries
---@param totals Accumulator[]
local function step(scope, row, lanes, length, left, totals)
    local unit, form, lookup, transposed = scope.unit, row.form, row.lookup, {}
    local side = shuffle.square(lookup.loads[1].type, lanes)
    for s, stream in ipairs(lookup.streams) do
        transposed[s] = shuffle.read_transposed(unit, stream.type, lanes, function(lane)
            local pointer = access.pointer(scope:shift(form.entry, count.mul(lane, length)), stream)
            return memory.load(unit, stream.type, side, pointer)
        end)
    end
    for turn = 0, side - 1 do
        unit:line(turn > 0 and ("if (%s == %d) break;"):format(left, turn) or "")
        local first = scope:shift(form.entry, turn)
        local at = first:across(form.entry, lanes)
        for s, stream in ipairs(lookup.streams) do
            at:define(stream, transposed[s][turn + 1])
        end
        for _, load in ipairs(lookup.loads) do
            at:define(load, memory.load(unit, load.type, lanes, access.pointer(first, load)))
        end
        for r, total in ipairs(totals) do
            total:step(at:addend(form.bodies[r], lanes))
        end
    end
end

---Declares what `run` keeps from row to row.
---@param unit Unit
function band.declare(unit)
    unit:line("u32 misses = 0;")
end

---Computes bands for as long as they follow one another, and moves the row past them.
---@param scope Scope
---@param row SparseRow
---@param number string the variable that is the row
---@param stop Count
---@param prepare fun(scope: Scope, rows: integer) runs at the first row of each
function band.run(scope, row, number, stop, prepare)
    local unit, form, name = scope.unit, row.form, row.lookup.loads[1].type
    local lanes = expr.lanes(unit.target, name)
    local function one_band()
        local at = scope:at(form.row, number)
        local from, length = demand_band(at, row, lanes)
        local totals = row:start({ at }, "default", lanes)
        unit:line("misses = 0;")
        prepare(at, lanes)
        unit:line("#pragma nounroll")
        unit:loop("done", 0, length, shuffle.square(name, lanes), function(done)
            local left = unit:constant("i64", "left", count.sub(length, done))
            step(at:at(form.entry, count.add(from, done)), row, lanes, length, left, totals)
        end)
        row:finish({ at:across(form.row, lanes) }, totals, function(done)
            form:store(done)
        end)
    end
    unit:block(("if (++misses < %d || misses %% %d == 0)"):format(PATIENCE, PATIENCE), function()
        local head = "for (; %s + %d < %s; %s += %d)"
        unit:block(head:format(number, lanes, stop, number, lanes), one_band)
    end)
end

return band
