-- How terms reach an engine and results leave it. They go straight into its first pass and out of
-- its last where that is short code on whole vectors, and else through a line of their own.

local Butterfly = require("lib.fourier.butterfly")
local access = require("lib.access")
local count = require("lib.count")
local expr = require("lib.expr")
local form = require("lib.fourier.form")
local memory = require("lib.memory")
local methods = require("lib.fourier.methods")
local pairing = require("lib.fourier.pairing")
local shuffle = require("lib.shuffle")

---@class FourierEnds
---@field private form FourierTransform
---@field private engine FourierEngine
---@field private scope Scope with the batch bound, and across lanes if the engine's width is 1
local Ends = {}
Ends.__index = Ends

local SHORT_CODE = 24 -- vector instructions for a term or a result

---@private
---@param index Index the terms' or the results'
---@return Index? # the one across lanes
function Ends:lane_index(index)
    return self.engine.width > 1 and index or self.scope.lane and self.scope.lane.index
end

---@private
---@param scope Scope
---@param index Index
---@param woven boolean?
---@param live Count?
---@return Scope
function Ends:vectors(scope, index, woven, live)
    scope = self.engine.width > 1 and scope:across(index, self.engine.width, live) or scope:copy()
    scope.serve = function(at, load)
        return pairing.load(self.engine, at, load, woven)
    end
    return scope
end

---@private
---@param j Count
---@param woven boolean?
---@return Phasor
function Ends:term(j, woven)
    local f, z = self.form, { Butterfly.ZERO, Butterfly.ZERO }
    local scope = self:vectors(self.scope:at(f.term, j), f.term, woven)
    for part, term in ipairs(f.terms) do
        z[part] = scope:spread(term, self.engine.lanes)
    end
    return z
end

---Real terms 2j and 2j + 1.
---@private
---@param j Count
---@param woven boolean?
---@return Phasor
function Ends:two_terms(j, woven)
    local e, moving, fixed = self.engine, count.split(j)
    local x = self:term(count.add(count.mul(moving, 2), 2 * fixed))[1]
    local y = self:term(count.add(count.mul(moving, 2), 2 * fixed + e.width))[1]
    return e.width == 1 and { x, y } or pairing.part(e, x, y, woven)
end

---@package
---@param k Count
---@param z Phasor
---@param woven boolean?
---@param live Count?
function Ends:result(k, z, woven, live)
    local f = self.form
    self.engine.unit:block("", function()
        local scope = self:vectors(form.at_result(f, self.scope, k), f.kept, woven, live)
        if scope.lane and pairing.fits_target(f, scope.lane.index) then
            local scopes, values = form.finish(f, scope, z)
            pairing.store(self.engine, scopes[1], f.statement.target, values, woven)
        else
            form.store(f, scope, z)
        end
    end)
end

---Whether lanes are transforms, and the access is contiguous along `index` instead.
---@private
---@param step integer? the access's, along that index
---@param parts integer
---@return boolean
function Ends:lies_along(step, parts)
    local lane = self.scope.lane
    return lane ~= nil
        and not lane.live
        and step == parts
        and shuffle.square(self.form.type, lane.lanes) > 1
end

