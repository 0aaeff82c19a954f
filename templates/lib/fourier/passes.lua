-- A transform as passes of butterflies, in place in one buffer. Its elements may be vectors, whose
-- lanes never meet.
--
-- After passes whose radices multiply to l, the buffer has l blocks. Each holds one result k of the
-- transforms of length l of every interleaved subsequence, and the blocks are in the order of k's
-- reversed digits. The first pass reads the terms, and the last gives the results, in rising order.

local count = require("lib.count")
local roots = require("lib.fourier.roots")

---@class FourierStore where complex values are kept
---@field get fun(at: Count): Phasor
---@field put fun(at: Count, z: Phasor)

---@class FourierPasses
---@field radices integer[]
---@field length integer
---@field span integer the elements of the buffer
---@field private run_length integer of a block after the first pass
---@field private pitch integer between those blocks
local Passes = {}
Passes.__index = Passes

local CONFLICTING = 16 -- blocks a multiple of this apart share too few sets, or banks

---@param radices integer[]
---@return FourierPasses
function Passes.new(radices)
    local length = 1
    for _, radix in ipairs(radices) do
        length = length * radix
    end
    local run = length // radices[1]
    local pitch = run + (run % CONFLICTING == 0 and 1 or 0)
    local self = { radices = radices, length = length, run_length = run, pitch = pitch }
    self.span = radices[1] * pitch
    return setmetatable(self, Passes)
end

---Where term `j` lies if the terms are in the buffer itself. The 15 after a multiple of 16 follow
---it.
---@param j Count
---@return Count
function Passes:place(j)
    return self.pitch == self.run_length and j or count.add(j, count.div(j, self.run_length))
end

---@private
---@param pass integer
---@return integer[] # the k of each block before that pass
function Passes:results_by_block(pass)
    local results = { 0 }
    for before = 1, pass - 1 do
        local finer = {}
        for _, k in ipairs(results) do
            for u = 0, self.radices[before] - 1 do
                finer[#finer + 1] = k + #results * u
            end
        end
        results = finer
    end
    return results
end

---@private
---@param b FourierButterfly
---@param pass integer
---@param row Count a block, or in the last pass a result
---@return fun(t: integer): Phasor
function Passes:twiddles(b, pass, row)
    local radix, last = self.radices[pass], pass == #self.radices
    local name = ("twiddles%s_%s"):format(
        last and "_last" or "",
        table.concat(self.radices, "x", 1, pass)
    )
    roots.table(b.unit, name, b.type, function(add)
        local results = self:results_by_block(pass)
        for block, k in ipairs(results) do
            for t = 1, radix - 1 do
                local c, s = roots.of(t * (last and block - 1 or k), #results * radix)
                add(c)
                add(s)
            end
        end
    end)
    local first = b.unit:count("twiddle", count.mul(row, 2 * (radix - 1)))
    return function(t)
        local function part(offset)
            return ("%s[%s]"):format(name, count.add(first, 2 * (t - 1) + offset))
        end
        return { part(0), part(1) }
    end
end

---@private
---@param unit Unit
---@param k Count
---@return Count # where its block starts before the last pass
function Passes:last_block(unit, k)
    if #self.radices == 2 then
        return count.mul(k, self.pitch)
    end
    local name = "blocks_" .. table.concat(self.radices, "x")
    roots.table(unit, name, "i32", function(add)
        local places = {}
        for block, result in ipairs(self:results_by_block(#self.radices)) do
            places[result + 1] = self:place((block - 1) * self.radices[#self.radices])
        end
        for _, place in ipairs(places) do
            add(place)
        end
    end)
    return unit:count("block", ("%s[%s]"):format(name, k))
end

---@class PassesJob
---@field butterfly FourierButterfly
---@field term fun(j: Count, place: Count): Phasor `place` is as `Passes.place` gives it
---@field result fun(k: Count, z: Phasor)
---@field buffer FourierStore? of `span` elements, unless there is just one pass
---@field computes boolean? the last pass computes its twiddles, which differ in every butterfly
---@field each fun(outer: integer, inner: integer, body: fun(o: Count, i: Count)) runs one pass

---@private
---@param job PassesJob
---@param pass integer after the first
---@param blocks integer
function Passes:later_pass(job, pass, blocks)
    local b, buffer, radix = job.butterfly, assert(job.buffer), self.radices[pass]
    local run, last = self.length // (blocks * radix), pass == #self.radices
    job.each(blocks, run, function(row, s)
        local start = last and self:last_block(b.unit, row)
            or b.unit:count("start", count.add(self:place(count.mul(row, run * radix)), s))
        local function computed(t)
            return roots.computed(b.unit, b.type, count.mul(row, t), self.length)
        end
        local twiddle = last and job.computes and computed or self:twiddles(b, pass, row)
        b:run(radix, function(t)
            local z = buffer.get(count.add(start, t * run))
            return t == 0 and z or b:times(z, twiddle(t))
        end, function(u, z)
            if last then
                job.result(count.add(row, u * blocks), z)
            else
                buffer.put(count.add(start, u * run), z)
            end
        end)
    end)
end

---@param job PassesJob
function Passes:run(job)
    local blocks = self.radices[1]
    job.each(1, self.run_length, function(_, s)
        job.butterfly:run(blocks, function(t)
            return job.term(count.add(s, t * self.run_length), count.add(s, t * self.pitch))
        end, function(u, z)
            if #self.radices == 1 then
                job.result(u, z)
            else
                job.buffer.put(count.add(s, u * self.pitch), z)
            end
        end)
    end)
    for pass = 2, #self.radices do
        self:later_pass(job, pass, blocks)
        blocks = blocks * self.radices[pass]
    end
end

return Passes
