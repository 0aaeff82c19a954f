-- Vector loads and stores: whole, partial, strided and streaming. None touches a lane past `live`.
-- Element types here are those in memory, so never "bool".

local Unit = require("lib.unit")
local count = require("lib.count")
local element = require("lib.element")
local shuffle = require("lib.shuffle")

local memory = {}

---The vector type for pointers that are aligned only to an element.
---@param unit Unit
---@param name TypeName
---@param lanes integer
---@return string
local function loose(unit, name, lanes)
    local c_type = unit:type(name, lanes)
    return unit:need(c_type .. "u", function()
        return ("typedef %s %su __attribute__((aligned(1)));"):format(c_type, c_type)
    end)
end

-- For each element size: the letters in x86's masked builtins, and the element that they take.
local X86 = {
    [1] = { "dquqi", "char" },
    [2] = { "dquhi", "short" },
    [4] = { "ups", "float", "ps" },
    [8] = { "upd", "double", "pd" },
}

local INTEGER_LETTERS = { [1] = "b", [2] = "w", [4] = "d", [8] = "q" }

---The kind of vector type that builtins take.
---@param c_element string
---@param bytes integer
---@return string
local function raw(c_element, bytes)
    return ("%s __attribute__((vector_size(%d)))"):format(c_element, bytes)
end

---The bodies of a partial load and store by the target's masks, where it has them.
---@param unit Unit
---@param name TypeName
---@param lanes integer
---@return string? load, string? store
local function masked(unit, name, lanes)
    local features, size = unit.target.features, element.bytes(name)
    local bytes, row = size * lanes, X86[size]
    if bytes < 16 or bytes > unit.target.vector_bytes or not features.avx then
        return nil, nil
    end
    local values =
        { raw = raw(row[2], bytes), kind = row[1] .. 8 * bytes, V = unit:type(name, lanes) }
    if features.avx512bw and features.avx512vl then
        values.mask = lanes == 64 and "live < 64 ? (1ull << live) - 1 : -1ull"
            or "(1ull << live) - 1"
        local load =
            "return ($V)__builtin_ia32_load${kind}_mask((const void *)p, ($raw){0}, $mask);"
        local store = "__builtin_ia32_store${kind}_mask((void *)p, ($raw)v, $mask);"
        return Unit.fill(load, values), Unit.fill(store, values)
    elseif row[3] then
        local mask = element.mask(name)
        values.kind = row[3] .. (bytes == 32 and "256" or "")
        values.raw = raw(size == 4 and "int" or "long long", bytes)
        values.mask = ("%s < (%s)live"):format(shuffle.iota(unit, mask, lanes), mask)
        values.floats = raw(row[2], bytes)
        local load = "return ($V)__builtin_ia32_maskload$kind((const void *)p, ($raw)($mask));"
        local store = "__builtin_ia32_maskstore$kind((void *)p, ($raw)($mask), ($floats)v);"
        return Unit.fill(load, values), Unit.fill(store, values)
    end
    return nil, nil
end

---Whether narrower pieces beat a mask: for a known count that takes just one.
---@param live Count
---@return boolean
local function one_piece(live)
    local known = count.known(live)
    return known ~= nil and known & (known - 1) == 0
end

---@param unit Unit
---@param name TypeName
---@param lanes integer
---@param pieces boolean
---@return string
local function partial_load(unit, name, lanes, pieces)
    local c_type = unit:type(name, lanes)
    local helper = (pieces and "load_pieces_" or "load_part_") .. c_type
    return unit:need(helper, function()
        local body = not pieces and masked(unit, name, lanes)
        if lanes == 1 then
            body = "return live > 0 ? *p : 0;"
        elseif not body then
            local half = lanes // 2
            body = Unit.fill(
                [[if (live == 2 * $half) return $whole;
    const i64 skip = live >= $half ? $half : 0;
    const $H rest = $load(p + skip, live - skip);
    return skip ? $two : $one;]],
                {
                    half = half,
                    H = unit:type(name, half),
                    whole = memory.load(unit, name, lanes, "p"),
                    load = partial_load(unit, name, half, pieces),
                    two = shuffle.join({ memory.load(unit, name, half, "p"), "rest" }, half),
                    one = shuffle.join({ "rest", ("(%s)0"):format(unit:type(name, half)) }, half),
                }
            )
        end
        local pattern = "INLINE %s %s(const %s *p, i64 live) {\n    %s\n}"
        return pattern:format(c_type, helper, name, body)
    end)
end

---@param unit Unit
---@param name TypeName
---@param lanes integer
---@param pieces boolean
---@return string
local function partial_store(unit, name, lanes, pieces)
    local c_type = unit:type(name, lanes)
    local helper = (pieces and "store_pieces_" or "store_part_") .. c_type
    return unit:need(helper, function()
        local body = not pieces and select(2, masked(unit, name, lanes))
        if lanes == 1 then
            body = "if (live > 0) *p = v[0];"
        elseif not body then
            local half = lanes // 2
            body = Unit.fill(
                [[$H rest = $low;
    if (live >= $half) {
        *(${loose} *)p = rest;
        rest = $high, p += $half, live -= $half;
    }
    $store(p, rest, live);]],
                {
                    half = half,
                    H = unit:type(name, half),
                    loose = loose(unit, name, half),
                    store = partial_store(unit, name, half, pieces),
                    low = shuffle.slice("v", 0, half),
                    high = shuffle.slice("v", half, half),
                }
            )
        end
        local pattern = "INLINE void %s(%s *p, %s v, i64 live) {\n    %s\n}"
        return pattern:format(helper, name, c_type, body)
    end)
