-- A batch of a scatter's terms with no branch. Vectors compute the place of each, and a spare place
-- past the copy's end takes those that miss; scalar code then adds the terms one by one.

local count = require("lib.count")
local expr = require("lib.expr")
local memory = require("lib.memory")
local operations = require("lib.operations")

local batch = {}

local MOST_ELEMENTS = 1 << 30 -- places are 32 bits wide

---Whether each term goes to one element, and can be computed before its keys are checked.
---@param form ScatterForm
---@return boolean
function batch.suits(form)
    local suits = #form.inner == 0
    for _, index in ipairs(form.keyed) do
        suits = suits and not form.scatter.term.uses[index.id]
        suits = suits and not form.scatter.condition.uses[index.id]
    end
    return suits
end

---@param scope Scope
---@param results ScatterTable
---@return Condition
function batch.fits(scope, results)
    return count.at_least(MOST_ELEMENTS, results:elements(scope))
end

---A key in 32 bits. Saturating keeps one that misses out of range.
---@param scope Scope
---@param key Expr
---@return string
local function narrow_key(scope, key)
    local unit, lanes = scope.unit, scope.lane.lanes
    local source = key.op == "cast" and key.args[1] or key
    local value = operations.cast(unit, source.type, "i32", lanes, scope:spread(source, lanes))
    return unit:constant(
        unit:type("u32", lanes),
        "key",
        operations.convert(unit, "u32", lanes, value)
    )
end

---The places of the lanes' terms, counted from the element whose keys are all 0.
---@param walk ScatterWalk
---@param scope Scope with lanes, and 0 for each index that has a key
---@return string
local function places(walk, scope)
    local unit, lanes, form = scope.unit, scope.lane.lanes, walk.form
    local function splat(value)
        return operations.splat(unit, "u32", lanes, ("(u32)(%s)"):format(value))
    end
    local origin = unit:count("origin", walk.results:offset(scope))
    local hits, terms = { scope:spread(form.scatter.condition, lanes) }, {}
    for i, index in ipairs(form.keyed) do
        local key, from, to = narrow_key(scope, form.keys[index.id]), walk:range(scope, index)
        local pitch = count.sub(walk.results:offset(scope:at(index, 1)), origin)
        hits[i + 1] = ("(%s - %s < %s)"):format(key, splat(from), splat(count.sub(to, from)))
        terms[i] = ("%s * %s"):format(key, splat(pitch))
    end
    local spare = splat(count.sub(walk.results:elements(scope), origin))
    local hit = unit:constant(unit:type("i32", lanes), "hit", table.concat(hits, " & "))
    return operations.select(
        unit,
        "u32",
        lanes,
        hit,
        "(" .. table.concat(terms, " + ") .. ")",
        spare
    )
end

---Adds `point.batch` terms.
---@param walk ScatterWalk
---@param scope Scope at the first
---@param index Index along which they lie
---@param copies ScatterCopy[] in scratch, each with a spare place
function batch.add(walk, scope, index, copies)
    local unit, term, point = scope.unit, walk.form.scatter.term, walk.point
    local lanes, slots, values = expr.lanes(unit.target, "i32"), unit:fresh("places"), nil
    for _, keyed in ipairs(walk.form.keyed) do
        scope = scope:at(keyed, 0)
    end
    unit:line("u32 %s[%d];", slots, point.batch)
    if term.uses[index.id] and term.op ~= "load" and term.type ~= "bool" then
        values = unit:fresh("terms")
        unit:line("%s %s[%d];", term.type, values, point.batch)
    end
    unit:line("#pragma nounroll")
    unit:loop("offset", 0, point.batch, lanes, function(offset)
        local at = scope:shift(index, offset):across(index, lanes)
        memory.store(unit, "u32", lanes, slots .. " + " .. offset, places(walk, at))
        if values then
            memory.store(unit, term.type, lanes, values .. " + " .. offset, at:value(term))
        end
    end)
    unit:line("#pragma nounroll")
    unit:loop("offset", 0, point.batch, point.unroll, function(first)
        walk:lead(scope:shift(index, first), index, point.unroll)
        for turn = 0, point.unroll - 1 do
            local offset = count.add(first, turn)
            local at = scope:shift(index, offset)
            if values then
                at:define(term, ("%s[%s]"):format(values, offset))
            end
            local slot = unit:constant("i64", "place", ("%s[%s]"):format(slots, offset))
            walk.results:add(at, count.add(copies[turn % #copies + 1], slot))
        end
    end)
end

return batch
