-- NVIDIA's instructions for tensor cores and for the copies that feed them, as C functions around
-- inline PTX. Addresses in local memory are 32-bit numbers. The tests put an emulation in this
-- module's place.

local Unit = require("lib.unit")
local nvptx = require("lib.opencl.nvptx")

local instructions = {}

-- The driver refuses Hopper's own instructions in OpenCL source, so those go through LLVM.
---@type table<string, Specialisation>
instructions.CARDS = {
    mma = { capability = 80 },
    wgmma = { capability = 90, ptx = "sm_90a", dialect = nvptx },
}

---The device's compute capability.
---@param target Target
---@return integer
function instructions.capability(target)
    return target.device.capability
end

---Declares `pool`, which is all of a kernel's local memory, and `origin`, its address.
---@param unit Unit
---@param bytes integer
function instructions.pool(unit, bytes)
    unit:need("UNROLLED", function()
        return '#define UNROLLED _Pragma("unroll")\n#define ROLLED _Pragma("unroll 1")'
    end)
    local declaration = unit.dialect == nvptx and nvptx.LOCAL or "__local"
    unit:line(
        "%s u8 pool[%d] __attribute__((aligned(%d)));",
        declaration,
        bytes,
        unit.dialect == nvptx and 1024 or 128
    )
    unit:line("const u32 origin = (u32)(u64)pool;")
end

-- Each is a parameter list and a body. `$` stands for the variant.
local FUNCTIONS = {
    sync_warp = { "void", [[ASM("bar.warp.sync -1;" ::: "memory");]] },

    -- Copies the first `bytes` of 16, and clears the rest.
    copy_chunk = {
        "u32 to, __global const void *from, i32 bytes",
        [[ASM("cp.async.cg.shared.global [%0], [%1], 16, %2;" :: "r"(to), "l"(from), "r"(bytes));]],
    },
    commit_copies = { "void", [[ASM("cp.async.commit_group;" ::: "memory");]] },
    await_copies_but = { "void", [[ASM("cp.async.wait_group $;" ::: "memory");]] },

    -- Four matrices of 8 x 8 pairs of bytes. Lane l names row l % 8 of matrix l / 8, and gets from
    -- each matrix the word l % 4 of row l / 4, after transposing if the variant is ".trans".
    load_matrices = {
        "u32 *m, u32 row",
        [[ASM("ldmatrix.sync.aligned.m8n8.x4$.shared.b16 {%0, %1, %2, %3}, [%4];"
        : "=r"(m[0]), "=r"(m[1]), "=r"(m[2]), "=r"(m[3]) : "r"(row) : "memory");]],
    },
    round_to_tf32 = {
        "u32 *x",
        [[__asm__("cvt.rna.tf32.f32 %0, %1;" : "=r"(*x) : "f"(as_float(*x)));]],
    },

    -- An arrival is a barrier in local memory that flips when the bytes that it expects are there.
    start_arrival = {
        "u32 arrival",
        [[ASM("mbarrier.init.shared::cta.b64 [%0], 1;" :: "r"(arrival) : "memory");
    ASM("fence.proxy.async.shared::cta;" ::: "memory");]],
    },
    expect_bytes = {
        "u32 arrival, u32 bytes",
        [[ASM("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
        :: "r"(arrival), "r"(bytes) : "memory");]],
    },
    await_arrival = {
        "u32 arrival, u32 phase",
        [[ASM("{\n.reg .pred done;\nagain:\n"
        "mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n@!done bra again;\n}"
        :: "r"(arrival), "r"(phase) : "memory");]],
    },

    -- Copies a box of the map's array, swizzled, with zeros for what lies outside.
    copy_box = {
        "u32 to, __global const u8 *map, i32 along, i32 line, i32 matrix, u32 arrival",
        [[ASM("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes "
        "[%0], [%1, {%2, %3, %4}], [%5];"
        :: "r"(to), "l"(map), "r"(along), "r"(line), "r"(matrix), "r"(arrival) : "memory");]],
    },

    begin_products = { "void", [[ASM("wgmma.fence.sync.aligned;" ::: "memory");]] },
    commit_products = { "void", [[ASM("wgmma.commit_group.sync.aligned;" ::: "memory");]] },
    await_products_but = { "void", [[ASM("wgmma.wait_group.sync.aligned $;" ::: "memory");]] },

    -- Keeps the compiler from reading so many sums before the products have been awaited.
    hold_sums = {
        "f32 *sums",
        [[UNROLLED for (int i = 0; i < $; i++) ASM("" : "+f"(sums[i]) :: "memory");]],
    },
}

---@param unit Unit
---@param name string
---@param parameters string
---@param body string
---@return string name
local function define(unit, name, parameters, body)
    return unit:need(name, function()
        local text = body:gsub("ASM%(", "__asm__ volatile(")
        return ("INLINE void %s(%s) {\n    %s\n}"):format(name, parameters, text)
    end)
end

---Defines one of the functions above.
---@param unit Unit
---@param name string
---@param variant (string|integer)?
---@return string # its C name
function instructions.need(unit, name, variant)
    local parameters, body = table.unpack(FUNCTIONS[name])
    local suffix = tostring(variant or ""):gsub("^%.?(.)", "_%1")
    return define(unit, name .. suffix, parameters, (body:gsub("%$", variant or "")))
