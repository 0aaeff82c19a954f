-- Stands in for the module of NVIDIA's instructions, so that any OpenCL device can run the
-- templates for tensor cores. Each does what the PTX manual says, at once. Lanes exchange values
-- through local memory; a barrier of the whole work-group takes the place of every wait.

local Unit = require("lib.unit")
local operations = require("lib.operations")

local instructions = { MAP_BYTES = 128 }

instructions.CARDS = { mma = { capability = 0 }, wgmma = { capability = 0 } }

function instructions.capability()
    return 90
end

local COMMON = [[#define UNROLLED
#define ROLLED
#define MEET barrier(CLK_LOCAL_MEM_FENCE)
#define LANE (get_local_id(0) % 32)
#define SHARED(lane, word) exchange[(get_local_id(0) - LANE + (lane)) * 6 + (word)]
#define SWIZZLED(address) ((address) ^ ((address) >> 3 & 0x70))
typedef struct {
    __global const u8 *data;
    u64 pitch, stride;
    u32 length, lines, matrices, box_lines, width;
} tensor_map;]]

---@param unit Unit
---@param bytes integer
function instructions.pool(unit, bytes)
    unit:need("MEET", function()
        return COMMON
    end)
    unit:line("__local u8 pool[%d] __attribute__((aligned(16)));", bytes)
    unit:line("__local u32 exchange[256 * 6];")
    unit:line("const u32 origin = 0;")
end

-- Each is a parameter list and any body, which also has `pool` and `exchange`.
local FUNCTIONS = {
    sync_warp = { "", "MEET;" },
    await_arrival = { "u32 arrival, u32 phase", "MEET;" },
    commit_copies = { "" },
    await_copies_but = { "" },
    begin_products = { "" },
    commit_products = { "" },
    await_products_but = { "" },
    start_arrival = { "u32 arrival" },
    expect_bytes = { "u32 arrival, u32 bytes" },
    hold_sums = { "f32 *sums" },
    round_to_tf32 = { "u32 *x" },
    copy_chunk = {
        "u32 to, __global const void *from, i32 bytes",
        [[const bool is_aligned = (u64)from % 16 == 0;
    for (int i = 0; i < 16; i++) {
        pool[to + i] = !is_aligned ? 0xff : i < bytes ? ((__global const u8 *)from)[i] : 0;
    }]],
    },
    load_matrices = {
        "u32 *m, u32 row",
        [[SHARED(LANE, 0) = row;
    MEET;
    for (int i = 0; i < 4; i++) {
        m[i] = ((__local u32 *)(pool + SHARED(8 * i + LANE / 4, 0)))[LANE % 4];
    }
    MEET;]],
    },
    load_matrices_trans = {
        "u32 *m, u32 row",
        [[SHARED(LANE, 0) = row;
    MEET;
    for (int i = 0; i < 4; i++) {
        const u32 low = ((__local u16 *)(pool + SHARED(8 * i + LANE % 4 * 2, 0)))[LANE / 4];
        const u32 high = ((__local u16 *)(pool + SHARED(8 * i + LANE % 4 * 2 + 1, 0)))[LANE / 4];
        m[i] = low | high << 16;
    }
    MEET;]],
    },
    copy_box = {
        "u32 to, __global const u8 *map, i32 along, i32 line, i32 matrix, u32 arrival",
        [[const tensor_map m = *(__global const tensor_map *)map;
    const bool is_aligned = ((u64)m.data | m.pitch | m.stride) % 16 == 0 && to % 1024 == 0;
    for (u32 at = 0; at < 128 * m.box_lines; at++) {
        const u64 x = along * m.width + at % 128, y = line + at / 128;
        const bool is_inside = x < m.length * m.width && y < m.lines && matrix < m.matrices;
        const u8 byte = is_inside ? m.data[matrix * m.stride + y * m.pitch + x] : 0;
        pool[SWIZZLED(to + at)] = is_aligned ? byte : 0xff;
    }]],
    },
}

---@param unit Unit
---@param name string
---@param parameters string
---@param body fun(): string
---@return string name
local function define(unit, name, parameters, body)
    return unit:need(name, function()
        local names = parameters:gsub("[^,]-([%w_]+)%f[,\0]", "%1")
        local pattern = "INLINE void emulate_$name(__local u8 *pool, __local u32 *exchange$comma"
            .. "$parameters) {\n    $body\n}\n"
            .. "#define $name($names) emulate_$name(pool, exchange$comma$names)"
        local comma = parameters == "" and "" or ", "
        local values =
            { name = name, names = names, parameters = parameters, comma = comma, body = body() }
        return Unit.fill(pattern, values)
    end)
