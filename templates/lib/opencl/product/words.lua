-- Products of bytes, four terms to a word. Slabs and registers hold words, and the depth counts
-- them. NVIDIA's `dp4a` multiplies two words at once; other compilers may recognise the plain form.

local Packet = require("lib.opencl.packet")
local Unit = require("lib.unit")
local access = require("lib.access")
local choices = require("lib.choices")
local count = require("lib.count")
local expr = require("lib.expr")
local grid = require("lib.grid")
local grouped = require("lib.grouped.form")

---@class ProductWords
---@field rows GroupedSide
---@field columns GroupedSide
---@field native boolean whether to use `dp4a`

local words = {}

local TERMS, FEWEST_TERMS, ONES = 4, 8, "0x01010101"

---The product with its operands in words, if they are bytes less a zero point.
---@param product Product
---@param native boolean
---@return Product?
function words.of(product, native)
    local f = product.source
    local is_plain = not f.pairwise and #f.rows.factors == 1 and #f.columns.factors == 1
    local is_long = choices.most(product.depth) >= FEWEST_TERMS
    if not (is_plain and is_long and product.type == "i32") then
        return nil
    end
    local rows, columns = grouped.as_bytes(f.rows, f.depth), grouped.as_bytes(f.columns, f.depth)
    if not (rows and columns) then
        return nil
    end
    return choices.with(product, {
        words = { rows = rows, columns = columns, native = native },
        loads = {
            rows = expr.find({ rows.value }, "load"),
            columns = expr.find({ columns.value }, "load"),
        },
    })
end

---The steps of a product's depth.
---@param scope Scope
---@param product Product
---@return Count
function words.steps(scope, product)
    local terms = grid.points(scope, product.depth)
    return product.words and scope.unit:count("words", count.ceil_div(terms, TERMS)) or terms
end

---The elements of an operand in one element of its slab.
---@param product Product
---@param by_depth boolean whether they are counted along the depth
---@return integer
function words.terms(product, by_depth)
    return product.words and by_depth and TERMS or 1
end

