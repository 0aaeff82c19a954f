-- The f32 operand of a quantised product, a few rows at a time. Each step of a row is copied in
-- the order of the phases: the first term of every run, then the second...

local count = require("lib.count")
local form = require("lib.contraction.form")
local memory = require("lib.memory")
local shuffle = require("lib.shuffle")

---@class RunPanel
---@field private product RunProduct
---@field private line Count elements from one row to the next
local Panel = {}
Panel.__index = Panel

---@param product RunProduct
---@return RunPanel
function Panel.new(product)
    local line = memory.odd_lines("f32", count.round_up(product.terms, product.step))
    return setmetatable({ product = product, line = product.unit:count("line", line) }, Panel)
end

---@param rows integer
---@return Buffer
function Panel:buffer(rows)
    return { name = "panel", type = "f32", shape = { rows, self.line } }
end

---@private
---@param row Count
---@param k Count the step's first term
---@param phase Count
---@return string
function Panel:at(row, k, phase)
    local within = count.add(k, count.mul(phase, self.product.lanes))
    return ("panel + (%s)"):format(count.add(count.mul(row, self.line), within))
end

---@param row Count
---@param k Count the step's first term
---@param phase Count
---@return string
function Panel:load(row, k, phase)
    return memory.load(self.product.unit, "f32", self.product.lanes, self:at(row, k, phase))
end

---@private
---@param scope Scope at the row's start
---@param row Count
---@param k Count
---@param filled Count? the terms that the step has, if not all
function Panel:copy_step(scope, row, k, filled)
    local p, vectors = self.product, {}
    local unit, lanes = p.unit, p.lanes
    for v = 1, p.runs.length do
        local before = (v - 1) * lanes
        local live = filled
            and unit:count("live", count.max(0, count.min(lanes, count.sub(filled, before))))
        vectors[v] = unit:variable(unit:type("f32", lanes), "terms", 0)
        unit:when(not live or count.at_least(live, 1), function()
            local at = scope:shift(p.k, count.add(k, before)):across(p.k, lanes, live)
            unit:line("%s = %s;", vectors[v], form.value(p.form, p.form.rows, at))
        end)
    end
    vectors = p.runs.in_order and vectors or shuffle.deal(unit, "f32", lanes, vectors)
    for phase, vector in ipairs(vectors) do
        memory.store(unit, "f32", lanes, self:at(row, k, phase - 1), vector)
    end
end

---@param scope Scope at the start of the first row
---@param height Count
function Panel:fill(scope, height)
    local p = self.product
    p.unit:loop("row", 0, height, 1, function(row)
        local at = scope:shift(form.last(p.form.rows.indices), row)
        p.unit:loop("k", 0, p.whole, p.step, function(k)
            self:copy_step(at, row, k)
        end)
        p.unit:when(count.at_least(p.spare, 1), function()
            self:copy_step(at, row, p.whole, p.spare)
        end)
    end)
end

return Panel