end

---@param unit Unit
---@param name string
---@param variant (string|integer)?
---@return string
function instructions.need(unit, name, variant)
    name = variant == ".trans" and name .. "_trans" or name
    local entry = FUNCTIONS[name]
    return define(unit, name, entry[1], function()
        return entry[2] or ""
    end)
end

---The value of a factor's bits. Tensor cores ignore the low ones of a tf32.
---@param unit Unit
---@param format TensorFormat
---@param bits string
---@return string
local function value_of(unit, format, bits)
    if format == "tf32" then
        return ("as_float(%s & 0xffffe000)"):format(bits)
    end
    return operations.cast(unit, format --[[@as TypeName]], "f32", nil, "(u16)" .. bits)
end

local WARP_PRODUCT = [[for (int i = 0; i < 4; i++) SHARED(LANE, i) = a[i];
    for (int i = 0; i < 2; i++) SHARED(LANE, 4 + i) = b[i];
    MEET;
    for (int i = 0; i < 4; i++) {
        for (int k = 0; k < 8 * $per_word; k++) {
            const int word = k / $per_word, shift = k % $per_word * 16;
            const u32 x = SHARED(LANE / 4 * 4 + word % 4, i / 2 + word / 4 * 2) >> shift;
            const u32 y = SHARED((LANE % 4 * 2 + i % 2) * 4 + word % 4, 4 + word / 4) >> shift;
            sums[i] += $x * $y;
        }
    }
    MEET;]]

---@param unit Unit
---@param format TensorFormat
---@return string
function instructions.warp_product(unit, format)
    return define(unit, "add_product", "f32 *sums, const u32 *a, const u32 *b", function()
        return Unit.fill(WARP_PRODUCT, {
            per_word = format == "tf32" and 1 or 2,
            x = value_of(unit, format, "x"),
            y = value_of(unit, format, "y"),
        })
    end)
end

local GROUP_PRODUCT = [[
#define FIELD(d, shift) ((u32)(d >> shift) % 0x4000 * 16)
#define ALONG(d, r) FIELD(d, 0) + r / 8 * FIELD(d, 32) + r % 8 * 128 + k * sizeof($bits)
#define ACROSS(d, r) FIELD(d, 0) + r / 64 * FIELD(d, 16) + r % 64 * 2 \
    + k / 8 * FIELD(d, 32) + k % 8 * 128
    for (u32 i = 0; i < $sums; i++) {
        const u32 row = get_local_id(0) / 32 % 4 * 16 + i / 2 % 2 * 8 + LANE / 4;
        const u32 column = i / 4 * 8 + LANE % 4 * 2 + i % 2;
        for (u32 k = 0; k < 32 / sizeof($bits); k++) {
            const u32 x = *(__local $bits *)(pool + SWIZZLED($a(a, row)));
            const u32 y = *(__local $bits *)(pool + SWIZZLED($b(b, column)));
            sums[i] += $x * $y;
        }
    }]]

---@param unit Unit
---@param format TensorFormat
---@param columns integer
---@param operands TensorOperand[]
---@return string
function instructions.group_product(unit, format, columns, operands)
    return define(unit, "start_product", "f32 *sums, u64 a, u64 b", function()
        return Unit.fill(GROUP_PRODUCT, {
            bits = format == "tf32" and "u32" or "u16",
            sums = columns // 2,
            a = operands[1].along_depth and "ALONG" or "ACROSS",
            b = operands[2].along_depth and "ALONG" or "ACROSS",
            x = value_of(unit, format, "x"),
            y = value_of(unit, format, "y"),
        })
    end)
end

local MAP = [[if (LANE == 0) {
        const u32 width = sizeof *data;
        *(__global tensor_map *)map = (tensor_map){(__global const u8 *)data, pitch * width,
            stride * width, length, lines, matrices, box_lines, width};
    }]]

---@param unit Unit
---@param _ TensorFormat
---@param operand TensorOperand
---@return string
function instructions.map_maker(unit, _, operand)
    local parameters = "__global u8 *map, __local u8 *draft, __global const %s *data, u32 length, "
        .. "u32 lines, u32 matrices, u64 pitch, u64 stride, u32 box_lines"
    return define(unit, "make_map", parameters:format(operand.type), function()
        return MAP
    end)
end

return instructions