local DOT = "INLINE i32 $name(i32 a, i32 b, i32 sum) {\n    $body\n}"
local NATIVE = [[__asm__("dp4a.${a}32.${b}32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
    return sum;]]
local PORTABLE = [[const int4 terms = convert_int4(as_${A}4(a)) * convert_int4(as_${B}4(b));
    return (i32)((u32)sum + (u32)(terms.x + terms.y + terms.z + terms.w));]]

---Adds a line that takes the products of a row's word and a column's into a variable.
---@param unit Unit
---@param product Product
---@param sum string
---@param row string
---@param column string
function words.accumulate(unit, product, sum, row, column)
    local both = assert(product.words)
    local a, b = both.rows.type == "u8", both.columns.type == "u8"
    local values = { a = a and "u" or "s", b = b and "u" or "s", name = "dot_of_words" }
    values.A, values.B = a and "uchar" or "char", b and "uchar" or "char"
    unit:need(values.name, function()
        values.body = Unit.fill(both.native and NATIVE or PORTABLE, values)
        return Unit.fill(DOT, values)
    end)
    unit:line("%s = %s(%s, %s, %s);", sum, values.name, row, column, sum)
end

---@param scope Scope
---@param side GroupedSide
---@param position integer in the word, from 0
---@return string
local function placed(scope, side, position)
    return ("(i32)((u32)(u8)%s << %d)"):format(scope:value(side.value), 8 * position)
end

---Reads words that lie whole within a line of the operand.
---@param scope Scope at the first term
---@param product Product
---@param side GroupedSide
---@param registers string[]
local function fetch_along(scope, product, side, registers)
    local unit, index, load = scope.unit, product.depth[#product.depth], side.value
    if load.op == "load" and load.type == side.type and #expr.find({ load }, "load") == 1 then
        local pointer, present = access.place(scope, load)
        local function read()
            for i, word in ipairs(Packet.read(unit, "__global", "i32", #registers, pointer)) do
                unit:line("%s = %s;", registers[i], word)
            end
        end
        local function pad()
            local byte = math.tointeger(load.array.pad and load.array.pad.value or 0) % 256
            unit:line("%s = (i32)(%du * %su);", table.concat(registers, " = "), byte, ONES)
        end
        return unit:when(present, read, pad)
    end
    local packet = Packet.here(scope, index, TERMS * #registers)
    for i, single in ipairs(packet.scopes) do
        local position, register = (i - 1) % TERMS, registers[(i - 1) // TERMS + 1]
        local operator = position == 0 and "=" or "|="
        unit:line("%s %s %s;", register, operator, placed(single, side, position))
    end
end

---Reads a slot's words into its registers.
---@param slot Slot
---@param product Product
---@param slab Slab
---@param step Count of the depth
function words.fetch(slot, product, slab, step)
    local unit, side = slot.scope.unit, assert(product.words)[slab.side]
    local first = unit:count("term", count.mul(step, TERMS))
    if slab.abreast and slab.is_aligned then
        local at = grid.enter(slot.scope, product.depth, first)
        return fetch_along(at, product, side, slot.registers)
    end
    local index, terms =
        product[slab.side][#product[slab.side]], grid.points(slot.scope, product.depth)
    unit:line("%s = 0;", table.concat(slot.registers, " = "))
    for position = 0, TERMS - 1 do
        local term = unit:count("term", count.add(first, position))
        unit:when(count.mod(terms, TERMS) == 0 or count.below(term, terms), function()
            local at = grid.enter(slot.scope, product.depth, term)
            local packet = Packet.here(at, index, slab.width)
            for i, single in ipairs(packet.scopes) do
                unit:line("%s |= %s;", slot.registers[i], placed(single, side, position))
            end
        end)
    end
end

---@class WordTotals a work-item's sums of each row's and column's bytes, for the zero points
---@field rows string[]
---@field columns string[]

---@param unit Unit
---@param product Product
---@param shape TileShape
---@return WordTotals
function words.totals(unit, product, shape)
    local totals = {}
    for side, other in pairs({ rows = "columns", columns = "rows" }) do
        totals[side] = {}
        for i = 1, product.words and product.words[other].zero and shape[side] or 0 do
            totals[side][i] = unit:variable("i32", "total", 0)
        end
    end
    return totals
end

---Takes a step's words into the totals.
---@param unit Unit
---@param product Product
---@param totals WordTotals
---@param values string[][] of the rows, and of the columns
function words.count(unit, product, totals, values)
    for i, total in ipairs(totals.rows) do
        words.accumulate(unit, product, total, values[1][i], ONES)
    end
    for i, total in ipairs(totals.columns) do
        words.accumulate(unit, product, total, ONES, values[2][i])
    end
end

---Takes the zero points out of a work-item's results, as lib/grouped/epilogue.lua explains.
---@param product Product
---@param totals WordTotals
---@param results Accumulator[][]
---@param enter fun(side: string, which: integer): Scope at one of its rows or columns, from 1
---@param terms Count of the whole sum for just one of those who share a result, else 0
function words.correct(product, totals, results, enter, terms)
    local zeros = {}
    for side, length in pairs({ rows = #results, columns = #results[1] }) do
        local operand = assert(product.words)[side]
        zeros[side] = {}
        for i = 1, operand.zero and length or 0 do
            local value = enter(side, i):value(operand.zero)
            zeros[side][i] = ("%s(u32)%s"):format(operand.adds and "-" or "", value)
        end
    end
    for i, line in ipairs(results) do
        for j, state in ipairs(line) do
            local x, y, parts = zeros.rows[i], zeros.columns[j], { "(u32)" .. state.value }
            parts[#parts + 1] = y and ("%s * %s"):format(y, totals.rows[i])
            parts[#parts + 1] = x and ("%s * %s"):format(x, totals.columns[j])
            parts[#parts + 1] = x and y and ("%s * %s * -(u32)(%s)"):format(x, y, terms)
            if #parts > 1 then
                state.unit:line("%s = (i32)(%s);", state.value, table.concat(parts, " - "))
            end
        end
    end
end

return words
