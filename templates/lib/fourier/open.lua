-- A transform of any length, known now or not, in steps whose points are independent. A power of
-- two takes passes of radix 2, and any other length Bluestein's convolution by three such
-- transforms. Its tables are computed in each call.

local Unit = require("lib.unit")
local count = require("lib.count")
local form = require("lib.fourier.form")
local roots = require("lib.fourier.roots")

---@class OpenTransform
---@field form FourierTransform
---@field scope Scope
---@field length Count
---@field padded Count a power of two
---@field value string the C type of a term's part, which may be a vector across transforms
---@field space string the address space of scratch, with a blank after it
---@field each fun(points: Count, body: fun(at: Count)) one step, which ends before the next starts
local Open = {}
Open.__index = Open

local PADDED = [[INLINE i64 padded_length(i64 n) {
    i64 padded = 1;
    while (padded != n && padded < 2 * n - 1) padded *= 2;
    return padded;
}]]

---@param f FourierTransform
---@param scope Scope
---@return Count length, Count padded
local function lengths(f, scope)
    local unit, length = scope.unit, scope:extent(f.term)
    unit:need("padded_length", function()
        return PADDED
    end)
    return length, unit:constant("i64", "padded", ("padded_length(%s)"):format(length))
end

---The tables that all transforms share, then two lines for each of `copies` transforms.
---@param f FourierTransform
---@param scope Scope
---@param copies Count
---@return Buffer[]
function Open.buffers(f, scope, copies)
    local length, padded = lengths(f, scope)
    return {
        { name = "roots", type = f.type, shape = { padded } },
        { name = "chirp", type = f.type, shape = { 2, length } },
        { name = "filter", type = f.type, shape = { 2, padded } },
        { name = "lines", type = f.type, shape = { 4, padded, count.max(copies, 1) } },
    }
end

---@param f FourierTransform
---@param scope Scope
---@param each fun(points: Count, body: fun(at: Count))
---@param lanes integer?
---@return OpenTransform
function Open.new(f, scope, each, lanes)
    local self = { form = f, scope = scope, each = each, value = scope.unit:type(f.type, lanes) }
    self.space = scope.unit.dialect and "__global " or ""
    self.length, self.padded = lengths(f, scope)
    return setmetatable(self, Open)
end

---Stores exp(-2 pi i turns / period), for 0 <= turns < period.
---@private
---@param place string
---@param turns string
---@param period Count
function Open:store_root(place, turns, period)
    local unit = self.scope.unit
    local w = roots.computed(unit, self.form.type, turns, period)
    unit:line("(%s)[0] = %s, (%s)[1] = %s;", place, w[1], place, w[2])
end

local BUTTERFLY = [[const i64 k = $at & (span - 1), half_way = $padded / 2;
const $T c = roots[2 * k * step], s = roots[2 * k * step + 1];
const $V re = from[2 * $at], im = from[2 * $at + 1];
const $V x = from[2 * ($at + half_way)], y = from[2 * ($at + half_way) + 1];
const $V u = x * c - y * s, v = x * s + y * c;
to[2 * (2 * $at - k)] = re + u, to[2 * (2 * $at - k) + 1] = im + v;
to[2 * (2 * $at - k + span)] = re - u, to[2 * (2 * $at - k + span) + 1] = im - v;]]

---@private
---@param pattern string
---@param values table<string, Count>
function Open:lines(pattern, values)
    values.T, values.V, values.padded = self.form.type, self.value, self.padded
    for line in Unit.fill(pattern, values):gmatch("[^\n]+") do
        self.scope.unit:line(line)
    end
end

---Transforms the line `from`, which trades places with `to` after each pass. The loop runs at least
---once, for the sake of its barriers.
---@private
function Open:passes()
    local unit = self.scope.unit
    local head = ("for (i64 span = 1, step = %s / 2;; span *= 2, step /= 2)"):format(self.padded)
    unit:block(head, function()
        self.each(count.div(self.padded, 2), function(at)
            self:lines(BUTTERFLY, { at = at })
        end)
        unit:line("%s%s *const done = step > 0 ? to : from;", self.space, self.value)
        unit:line("to = step > 0 ? from : to, from = done;")
        unit:line("if (step <= 1) break;")
    end)
