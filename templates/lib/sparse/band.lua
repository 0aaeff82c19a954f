-- A vector of sparse rows at once, where each has the columns of the one before it plus 1, as a
-- stencil's rows do. The look-ups are then whole loads. The rows are tested as they pass: the
-- band's first vector of rows against itself, and each later one against the first.

local Lookup = require("lib.sparse.lookup")
local access = require("lib.access")
local count = require("lib.count")
local element = require("lib.element")
local expr = require("lib.expr")
local memory = require("lib.memory")
local operations = require("lib.operations")
local shuffle = require("lib.shuffle")

---@class SparseBand
---@field row SparseRow
---@field head Scope at the first row, and its first entry
---@field lanes integer
---@field length Count of each row
---@field stop Count past the task's last row
local Band = {}
Band.__index = Band

local LONGEST = 128 -- entries of a row
-- The usual stencils get code of their own, which holds on to the first rows' columns.
local WRITTEN_OUT = { 3, 4, 5, 6, 7, 9, 27 }

---Adds a block that `break` leaves.
---@param unit Unit
---@param body fun()
local function breakable(unit, body)
    unit:block("do", body)
    unit:line("while (0);")
end

---An end of a row's range, as its array holds it.
---@param bound Expr
---@return Expr
local function as_stored(bound)
    return bound.op == "cast" and bound.args[1] or bound
end

---@param form SparseForm
---@param lookup SparseLookup
---@return boolean
function Band.suits(form, lookup)
    local pointer = as_stored(form.entry.stop)
    local suits = lookup.complete and element.bytes(pointer.type) >= 4
    for _, stream in ipairs(lookup.streams) do
        suits = suits and element.bytes(stream.type) == element.bytes(lookup.loads[1].type)
    end
    return suits and not expr.may_leave(pointer)
end

---The scope of a row's first entry.
---@private
---@param down Count rows below the first
---@return Scope
function Band:at(down)
    local form = self.row.form
    return self.head:shift(form.row, down):shift(form.entry, count.mul(down, self.length))
end

---How far down a vector of rows is still the task's, and has entries that whole vectors can read.
---@private
---@return Count
function Band:room()
    local form, first = self.row.form, self.head.bound
    local entries = count.sub(count.sub(self.row.limit, self.lanes), first[form.entry.id])
    local rows =
        count.min(count.sub(self.stop, first[form.row.id]), count.div(entries, self.length))
    return self.head.unit:count("room", count.sub(rows, self.lanes))
end

---The mask of those of a vector of rows that have the band's length.
---@private
---@param down Count
---@return string
function Band:even(down)
    local unit, form = self.head.unit, self.row.form
    local at = self:at(down):across(form.row, self.lanes)
    local start, stop = as_stored(form.entry.start), as_stored(form.entry.stop)
    local even = ("%s - %s == (%s)%s"):format(
        at:value(stop),
        at:value(start),
        stop.type,
        self.length
    )
    return unit:constant(
        unit:type("i32", self.lanes),
        "even",
        operations.convert(unit, "i32", self.lanes, even)
    )
end

---Runs `body` for counts from 0 below `to`, with no loop if that is known.
---@param unit Unit
---@param to Count
---@param step integer
---@param body fun(at: Count)
local function written_out(unit, to, step, body)
    if not count.known(to) then
        unit:line("#pragma nounroll")
        return unit:loop("offset", 0, to, step, body)
    end
    for at = 0, count.known(to) - 1, step do
        body(at)
    end
end

---Whether the columns of some rows, `down` rows below the first, are the first rows' plus `down`.
---@private
---@param down Count
---@param rows integer
---@return string
function Band:is_shifted(down, rows)
    local unit, lookup, entry = self.head.unit, self.row.lookup, self.row.form.entry
    local differences = lookup:differences(unit, self.lanes)
    local function compare(offset)
        local own, first = self:at(down):shift(entry, offset), self.head:shift(entry, offset)
        lookup:compare(
            differences,
            own:across(entry, self.lanes),
            first:across(entry, self.lanes),
            down
        )
    end
    local last = unit:count("last", count.sub(count.mul(rows, self.length), self.lanes))
    written_out(unit, last, self.lanes, compare)
    compare(last)
    return lookup:agree(unit, self.lanes, differences)
end

