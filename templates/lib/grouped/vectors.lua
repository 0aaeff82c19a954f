-- Products of words in vector registers: the instructions, and the loops of a register tile.
-- Everything here is a helper function over memory that is already in order.

local Unit = require("lib.unit")
local element = require("lib.element")
local form = require("lib.grouped.form")
local memory = require("lib.memory")

---@class WordProduct
---@field engine GroupedEngine not "tiles"
---@field rows TypeName
---@field columns TypeName
---@field type TypeName of the sums

---@class WordTile
---@field rows integer
---@field panels integer
---@field unroll integer
---@field stride integer from one row of its sums to the next

---@class WordOperands C text. A row is contiguous, and a panel has 16 words for each step.
---@field rows string
---@field row_stride Count in elements
---@field columns string
---@field panel_stride Count in elements
---@field steps Count

local vectors = {}

-- Each adds the products within the words of `a` and `b` to `sum`. They are assembly so that LLVM
-- neither splits them nor regroups the sums, which would spill.
local X86 = '__asm__ volatile("%s %%2, %%1, %%0" : "+v"(sum) : "v"(%s), "v"(%s));'
local NEON = '__asm__ volatile("%sdot %%0.4s, %%2.16b, %%1.4b[0]" : "+w"(sum) : "w"(%s), "w"(b));'
local PAIRS = [[sum += ($V)__builtin_ia32_pmaddwd$bits(($H)a, ($H)b);
    __asm__ volatile("" : "+v"(sum));]]

---@param unit Unit
---@param product WordProduct
---@return string
local function instruction(unit, product)
    local target = unit.target
    local lanes = target.vector_bytes // 4
    local prefix = lanes == 16 and "" or "%{vex%} "
    if product.type == "f32" then
        local widened = Unit.fill("sum += ($V)a * ($V)b;", { V = unit:type("f32", lanes) })
        return product.engine == "dot" and X86:format("vdpbf16ps", "a", "b") or widened
    elseif target.architecture == "aarch64" then
        return NEON:format(product.rows == "u8" and "u" or "s", "a[0]")
    elseif product.engine == "dot" then
        local unsigned = product.rows == "u8"
        return X86:format(prefix .. "vpdpbusd", unsigned and "a" or "b", unsigned and "b" or "a")
    elseif target.features[lanes == 16 and "avx512vnni" or "avxvnni"] then
        return X86:format(prefix .. "vpdpwssd", "a", "b")
    end
    local types =
        { V = unit:type("i32", lanes), H = unit:type("i16", 2 * lanes), bits = 32 * lanes }
    return Unit.fill(PAIRS, types)
end

---@param product WordProduct
---@return string
local function name_of(product)
    return ("%s_%s_%s"):format(product.engine, product.rows, product.columns)
end

---The function of a sum and two vectors of words.
---@param unit Unit
---@param product WordProduct
---@return string
local function accumulate(unit, product)
    local name, lanes = name_of(product), unit.target.vector_bytes // 4
    return unit:need(name, function()
        return Unit.fill("INLINE $V $name($V sum, $W a, $W b) {\n    $body\n    return sum;\n}", {
            V = unit:type(product.type, lanes),
            W = unit:type("i32", lanes),
            name = name,
            body = instruction(unit, product),
        })
    end)
end

---The even (`half` 0) or odd elements of a vector of words, twice as wide.
---@param unit Unit
---@param name TypeName
---@param half integer
---@param words string
---@return string
local function widen(unit, name, half, words)
    if name == "bf16" then
        return (half == 0 and "(%s << 16)" or "(%s & -65536)"):format(words)
    end
    local lanes = unit.target.vector_bytes // 4
    return Unit.fill("($W)(($H)$words << $up >> 8)", {
        W = unit:type("i32", lanes),
        H = unit:type(name == "u8" and "u16" or "i16", 2 * lanes),
        words = words,
        up = 8 - 8 * half,
    })
end

-- AMD's CPUs spend a vector pipe on the integer broadcast, but not on the float one.
local BROADCAST = [[INLINE $W broadcast_word(const i32 *p) {
    $W words;
    __asm__("vbroadcastss %1, %0" : "=v"(words) : "m"(*p));
    return words;
}]]