---Reads the loads that lie along `index` for a square's side of its values, and transposes them, so
---that the printer finds their vectors.
---@private
---@param roots Expr[]
---@param first Scope
---@param index Index
function Ends:read_squares(roots, first, index)
    local unit, name, lanes = first.unit, self.form.type, first.lane.lanes
    local side = shuffle.square(name, lanes)
    for _, load in ipairs(pairing.leaves(roots, first.lane.index)) do
        local part = pairing.part_of(load, index, name)
        local parts, values = part and 2 or 1, {}
        local plain = load.op == "load" and load.type == name and not expr.may_leave(load)
        if plain and self:lies_along(expr.step(load, index), parts) then
            for square = 0, parts - 1 do
                local read = shuffle.read_transposed(unit, name, lanes, function(lane)
                    local pointer = access.pointer(first:lane_at(lane), load)
                    local offset = square * side - (part or 0)
                    return memory.load(unit, name, side, ("%s + %d"):format(pointer, offset))
                end)
                table.move(read, 1, side, #values + 1, values)
            end
            for offset = 0, side - 1 do
                first:shift(index, offset):define(load, values[offset * parts + (part or 0) + 1])
            end
        end
    end
end

---Stores a square's side of results, transposed.
---@private
---@param line FourierPort
---@param k Count
function Ends:write_squares(line, k)
    local f, unit, lanes = self.form, self.engine.unit, self.engine.lanes --[[@as integer]]
    local side, first, values = shuffle.square(f.type, lanes), form.at_result(f, self.scope, k), {}
    self:read_squares({ f.statement.value }, first:at(f.part, 0), f.kept)
    for offset = 0, side - 1 do
        local _, parts = form.finish(f, first:shift(f.kept, offset), line.get(count.add(k, offset)))
        table.move(parts, 1, #parts, #values + 1, values)
    end
    for from = 0, #values - 1, side do
        local rows =
            shuffle.transpose(unit, f.type, lanes, { table.unpack(values, from + 1, from + side) })
        for lane = 0, lanes - 1 do
            local pointer = access.pointer(first:at(f.part, 0):lane_at(lane), f.statement.target)
            local run = shuffle.slice(rows[lane % side + 1], lane - lane % side, side)
            memory.store(unit, f.type, side, ("%s + %d"):format(pointer, from), run)
        end
    end
end

---@private
---@param roots Expr[]
---@param index Index
---@return boolean direct, boolean weaves
function Ends:survey(roots, index)
    local across = self:lane_index(index)
    local direct = not (self.scope.lane and self.scope.lane.live)
    local weaves = across ~= nil
    local code = 0
    expr.walk(roots, function(e)
        code = code + (e.op == "reduce" and 0 or e.cost)
        return e.op ~= "reduce" and e.op ~= "load"
    end)
    for _, leaf in ipairs(across and pairing.leaves(roots, across) or {}) do
        local paired = pairing.part_of(leaf, assert(across), self.form.type) ~= nil
        local contiguous = leaf.op == "load" and expr.step(leaf, assert(across)) == 1
        direct = direct
            and (paired or contiguous and not expr.may_leave(leaf) or leaf.op == "index")
        weaves = weaves and paired
    end
    return direct and code <= SHORT_CODE, weaves
end

---@private
---@param halved boolean
---@return FourierPort
function Ends:source(halved)
    local f, e = self.form, self.engine
    local direct, weaves = self:survey(f.terms, f.term)
    local read, step = halved and self.two_terms or self.term, halved and 2 or 1
    local function get(j, woven)
        return read(self, j, woven)
    end
    if direct then
        return { get = get, weaves = halved and e.width > 1 or weaves and not halved }
    end
    local length = f.length // step
    local line, side = e:line(length), shuffle.square(f.type, e.lanes or 1)
    local squares = self:lies_along(1, 1) and f.length >= side
    local run = squares and side // step or nil
    e:cover(0, length, function(j)
        if squares then
            self:read_squares(f.terms, self.scope:at(f.term, count.mul(j, step)), f.term)
        end
        for offset = 0, (run or 1) - 1 do
            line.put(count.add(j, offset), get(count.add(j, offset)))
        end
    end, run)
    return line
end

---Takes the wanted results from a line, each once.
---@private
---@param line FourierPort
function Ends:drain(line)
    local f, e, target = self.form, self.engine, self.form.statement.target
    local from, to = form.wanted(f, self.scope)
    local parts = f.part and 2 or 1
    local squares = self:lies_along(expr.step(target, f.kept), parts)
        and target.type == f.type
        and (not f.part or expr.step(target, f.part) == 1)
    local run = squares and shuffle.square(f.type, e.lanes --[[@as integer]]) or e.width
    local spare = count.mod(count.sub(to, from), run)
    local rest = e.unit:count("rest", count.sub(to, spare))
    e:loop(count.div(count.sub(rest, from), run), function(number)
        local k = e.unit:count("k", count.add(count.mul(number, run), from))
        if squares then
            self:write_squares(line, k)
        else
            self:result(k, line.get(k))
        end
    end)
    if spare ~= 0 then
        e:loop(count.ceil_div(spare, e.width), function(number)
            local k = e.unit:count("k", count.add(rest, count.mul(number, e.width)))
            self:result(k, line.get(k), false, spare)
        end)
    end
end

---Writes the transforms of one tile of the batch.
---@param f FourierTransform
---@param engine FourierEngine
---@param scope Scope
function Ends.run(f, engine, scope)
    local self = setmetatable({ form = f, engine = engine, scope = scope }, Ends)
    local n, halved, target = assert(f.length), form.is_halved(f), f.statement.target
    local from, to = form.wanted(f, scope)
    local direct, weaves = self:survey({ f.statement.value }, f.kept)
    local across = self:lane_index(f.kept)
    local paired = across and pairing.fits_target(f, across)
    direct = direct
        and (not across or paired or not f.part and expr.step(target, across) == 1)
        and not f.statement.array.updated
        and from == 0
        and to == (halved and n // 2 + 1 or n)
    local source = self:source(halved)
    local sink = not direct and engine:line(n + 1)
        or {
            weaves = weaves and paired,
            put = function(k, z, woven)
                self:result(k, z, woven)
            end,
        }
    if halved then
        methods.real(engine, n, source, sink, not count.known(to) or to > n // 2 + 1)
    else
        methods.complex(engine, n, source, sink)
    end
    if not direct then
        self:drain(sink)
    end
end

return Ends