---Takes the entries of a vector of rows that one square of the transposition holds.
---@private
---@param down Count
---@param offset Count of the first of them within its row
---@param chains Accumulator[][] which the entries take in turn
---@param goes_on fun(turn: integer): boolean whether to take the square's entry of that number
function Band:step(down, offset, chains, goes_on)
    local unit, form, lookup, lanes = self.head.unit, self.row.form, self.row.lookup, self.lanes
    local side, transposed = shuffle.square(lookup.loads[1].type, lanes), {}
    self.row:lead(self:at(down):shift(form.entry, count.mul(offset, lanes)), side * lanes)
    for s, stream in ipairs(lookup.streams) do
        transposed[s] = shuffle.read_transposed(unit, stream.type, lanes, function(lane)
            local at = self:at(down)
                :shift(form.entry, count.add(offset, count.mul(lane, self.length)))
            return memory.load(unit, stream.type, side, access.pointer(at, stream))
        end)
    end
    for turn = 0, side - 1 do
        if not goes_on(turn) then
            return
        end
        local place = count.add(offset, turn)
        local at = self:at(down):shift(form.entry, place):across(form.entry, lanes)
        for s, stream in ipairs(lookup.streams) do
            at:define(stream, transposed[s][turn + 1])
        end
        for _, load in ipairs(lookup.loads) do
            local pointer = access.pointer(self.head:shift(form.entry, place), load)
            at:define(load, memory.load(unit, load.type, lanes, pointer .. " + " .. down))
        end
        for r, total in ipairs(chains[turn % #chains + 1]) do
            total:step(at:addend(form.bodies[r], lanes))
        end
    end
end

---The reductions of a vector of rows.
---@private
---@param down Count
---@return Accumulator[]
function Band:reduce(down)
    local unit, row, chains = self.head.unit, self.row, {}
    local side = shuffle.square(row.lookup.loads[1].type, self.lanes)
    for i = 1, 2 do
        chains[i] = row:start({ self:at(down) }, "default", self.lanes)
    end
    local left = unit:count("left", count.mod(self.length, side))
    local whole = unit:count("whole", count.sub(self.length, left))
    written_out(unit, whole, side, function(offset)
        self:step(down, offset, chains, function()
            return true
        end)
    end)
    breakable(unit, function()
        self:step(down, whole, chains, function(turn)
            if not count.known(left) then
                unit:line("if (%s == %d) break;", left, turn)
            end
            return turn < (count.known(left) or side - 1)
        end)
    end)
    for r, total in ipairs(chains[1]) do
        total:merge(chains[2][r])
    end
    return chains[1]
end

---@private
---@param down Count
---@param totals Accumulator[]
---@param again string how many of the rows have been stored before, which an update must pass over
function Band:store(down, totals, again)
    local unit, row, form, updates = self.head.unit, self.row, self.row.form, false
    for _, statement in ipairs(form.group.statements) do
        updates = updates or statement.array.updated
    end
    unit:choose({
        updates and again .. " > 0",
        function()
            unit:loop("lane", again, self.lanes, 1, function(lane)
                row:store_lane(self:at(down):shift(form.row, lane), totals, lane)
            end)
        end,
    }, {
        true,
        function()
            row:store(self:at(down):across(form.row, self.lanes), totals)
        end,
    })
end

---How many of a vector of rows that failed its test seem to be of the band still. Where all have
---its length, as at a periodic boundary, their first and last columns tell.
---@private
---@param down Count
---@param even string their mask
---@return string
function Band:leftover(down, even)
    local unit, lanes, form = self.head.unit, self.lanes, self.row.form
    local rows, columns = unit:fresh("rows"), self.row.lookup.columns
    local uneven = ("%s | (%s & %d)"):format(shuffle.iota(unit, "i32", lanes), even, lanes)
    unit:line("i64 %s = __builtin_reduce_min(%s);", rows, uneven)
    unit:block(("if (%s == %d)"):format(rows, lanes), function()
        unit:block(("for (%s = 0; %s < %d; %s++)"):format(rows, rows, lanes, rows), function()
            local below = unit:constant("i64", "below", count.add(down, rows))
            for _, offset in ipairs({ 0, count.sub(self.length, 1) }) do
                local own = self:at(below):shift(form.entry, offset):value(columns)
                local first = self.head:shift(form.entry, offset):value(columns)
                unit:line("if (%s != %s + %s) break;", own, first, below)
            end
        end)
    end)
    return rows
end

---Computes the band, or adds a `break` if it is none. Its last vector of rows may go over earlier
---ones again.
---@param number string the variable that is the next row to compute
function Band:follow(number)
    local unit, lanes, room = self.head.unit, self.lanes, self:room()
    local place, again = unit:fresh("place"), unit:fresh("again")
    unit:line("if (%s < 0) break;", room)
    unit:line("if (!%s) break;", Lookup.all(unit, lanes, self:even(0)))
    unit:line("if (!%s) break;", self:is_shifted(1, lanes - 1))
    unit:line("i64 %s = 0, %s = 0;", place, again)
    unit:block("for (;;)", function()
        local down = unit:constant("i64", "down", place)
        self:store(down, self:reduce(down), again)
        local below = unit:constant("i64", "below", count.add(down, lanes))
        unit:line("%s = %s;", place, below)
        unit:line("if (%s > 0 || %s > %s) break;", again, below, room)
        local even = self:even(below)
        unit:block(
            ("if (__builtin_expect(%s, 1))"):format(Lookup.all(unit, lanes, even)),
            function()
                unit:line("if (__builtin_expect(%s, 1)) continue;", self:is_shifted(below, lanes))
            end
        )
        unit:line("%s = %d - %s;", again, lanes, self:leftover(below, even))
        unit:line("if (%s == 0 || %s > %d) break;", again, again, lanes - 2)
        local back = unit:constant("i64", "back", count.sub(below, again))
        unit:line("if (!%s) break;", self:is_shifted(back, lanes))
        unit:line("%s = %s;", place, back)
    end)
    unit:line("%s += %s;", number, place)
end

---Computes the band that starts at the row, if any does, and moves the row past it.
---@param scope Scope
---@param row SparseRow
---@param number string the variable that is the row
---@param stop Count past the task's last row
function Band.run(scope, row, number, stop)
    local unit, form = scope.unit, row.form
    local lanes = expr.lanes(unit.target, row.lookup.loads[1].type)
    breakable(unit, function()
        unit:line("if (%s + %d > %s) break;", number, lanes, stop)
        local head, from, length = form:enter(scope, number)
        local reach = head:shift(form.row, lanes - 1):count(form.entry.stop)
        unit:line("if (%s != %s + %d * %s) break;", reach, from, lanes, length)
        local function case(condition, own_length)
            local band = { row = row, head = head, lanes = lanes, length = own_length, stop = stop }
            return {
                condition,
                function()
                    setmetatable(band, Band):follow(number)
                end,
            }
        end
        local cases = {}
        for i, known in ipairs(WRITTEN_OUT) do
            cases[i] = case(("%s == %d"):format(length, known), known)
        end
        cases[#cases + 1] = case(("%s >= 2 && %s <= %d"):format(length, length, LONGEST), length)
        unit:choose(table.unpack(cases))
    end)
end

return Band