---@param unit Unit
---@param pointer string
---@return string # the word there, in every lane
local function broadcast(unit, pointer)
    local words = unit:type("i32", unit.target.vector_bytes // 4)
    if not unit.target.features.avx2 then
        return ("(%s)%s[0]"):format(words, memory.load(unit, "i32", 1, pointer))
    end
    local helper = unit:need("broadcast_word", function()
        return Unit.fill(BROADCAST, { W = words })
    end)
    return ("%s(%s)"):format(helper, pointer)
end

---The registers that a tile needs.
---@param target Target
---@param engine GroupedEngine
---@param rows integer
---@param panels integer
---@return integer
function vectors.registers(target, engine, rows, panels)
    local width = panels * 64 // target.vector_bytes
    return rows * width + math.min(rows, width) + (engine == "dot" and 1 or 2)
end

---The lines of one step, or of one half of it. The tile's shorter side waits in registers.
---@param unit Unit
---@param product WordProduct
---@param tile WordTile
---@param half integer?
---@param add fun(line: string, ...: string|integer)
local function write_step(unit, product, tile, half, add)
    local lanes = unit.target.vector_bytes // 4
    local width = tile.panels * form.PANEL // lanes
    local rows_are_wide = element.bytes(product.rows) > element.bytes(product.columns)
    local function row(i)
        local word = rows_are_wide and "2 * step + " .. half or "step"
        local pointer = ("(const i32 *)(rows + %d * row_stride) + %s"):format(i, word)
        local value = broadcast(unit, pointer)
        return half and not rows_are_wide and widen(unit, product.rows, half, value) or value
    end
    local function column(j)
        local pattern = "(const i32 *)(columns + %d * panel_stride) + 16 * step + %d"
        local pointer = pattern:format(j * lanes // form.PANEL, j * lanes % form.PANEL)
        local value = memory.load(unit, "i32", lanes, pointer)
        return half and widen(unit, product.columns, half, value) or value
    end
    local by_row = tile.rows >= width
    for outer = 0, math.max(tile.rows, width) - 1 do
        for inner = 0, math.min(tile.rows, width) - 1 do
            local i, j = by_row and outer or inner, by_row and inner or outer
            if j == 0 then
                add("        a%d = %s;", i, row(i))
            end
            if i == 0 then
                add("        b%d = %s;", j, column(j))
            end
            add(
                "        s%d_%d = %s(s%d_%d, a%d, b%d);",
                i,
                j,
                accumulate(unit, product),
                i,
                j,
                i,
                j
            )
        end
    end
    if half then
        add('        __asm__ volatile("" : : : "memory"); // reloading takes no register')
    end
end

local TILE_HEAD = [[OUTLINE void $name(const $R *rows, i64 row_stride, const $C *columns,
        i64 panel_stride, i64 steps, $T *sums) {]]

---@param unit Unit
---@param name string
---@param product WordProduct
---@param tile WordTile
---@return string
local function define_tile(unit, name, product, tile)
    local lanes = unit.target.vector_bytes // 4
    local names = { name = name, T = product.type }
    names.R, names.C = unit:type(product.rows), unit:type(product.columns)
    local lines, stores = { Unit.fill(TILE_HEAD, names) }, {}
    local function add(line, ...)
        lines[#lines + 1] = line:format(...)
    end
    local sums, words = unit:type(product.type, lanes), unit:type("i32", lanes)
    for i = 0, tile.rows - 1 do
        add("    %s a%d;", words, i)
        for j = 0, tile.panels * form.PANEL // lanes - 1 do
            add(
                i == 0 and "    %s s%d_%d = 0;\n    %s b%d;" or "    %s s%d_%d = 0;",
                sums,
                i,
                j,
                words,
                j
            )
            local place = i * tile.stride + j * lanes
            stores[#stores + 1] = ("    *(%s *)(sums + %d) = s%d_%d;"):format(sums, place, i, j)
        end
    end
    add("#pragma unroll %d\n    for (i64 step = 0; step < steps; step++) {", tile.unroll)
    write_step(unit, product, tile, product.engine == "widened" and 0 or nil, add)
    if product.engine == "widened" then
        write_step(unit, product, tile, 1, add)
    end
    add("    }\n%s\n}", table.concat(stores, "\n"))
    return table.concat(lines, "\n")
end

---Adds a line that multiplies a tile over the whole depth. Wide rows of "widened" bytes hold the
---terms of a step in the order 0, 2, 1, 3.
---@param unit Unit
---@param product WordProduct
---@param tile WordTile
---@param operands WordOperands
---@param sums string aligned to 64 bytes
function vectors.multiply(unit, product, tile, operands, sums)
    local name = ("%s_%dx%d"):format(name_of(product), tile.rows, tile.panels * form.PANEL)
    unit:need(name, function()
        return define_tile(unit, name, product, tile)
    end)
    unit:line(
        "%s(%s, %s, %s, %s, %s, %s);",
        name,
        operands.rows,
        operands.row_stride,
        operands.columns,
        operands.panel_stride,
        operands.steps,
        sums
    )
end

---The product of elements of this type with ones, as the rows.
---@param target Target
---@param name TypeName an integer
---@return WordProduct
function vectors.with_ones(target, name)
    local mixed = target.architecture == "x86_64" and name ~= "i16"
    return {
        engine = name == "i16" and "pairs" or "dot",
        rows = mixed and form.opposite(name) or name,
        columns = name,
        type = "i32",
    }
end

local TOTAL = [[INLINE i32 total_$T(const $T *p, i64 length) {
    const $W ones = ($W)($V)1;
    $W sum = 0;
    for (; length >= $lanes; length -= $lanes, p += $lanes) sum = $add(sum, ones, ($W)$whole);
    if (length > 0) sum = $add(sum, ones, ($W)$part);
    return __builtin_reduce_add(sum);
}]]

---The sum of contiguous integers.
---@param unit Unit
---@param name TypeName
---@param pointer string
---@param length Count
---@return string
function vectors.total(unit, name, pointer, length)
    local helper = unit:need("total_" .. name, function()
        local lanes = unit.target.vector_bytes // element.bytes(name)
        local values = { T = name, V = unit:type(name, lanes), lanes = lanes }
        values.whole = memory.load(unit, name, lanes, "p")
        values.part = memory.load(unit, name, lanes, "p", "length")
        values.W = unit:type("i32", unit.target.vector_bytes // 4)
        values.add = accumulate(unit, vectors.with_ones(unit.target, name))
        return Unit.fill(TOTAL, values)
    end)
    return ("%s(%s, %s)"):format(helper, pointer, length)
end

return vectors
