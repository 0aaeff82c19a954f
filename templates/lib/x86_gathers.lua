-- C functions for the gathers and permutations of AVX2 and AVX-512.

local Unit = require("lib.unit")
local element = require("lib.element")
local memory = require("lib.memory")
local operations = require("lib.operations")

local gathers = {}

---Whether the target can gather such a vector.
---@param unit Unit
---@param name TypeName
---@param lanes integer
---@return boolean
function gathers.exist(unit, name, lanes)
    local bytes = element.bytes(name) * lanes
    return unit.target.features.avx2 == true
        and element.bytes(name) >= 4
        and bytes >= 32
        and bytes <= unit.target.vector_bytes
end

local HELPER = [[INLINE $V gather_$V(const void *p, $I places, $I mask, $V rest) {
    typedef $real reals __attribute__((vector_size(sizeof rest)));
    typedef int ints __attribute__((vector_size(sizeof places)));
    return ($V)__builtin_ia32_gather$kind((reals)rest, p, (ints)places, $mask, $size);
}]]

---A function that gives the elements at `places` in the lanes of `mask`, and `rest` in the others.
---@param unit Unit
---@param name TypeName
---@param lanes integer
---@return string
function gathers.anywhere(unit, name, lanes)
    local size, c_type = element.bytes(name), unit:type(name, lanes)
    return unit:need("gather_" .. c_type, function()
        local v = { V = c_type, I = unit:type("i32", lanes), size = size }
        v.real = size == 4 and "float" or "double"
        if size * lanes == 32 then
            v.kind = size == 4 and "d_ps256" or "d_pd256"
            v.mask = "(reals)" .. operations.convert(unit, element.mask(name), lanes, "mask")
        else
            v.kind = size == 4 and "siv16sf" or "siv8df"
            v.mask = ("__builtin_ia32_cmpd%d_mask((ints)mask, (ints){0}, 4, -1)"):format(32 * lanes)
        end
        return Unit.fill(HELPER, v)
    end)
end

-- Takes the elements from one or two vectors of the line, if they lie that close together.
local NEARBY = [[INLINE $V nearby_$V(const $T *p, $I places, i64 n) {
    typedef int ints __attribute__((vector_size(sizeof places)));
    const i32 first = lesser(places[0], n - 2 * $lanes);
    const $U steps = ($U)(places - first);
    if (first >= 0 && !__builtin_reduce_or(steps >= 2 * $lanes)) {
        const ints low = $permute((ints)$low, (ints)steps);
        if (!__builtin_reduce_or(steps >= $lanes)) return ($V)low;
        const ints high = $permute((ints)$high, (ints)steps);
        return steps < $lanes ? ($V)low : ($V)high;
    }
    return $gather(p, places, ($I)-1, ($V)0);
}]]

---A function that gives the elements at `places`, all of which lie in a line of `n`.
---@param unit Unit
---@param name TypeName of four bytes
---@param lanes integer
---@return string
function gathers.nearby(unit, name, lanes)
    local c_type = unit:type(name, lanes)
    return unit:need("nearby_" .. c_type, function()
        return Unit.fill(NEARBY, {
            V = c_type,
            T = name,
            I = unit:type("i32", lanes),
            U = unit:type("u32", lanes),
            lanes = lanes,
            permute = "__builtin_ia32_permvarsi" .. 32 * lanes,
            low = memory.load(unit, name, lanes, "p + first"),
            high = memory.load(unit, name, lanes, "p + first + " .. lanes),
            gather = gathers.anywhere(unit, name, lanes),
        })
    end)
end

return gathers
