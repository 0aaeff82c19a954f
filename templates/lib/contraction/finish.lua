-- What becomes of a tile's sums: they join those of earlier blocks of depth, and after the last
-- block go through the epilogue into the output.

local access = require("lib.access")
local count = require("lib.count")
local expr = require("lib.expr")
local form = require("lib.contraction.form")
local memory = require("lib.memory")
local operations = require("lib.operations")
local shuffle = require("lib.shuffle")
local terms = require("lib.contraction.terms")

local finish = {}

---Calls `body` for each vector of sums, with the scope of its elements.
---@param f Form
---@param scope Scope at the tile's first element
---@param sums Sums
---@param body fun(at: Scope, sum: string, i: integer, j: integer)
local function each_vector(f, scope, sums, body)
    local row_index, index = form.last(f.rows.indices), assert(form.last(f.columns.indices))
    for i, row in ipairs(sums.vectors) do
        for j, sum in ipairs(row) do
            local at = scope:shift(row_index, i - 1):shift(index, (j - 1) * sums.lanes)
            body(at:across(index, sums.lanes, j == #row and sums.live or nil), sum, i, j)
        end
    end
end

---Stores one vector of each row into an output that is contiguous along the rows.
---@param f Form
---@param scope Scope at the first row's vector
---@param values string[] by row
---@param live integer
local function store_transposed(f, scope, values, live)
    local unit, target, lanes = scope.unit, f.statement.target, scope.lane.lanes
    local square = shuffle.square(target.type, lanes)
    for first = 1, #values, square do
        local rows, height = {}, math.min(square, #values - first + 1)
        for i = 1, square do
            rows[i] = values[first + math.min(i, height) - 1]
        end
        local columns = shuffle.transpose(unit, target.type, lanes, rows)
        for lane = 0, live - 1 do
            local pointer = access.pointer(
                scope:shift(form.last(f.rows.indices), first - 1):lane_at(lane),
                target
            )
            local piece = shuffle.slice(columns[lane % square + 1], lane - lane % square, square)
            memory.store(unit, target.type, square, pointer, piece, height)
        end
    end
end

---Applies the epilogue to finished sums, and writes the output.
---@param f Form
---@param scope Scope at the tile's first element
---@param sums Sums
function finish.output(f, scope, sums)
    local unit, statement, row_index = scope.unit, f.statement, form.last(f.rows.indices)
    local transposed = #sums.vectors > 1
        and statement.target.type ~= "bool"
        and statement.array.role ~= "temporary"
        and expr.step(statement.target, assert(row_index)) == 1
    local firsts, values = {}, {}
    each_vector(f, scope, sums, function(at, sum, i, j)
        at:define(f.sum, "(" .. operations.cast(unit, f.type, f.sum.type, sums.lanes, sum) .. ")")
        local value = at:spread(statement.value, sums.lanes)
        if transposed and count.known(at.lane.live or sums.lanes) then
            firsts[j], values[j] = firsts[j] or at, values[j] or {}
            values[j][i] = value
        else
            access.store(at, statement.target, value)
        end
    end)
    for j, at in ipairs(firsts) do
        store_transposed(f, at, values[j], at.lane.live or sums.lanes)
    end
end

---The same for a tile that the edge of a triangle may cross. Such a tile's sums go to the stack,
---from where each row takes its own.
---@param f Form
---@param scope Scope
---@param sums Sums
local function output_triangle(f, scope, sums)
    local unit, triangle, lanes = scope.unit, assert(f.triangle), sums.lanes
    local height, room = #sums.vectors, #sums.vectors[1] * lanes
    local length = count.add(room - lanes, sums.live or lanes)
    local function row_by_row()
        local name = unit:fresh("crossed")
        unit:line("%s %s[%d];", f.type, name, height * room)
        each_vector(f, scope, sums, function(_, sum, i, j)
            memory.store(
                unit,
                f.type,
                lanes,
                ("%s + %d"):format(name, (i - 1) * room + (j - 1) * lanes),
                sum
            )
        end)
        unit:loop("row", 0, height, 1, function(row)
            local line = scope:shift(triangle.leader, row)
            local from, to = triangle:span(unit, (triangle:ends(line, 1)), length)
            unit:loop("column", from, to, lanes, function(column)
                local live = unit:count("live", count.min(lanes, count.sub(to, column)))
                local pointer = ("%s + %s"):format(name, count.add(count.mul(row, room), column))
                local loaded = memory.load(unit, f.type, lanes, pointer, live)
                local sum = unit:constant(unit:type(f.type, lanes), "sum", loaded)
                local one = { vectors = { { sum } }, lanes = lanes, live = live }
                finish.output(f, line:shift(triangle.index, column), one)
            end)
        end)
    end
    local _, shortest = triangle:ends(scope, height)
    unit:when(triangle:covers(shortest, length), function()
        finish.output(f, scope, sums)
    end, row_by_row)
end

---@param f Form
---@return boolean
local function has_triangle_of_results(f)
    return f.triangle ~= nil and f.triangle.index.role == "kept"
end

---Whether the output itself can hold the sums between blocks of depth.
---@param f Form
---@return boolean
function finish.sums_in_output(f)
    local target = f.statement.target
    return target.type == f.type
        and not target.array.updated
        and not has_triangle_of_results(f)
        and expr.step(target, assert(form.last(f.columns.indices))) == 1
end

---@class Carry how a tile's sums pass from block to block
---@field first Condition
---@field last Condition
---@field pointer Count? this piece's place in scratch; without it they stay in the output
---@field row_stride integer

---@param f Form
---@param scope Scope
---@param sums Sums
---@param carry Carry
function finish.tile(f, scope, sums, carry)
    local unit, target = scope.unit, f.statement.target
    local function place(i, j)
        return ("%s + %d"):format(carry.pointer, (i - 1) * carry.row_stride + (j - 1) * sums.lanes)
    end
    local function resume()
        each_vector(f, scope, sums, function(at, sum, i, j)
            local earlier = carry.pointer
                and memory.load(unit, f.type, sums.lanes, place(i, j), at.lane.live)
            terms.combine(unit, f, sums.lanes, sum, earlier or access.load(at, target))
        end)
    end
    local function suspend()
        each_vector(f, scope, sums, function(at, sum, i, j)
            if carry.pointer then
                memory.store(unit, f.type, sums.lanes, place(i, j), sum, at.lane.live)
            else
                access.store(at, target, sum)
            end
        end)
    end
    local function output()
        local write = has_triangle_of_results(f) and output_triangle or finish.output
        write(f, scope, sums)
    end
    unit:when(count.negate(carry.first), resume)
    unit:when(not carry.pointer and f.statement.value == f.sum or carry.last, output, suspend)
end

return finish