end

---Contiguous elements; the lanes past `live` are 0.
---@param unit Unit
---@param name TypeName
---@param lanes integer
---@param pointer string
---@param live Count? from 0 to `lanes`; all if nil
---@return string
function memory.load(unit, name, lanes, pointer, live)
    if not live or live == lanes then
        return ("(*(const %s *)(%s))"):format(loose(unit, name, lanes), pointer)
    end
    return ("%s(%s, %s)"):format(partial_load(unit, name, lanes, one_piece(live)), pointer, live)
end

---@param unit Unit
---@param name TypeName
---@param lanes integer
---@param pointer string
---@param value string
---@param live Count?
function memory.store(unit, name, lanes, pointer, value, live)
    if not live or live == lanes then
        unit:line("*(%s *)(%s) = %s;", loose(unit, name, lanes), pointer, value)
    else
        -- AMD's CPUs take a dozen cycles for AVX's masked store, so known counts go in pieces,
        -- and all do where the target is one of them.
        local is_amd = unit.target.name:match("^znver") ~= nil
        local pieces = one_piece(live)
            or not unit.target.features.avx512f and (count.known(live) ~= nil or is_amd)
        unit:line("%s(%s, %s, %s);", partial_store(unit, name, lanes, pieces), pointer, value, live)
    end
end

