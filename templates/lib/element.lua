-- The element types: their sizes, limits and literals.

local element = {}

---@class Spelling of the literals in which languages differ
---@field nan table<TypeName, string>
---@field inf table<TypeName, string>
---@field unsigned string the suffix of a u64

---@type Spelling
local CLANG = {
    nan = { f32 = '__builtin_nanf("")', f64 = '__builtin_nan("")' },
    inf = { f32 = "__builtin_inff()", f64 = "__builtin_inf()" },
    unsigned = "ull",
}

---@param name TypeName
---@return integer
function element.bytes(name)
    return name == "bool" and 1 or math.tointeger(name:match("%d+")) // 8
end

---@param name TypeName
---@return boolean
function element.is_float(name)
    return name:sub(1, 1) == "f" or name == "bf16"
end

---@param name TypeName
---@return boolean
function element.is_half(name)
    return name == "f16" or name == "bf16"
end

---@param name TypeName
---@return boolean
function element.is_signed(name)
    return name:sub(1, 1) == "i"
end

---The C type of an element in memory.
---@param name TypeName
---@return TypeName
function element.stored(name)
    return name == "bool" and "u8" or name
end

---The C type of a value. A bool is 0 or 1 in a scalar, and 0 or -1 in each lane of a vector.
---@param name TypeName
---@return TypeName
function element.computed(name)
    return name == "bool" and "i32" or name
end

---The signed integer of the same width, which a vector comparison gives.
---@param name TypeName
---@return TypeName
function element.mask(name)
    return "i" .. element.computed(name):match("%d+")
end

---The lowest and the highest value; the highest u64 as its bits.
---@param name TypeName not "bool"
---@return number, number
function element.limits(name)
    if element.is_float(name) then
        return -math.huge, math.huge
    end
    local bits = 8 * element.bytes(name)
    if element.is_signed(name) then
        return -1 << (bits - 1), -1 >> (65 - bits)
    end
    return 0, -1 >> (64 - bits)
end

---@param name TypeName
---@param value number
---@param spelling Spelling
---@return string
local function float_literal(name, value, spelling)
    local suffix = name == "f32" and "f" or ""
    if value ~= value then
        return spelling.nan[name]
    elseif math.abs(value) == math.huge then
        return (value < 0 and "-" or "") .. spelling.inf[name]
    end
    local digits = (name == "f32" and "%.9g" or "%.17g"):format(value)
    return digits .. (digits:find("[.e]") and "" or ".0") .. suffix
end

---@param name TypeName f16 or bf16
---@param value number one of its values
---@return integer
local function half_bits(name, value)
    local single = string.unpack("I4", string.pack("f", value))
    local sign, size = single >> 16 & 0x8000, math.abs(value)
    if name == "bf16" then
        return single >> 16
    elseif size < 2 ^ -14 then
        return sign | math.floor(size * 2 ^ 24)
    elseif size < math.huge then
        return sign | ((single & 0x7fffffff) - (112 << 23)) >> 13
    end
    return sign | (size == size and 0x7c00 or 0x7e00)
end

---A C constant that can stand as an operand.
---@param name TypeName
---@param value number
---@param spelling Spelling?
---@return string
function element.literal(name, value, spelling)
    spelling = spelling or CLANG
    if element.is_half(name) then
        return ("((%s)0x%04x)"):format(name, half_bits(name, value))
    elseif element.is_float(name) then
        local text = float_literal(name, value, spelling)
        return text:sub(1, 1) == "-" and "(" .. text .. ")" or text
    elseif name == "bool" or name == "i32" and value >= 0 then
        return ("%d"):format(value)
    elseif value == math.mininteger or name == "u64" then
        return ("((%s)0x%x%s)"):format(name, value, spelling.unsigned)
    end
    return ("((%s)%d)"):format(name, value)
end

return element
