-- The roles of the indices of a group that is one Fourier transform, with element-wise work on its
-- terms and on its results.

local count = require("lib.count")
local expr = require("lib.expr")
local grid = require("lib.grid")

---@alias Phasor string[] a real and an imaginary part, each a word or in brackets

---@class FourierTransform
---@field statement Statement
---@field type TypeName
---@field results table<string, Expr> "dft_real" and "dft_imag", as far as they are used
---@field terms Expr[] the real part of a term, and the imaginary one unless the input is real
---@field term Index runs over the terms, from 0
---@field length integer? if it is fixed
---@field frequency Expr the number of a result, which grows with `kept`
---@field kept Index
---@field part Index? runs over the two parts of a complex result
---@field batch Index[] the most nearly contiguous last

local form = {}

---@param group Group
---@return FourierTransform?
function form.of(group)
    local statement, results, any = group.statements[1], {}, nil
    for _, e in ipairs(expr.find({ statement.value }, "reduce")) do
        if e.reduction == "dft_real" or e.reduction == "dft_imag" then
            results[e.reduction], any = e, e
        end
    end
    if not any then
        return nil
    end
    local term, parts, frequency = table.unpack(any.indices)
    local body = any.args[1]
    local f = {
        statement = statement,
        type = any.type,
        results = results,
        terms = parts.extent == 2 and { body.args[2], body.args[3] } or { body },
        term = term,
        length = term.extent,
        frequency = frequency.start,
        batch = {},
    }
    for _, index in ipairs(statement.indices) do
        if frequency.start.uses[index.id] then
            f.kept = index
        elseif body.uses[index.id] or index ~= statement.indices[#statement.indices] then
            f.batch[#f.batch + 1] = index
        elseif index.extent == 2 and index.start.value == 0 then
            f.part = index
        else
            f.batch[#f.batch + 1] = index
        end
    end
    f.batch = grid.by_step(f.batch, { statement.target })
    return f
end

---Whether the terms are real, and can be taken two at a time as complex ones.
---@param f FourierTransform of a fixed length
---@return boolean
function form.is_halved(f)
    return #f.terms == 1 and f.length % 2 == 0
end

---The numbers of the results that are wanted.
---@param f FourierTransform
---@param scope Scope
---@return Count from, Count to
function form.wanted(f, scope)
    local function number(bound)
        return scope.unit:count(
            "frequency",
            scope:at(f.kept, scope:count(bound)):count(f.frequency)
        )
    end
    return number(f.kept.start), number(f.kept.stop)
end

---The scope of result number `k`.
---@param f FourierTransform
---@param scope Scope
---@param k Count
---@return Scope
function form.at_result(f, scope, k)
    return scope:at(f.kept, count.sub(k, scope:at(f.kept, 0):count(f.frequency)))
end

---The statement's value for each part, given the transform's.
---@param f FourierTransform
---@param scope Scope from `at_result`
---@param z Phasor
---@return Scope[] scopes, string[] values
function form.finish(f, scope, z)
    for part, name in ipairs({ "dft_real", "dft_imag" }) do
        if f.results[name] then
            scope:define(f.results[name], z[part])
        end
    end
    local scopes, values, value = {}, {}, f.statement.value
    local test = value.op == "where" and value.args[1]
    local chooses = f.part
        and test
        and test.op == "eq"
        and test.args[1].index == f.part
        and test.args[2].value == 0
    for part = 1, f.part and 2 or 1 do
        scopes[part] = scope:at(f.part, part - 1)
        values[part] = scopes[part]:spread(
            chooses and value.args[part + 1] or value,
            scope.lane and scope.lane.lanes
        )
    end
    return scopes, values
end

---Stores the statement's elements for one result, or a vector of them.
---@param f FourierTransform
---@param scope Scope from `at_result`
---@param z Phasor
function form.store(f, scope, z)
    local scopes, values = form.finish(f, scope, z)
    for part, at in ipairs(scopes) do
        at:store(f.statement, values[part])
    end
end

return form