end

---@param from integer
---@param length integer
---@param pattern string
---@return string
local function numbered(from, length, pattern)
    local items = {}
    for i = 1, length do
        items[i] = pattern:format(from + i - 1)
    end
    return table.concat(items, ", ")
end

---Defines `f(sums, a, b)`, in which a warp adds the product of 16 rows and 8 columns over 32 bytes
---of depth. The fragments are as `load_matrices` gives them.
---@param unit Unit
---@param format TensorFormat
---@return string
function instructions.warp_product(unit, format)
    local body = [[ASM("mma.sync.aligned.m16n8k$depth.row.col.f32.$format.$format.f32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : $sums : $a, "r"(b[0]), "r"(b[1]));]]
    return define(
        unit,
        "add_product",
        "f32 *sums, const u32 *a, const u32 *b",
        Unit.fill(body, {
            depth = format == "tf32" and 8 or 16,
            format = format,
            sums = numbered(0, 4, '"+f"(sums[%d])'),
            a = numbered(0, 4, '"r"(a[%d])'),
        })
    )
end

---Defines `f(sums, a, b)`, in which four warps start to add the product of 64 rows and `columns`
---over 32 bytes of depth. `a` and `b` are descriptors of local memory.
---@param unit Unit
---@param format TensorFormat
---@param columns integer
---@param operands TensorOperand[]
---@return string
function instructions.group_product(unit, format, columns, operands)
    local body = [[ASM("wgmma.mma_async.sync.aligned.m64n${columns}k$depth.f32.$format.$format "
        "{$places}, $descriptors, 1, 1, 1$transposes;"
        : $sums : "l"(a), "l"(b));]]
    local transposes = (", %d, %d"):format(
        operands[1].along_depth and 0 or 1,
        operands[2].along_depth and 0 or 1
    )
    return define(
        unit,
        "start_product",
        "f32 *sums, u64 a, u64 b",
        Unit.fill(body, {
            columns = columns,
            depth = format == "tf32" and 8 or 16,
            format = format,
            places = numbered(0, columns // 2, "%%%d"),
            descriptors = numbered(columns // 2, 2, "%%%d"),
            transposes = format == "tf32" and "" or transposes,
            sums = numbered(0, columns // 2, '"+f"(sums[%d])'),
        })
    )
end

-- The host has no way to encode a tensor map without CUDA, so a warp fills in a draft.
local MAP = [[
#define SET(field, value) ASM("tensormap.replace.tile." field ";" :: "r"(at), value : "memory")
#define SET32(field, rest, value) SET(field ".shared::cta.b1024.b32 [%0], " rest, "r"(value))
#define SET64(field, rest, value) SET(field ".shared::cta.b1024.b64 [%0], " rest, "l"(value))
    const u32 at = (u32)(u64)draft, lane = get_local_id(0) % 32;
    ((__local u32 *)draft)[lane] = 0;
    sync_warp();
    if (lane == 0) {
        SET64("global_address", "%1", data);
        SET32("rank", "%1", 2);
        SET32("box_dim", "0, %1", $box_length);
        SET32("box_dim", "1, %1", box_lines);
        SET32("box_dim", "2, %1", 1);
        SET32("global_dim", "0, %1", length);
        SET32("global_dim", "1, %1", lines);
        SET32("global_dim", "2, %1", matrices);
        SET64("global_stride", "0, %1", pitch * sizeof *data);
        SET64("global_stride", "1, %1", stride * sizeof *data);
        SET32("element_stride", "0, %1", 1);
        SET32("element_stride", "1, %1", 1);
        SET32("element_stride", "2, %1", 1);
        SET32("elemtype", "$code", 0);
        SET32("interleave_layout", "0", 0);
        SET32("swizzle_mode", "3", 0);
        SET32("fill_mode", "0", 0);
    }
    sync_warp();
    ASM("tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned "
        "[%0], [%1], 128;" :: "l"(map), "r"(at) : "memory");
    ASM("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" :: "l"(map) : "memory");
    ASM("cp.async.bulk.commit_group;\ncp.async.bulk.wait_group.read 0;" ::: "memory");]]
local ELEMENT_CODES = { f16 = 6, bf16 = 10, tf32 = 11 }
instructions.MAP_BYTES = 128

---Defines `f(map, draft, data, length, lines, matrices, pitch, stride, box_lines)`, in which a warp
---describes a matrix to the copy engine, for its own later copies. A box is 128 bytes long.
---@param unit Unit
---@param format TensorFormat
---@param operand TensorOperand
---@return string
function instructions.map_maker(unit, format, operand)
    instructions.need(unit, "sync_warp")
    local parameters = "__global u8 *map, __local u8 *draft, __global const %s *data, u32 length,\n"
        .. "    u32 lines, u32 matrices, u64 pitch, u64 stride, u32 box_lines"
    local body = Unit.fill(MAP, { box_length = operand.per_line, code = ELEMENT_CODES[format] })
    return define(unit, "make_map", parameters:format(operand.type), body)
end

return instructions