---Every `step`th element, by whole loads that end at the last one, and shuffles.
---@param unit Unit
---@param name TypeName
---@param lanes integer
---@param step integer
---@return string[] lines
local function spread_loads(unit, name, lanes, step)
    local lines = { ("%s v = 0;"):format(unit:type(name, lanes)) }
    local span = (lanes - 1) * step + 1
    local width =
        math.max(lanes, math.min(16 // element.bytes(name), count.power_of_two(span + 1) // 2))
    for piece = 0, (span - 1) // width do
        local first = math.min(piece * width, span - width)
        local loaded = memory.load(unit, name, width, "p + " .. first)
        local function source(lane)
            return lane * step // width == piece and lane * step - first or nil
        end
        if width > lanes then
            local picked = shuffle.pick(loaded, loaded, lanes, function(lane)
                return source(lane) or -1
            end)
            loaded = ("(%s)%s"):format(unit:type(name, lanes), picked)
        end
        local merged = shuffle.pick("v", loaded, lanes, function(lane)
            return source(lane) and lanes + (width > lanes and lane or source(lane)) or lane
        end)
        lines[#lines + 1] = ("v = %s;"):format(merged)
    end
    lines[#lines + 1] = "return v;"
    return lines
end

---Elements `step` apart; the lanes past `live` are 0.
---@param unit Unit
---@param name TypeName
---@param lanes integer
---@param pointer string
---@param step Count
---@param live Count?
---@return string
function memory.load_strided(unit, name, lanes, pointer, step, live)
    local c_type, known, whole =
        unit:type(name, lanes), count.known(step), not live or live == lanes
    if step == 1 then
        return memory.load(unit, name, lanes, pointer, live)
    elseif whole and step == -1 then
        local forward = memory.load(unit, name, lanes, ("%s - %d"):format(pointer, lanes - 1))
        return shuffle.reverse(forward, lanes)
    elseif whole and known and known >= 2 and known <= math.min(4, lanes // 2) then
        local helper = ("load_every%d_%s"):format(known, c_type)
        return unit:need(helper, function()
            local body = table.concat(spread_loads(unit, name, lanes, known), "\n    ")
            return ("INLINE %s %s(const %s *p) {\n    %s\n}"):format(c_type, helper, name, body)
        end) .. "(" .. pointer .. ")"
    end
    local helper = unit:need("load_strided_" .. c_type, function()
        return Unit.fill(
            [[INLINE $V load_strided_$V(const $T *p, i64 step, i64 live) {
    $V v = 0;
#pragma unroll
    for (int lane = 0; lane < $lanes; lane++) {
        if (lane >= live) break;
        v[lane] = p[lane * step];
    }
    return v;
}]],
            { V = c_type, T = name, lanes = lanes }
        )
    end)
    return ("%s(%s, %s, %s)"):format(helper, pointer, step, live or lanes)
end

---@param unit Unit
---@param name TypeName
---@param lanes integer
---@param pointer string
---@param step Count
---@param value string
---@param live Count?
function memory.store_strided(unit, name, lanes, pointer, step, value, live)
    if step == 1 then
        return memory.store(unit, name, lanes, pointer, value, live)
    end
    local c_type = unit:type(name, lanes)
    local helper = unit:need("store_strided_" .. c_type, function()
        return Unit.fill(
            [[INLINE void store_strided_$V($T *p, i64 step, $V v, i64 live) {
#pragma unroll
    for (int lane = 0; lane < $lanes; lane++) {
        if (lane >= live) break;
        p[lane * step] = v[lane];
    }
}]],
            { V = c_type, T = name, lanes = lanes }
        )
    end)
    unit:line("%s(%s, %s, %s, %s);", helper, pointer, step, value, live or lanes)
end

---Rounds up to an odd number of cache lines, so that runs of this length fall in different sets.
---@generic T: Count
---@param name TypeName
---@param elements T
---@return T
function memory.odd_lines(name, elements)
    local line = 64 // element.bytes(name)
    local lines = count.ceil_div(elements, line)
    return count.mul(count.known(lines) and lines | 1 or lines .. " | 1", line)
end

---Asks for a cache line. The address need not be valid.
---@param unit Unit
---@param pointer string
---@param level integer? the cache to bring it to, by default 1
function memory.prefetch(unit, pointer, level)
    unit:line("__builtin_prefetch(%s, 0, %d);", pointer, 4 - (level or 1))
end

---Keeps the compiler from moving loads, or work on these vector variables, across this point. In
---long unrolled code it would start so much early that registers spill.
---@param unit Unit
---@param variables string[] each fills a register
function memory.settle(unit, variables)
    local operand = unit.target.architecture == "x86_64" and '"+v"(%s)' or '"+w"(%s)'
    local operands = {}
    for i, variable in ipairs(variables) do
        operands[i] = operand:format(variable)
    end
    unit:line('__asm__ volatile("" : %s : : "memory");', table.concat(operands, ", "))
end

---Empties the vector registers, ahead of a loop that needs them all. Else the compiler may keep a
---constant of some outer loop in one, and spill within the inner loop.
---@param unit Unit
function memory.vacate(unit)
    local pattern, registers = unit.target.architecture == "x86_64" and '"xmm%d"' or '"v%d"', {}
    for i = 1, unit.target.vector_registers do
        registers[i] = pattern:format(i - 1)
    end
    local helper = unit:need("vacate_registers", function()
        local body = ('__asm__ volatile("" : : : %s);'):format(table.concat(registers, ", "))
        return ("INLINE void vacate_registers(void) {\n    %s\n}"):format(body)
    end)
    unit:line("%s();", helper)
end

---Stores a whole vector around the caches if it is aligned, else in the usual way.
---@param unit Unit
---@param name TypeName
---@param lanes integer
---@param pointer string
---@param value string
function memory.stream(unit, name, lanes, pointer, value)
    local c_type = unit:type(name, lanes)
    local helper = unit:need("stream_" .. c_type, function()
        local pattern = [[INLINE void stream_$V($T *p, $V v) {
    if (__builtin_expect((u64)p % sizeof v == 0, 1)) {
        __builtin_nontemporal_store(v, ($V *)__builtin_assume_aligned(p, sizeof v));
        __asm__(""); // or LLVM merges the two stores into a plain one
    } else {
        *($loose *)p = v;
    }
}]]
        return Unit.fill(pattern, { V = c_type, T = name, loose = loose(unit, name, lanes) })
    end)
    unit:line("%s(%s, %s);", helper, pointer, value)
end

---Makes streamed stores visible to other threads. A task that streams ends with it.
---@param unit Unit
function memory.fence(unit)
    if unit.target.architecture == "x86_64" then
        unit:line("__builtin_ia32_sfence();")
    end
end

---The lanes of `mask` from contiguous elements, and 0 in the others, which need not exist.
---@param unit Unit
---@param name TypeName
---@param lanes integer
---@param pointer string
---@param mask string a comparison of vectors of `element.mask(name)`
---@return string? # nil if the target has no such load
function memory.load_where(unit, name, lanes, pointer, mask)
    local features, size = unit.target.features, element.bytes(name)
    local bytes, row, c_type = size * lanes, X86[size], unit:type(name, lanes)
    local has_form = features.avx and row[3] or features.avx512bw
    if not has_form or bytes < 16 or bytes > unit.target.vector_bytes then
        return nil
    end
    local c_integer = size == 4 and "int" or size == 8 and "long long" or row[2]
    local integers = ("(%s)(%s)"):format(raw(c_integer, bytes), mask)
    if bytes < 64 and row[3] then
        local pattern = "((%s)__builtin_ia32_maskload%s%s((const void *)(%s), %s))"
        return pattern:format(c_type, row[3], bytes == 32 and "256" or "", pointer, integers)
    end
    local compare = ("__builtin_ia32_cmp%s%d_mask"):format(INTEGER_LETTERS[size], 8 * bytes)
    local bits = ("%s(%s, %s & 0, 4, -1)"):format(compare, integers, integers)
    local pattern = "((%s)__builtin_ia32_load%s%d_mask((const void *)(%s), (%s){0}, %s))"
    return pattern:format(c_type, row[1], 8 * bytes, pointer, raw(row[2], bytes), bits)
end

return memory