end

---Declares `from` and `to`.
---@private
---@param copy Count
function Open:enter_lines(copy)
    local pattern =
        "$space$V *from = ($space$V *)lines + 4 * $padded * ($copy), *to = from + 2 * $padded;"
    self:lines(pattern, { space = self.space, copy = copy })
end

---Fills the tables. It must be scalar, and uses the first lines.
function Open:prepare()
    local unit, length, padded = self.scope.unit, self.length, self.padded
    local convolved = ("(%s == %s ? 0 : %s)"):format(padded, length, padded)
    self:enter_lines(0)
    self.each(count.div(padded, 2), function(at)
        self:store_root("roots + 2 * " .. at, tostring(at), padded)
    end)
    self.each(count.min(convolved, length), function(at)
        local turns = ("(i64)((u64)%s * %s %% (2 * (u64)%s))"):format(at, at, length)
        self:store_root(
            "chirp + 2 * " .. at,
            unit:constant("i64", "turns", turns),
            "2 * (i64)" .. length
        )
    end)
    if not unit.dialect then
        unit:line("if (%s == 0) return;", convolved)
    end
    self.each(padded, function(at)
        self:lines(
            [[const i64 j = lesser($at, $padded - $at);
const int used = j < $length && $padded != $length;
from[2 * $at] = used ? chirp[2 * j] / $padded : 0;
from[2 * $at + 1] = used ? -chirp[2 * j + 1] / $padded : 0;]],
            { at = at, length = length }
        )
    end)
    self:passes()
    self.each(count.mul(2, padded), function(at)
        unit:line("filter[%s] = from[%s];", at, at)
    end)
end

local TURN = [[const $T c = $table[2 * $at], s = $table[2 * $at + 1];
const $V x = re;
re = x * c - im * s, im = x * s + im * c;]]

---Multiplies the variables `re` and `im` by the chirp, if there is one.
---@private
---@param at Count
function Open:turn_by_chirp(at)
    self.scope.unit:block(("if (%s != %s)"):format(self.padded, self.length), function()
        self:lines(TURN, { table = "chirp", at = at })
    end)
end

---@private
---@param scope Scope
function Open:load(scope)
    local unit, f = scope.unit, self.form
    self.each(self.padded, function(at)
        unit:line("%s re = 0, im = 0;", self.value)
        unit:block(("if (%s < %s)"):format(at, self.length), function()
            for part, term in ipairs(f.terms) do
                local value = scope:at(f.term, at):spread(term, scope.lane and scope.lane.lanes)
                unit:line("%s = %s;", part == 1 and "re" or "im", value)
            end
            self:turn_by_chirp(at)
        end)
        unit:line("from[2 * %s] = re, from[2 * %s + 1] = im;", at, at)
    end)
end

---One transform, or one for each lane. A convolution's second round has the conjugates.
---@param scope Scope with the batch bound
---@param copy Count which lines to use
function Open:run(scope, copy)
    local unit, f = scope.unit, self.form
    local last = ("(%s != %s)"):format(self.padded, self.length)
    self:enter_lines(copy)
    self:load(scope)
    unit:block("for (int round = 0;; round++)", function()
        self:passes()
        self.each(("(round == %s ? 0 : %s)"):format(last, self.padded), function(at)
            unit:line("%s re = from[2 * %s], im = from[2 * %s + 1];", self.value, at, at)
            self:lines(TURN, { table = "filter", at = at })
            unit:line("from[2 * %s] = re, from[2 * %s + 1] = -im;", at, at)
        end)
        unit:line("if (round == %s) break;", last)
    end)
    local first, stop = form.wanted(f, scope)
    self.each(count.sub(stop, first), function(offset)
        local k = unit:count("k", count.add(first, offset))
        unit:line("%s re = from[2 * %s], im = from[2 * %s + 1];", self.value, k, k)
        unit:line("if %s im = -im;", last)
        self:turn_by_chirp(k)
        form.store(f, form.at_result(f, scope, k), { "re", "im" })
    end)
end

return Open
