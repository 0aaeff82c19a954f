-- The kernel of `opencl/mma`: the copies into the ring of slabs, and each warp's products.

local Operand = require("lib.opencl.tensor.operand")
local Program = require("lib.opencl.program")
local count = require("lib.count")
local instructions = require("lib.opencl.tensor.instructions")
local results = require("lib.opencl.tensor.results")

local mma = {}

local LINE_BYTES, CHUNKS = Operand.LINE_BYTES, Operand.LINE_BYTES // 16
local BLOCK = 64 -- lines of a block that lies across the depth

---@param point Point
---@return integer
function mma.work_items(point)
    return 32 * (point.rows // point.warp_rows) * (point.columns // point.warp_columns)
end

---@param point Point
---@return integer
function mma.local_bytes(point)
    return point.stages * (point.rows + point.columns) * LINE_BYTES
end

---Copies the work-item's chunks of one operand's slab.
---@param unit Unit
---@param job TensorJob
---@param operand TensorOperand
---@param matrix TensorMatrix
---@param tile TensorTile
---@param to string
local function copy_operand(unit, job, operand, matrix, tile, to)
    local length, lines = job.point[operand.side], mma.work_items(job.point) // CHUNKS
    local own, bytes = tile[operand.side], 16 // operand.per_chunk
    local own_points = operand.along_depth and matrix.lines or matrix.length
    local depth = operand.along_depth and matrix.length or matrix.lines
    local whole = count.mod(own_points, length) == 0
        and count.mod(depth, operand.per_line) == 0
        and job.point.split == 1
    local head = ("UNROLLED for (i32 first = 0; first < %d; first += %d)"):format(length, lines)
    unit:block(head, function()
        local along, line = "depth", own .. " + first"
        if not operand.along_depth then
            along = ("%s + first / %d * %d"):format(own, BLOCK, BLOCK)
            line = ("depth + first %% %d"):format(BLOCK)
        end
        unit:line("const i32 along = %s + item %% %d * %d;", along, CHUNKS, operand.per_chunk)
        unit:line("const i32 line = %s + item / %d;", line, CHUNKS)
        local inside = ("line < %s ? %d * clamp((i32)%s - along, 0, %d) : 0"):format(
            matrix.lines,
            bytes,
            matrix.length,
            operand.per_chunk
        )
        local from = ("%s + %s * %s + line * %s + along"):format(
            matrix.pointer,
            tile.batch,
            matrix.stride,
            matrix.pitch
        )
        local copy = instructions.need(unit, "copy_chunk")
        local taken = whole and 16 or inside
        unit:line("%s(%s + first * %d, %s, %s);", copy, to, LINE_BYTES, from, taken)
    end)
end

---Loads 16 rows (or columns) by a quarter of the slab's depth, as four matrices. The instruction
---wants the rows' halves to change first, and the columns' last.
---@param unit Unit
---@param operand TensorOperand
---@param fragment string
---@param slab string
---@param first string the first row's number in the tile
local function load_fragment(unit, operand, fragment, slab, first)
    local own_half, depth_half = "lane / 8 % 2", "lane / 16"
    if operand.side == "columns" then
        own_half, depth_half = depth_half, own_half
    end
    local halves = "const u32 own = %s + 8 * (%s), deep = 2 * quarter + %s;"
    unit:line(halves, first, own_half, depth_half)
    if operand.along_depth then
        unit:line("const u32 line = own + lane % 8, chunk = deep;")
    else
        local pattern =
            "const u32 line = own / %d * %d + 8 * deep + lane %% 8, chunk = own / 8 %% 8;"
        unit:line(pattern, BLOCK, BLOCK)
    end
    local load =
        instructions.need(unit, "load_matrices", not operand.along_depth and ".trans" or nil)
    local call = "%s(%s, %s + line * %d + (chunk ^ lane %% 8) * 16);"
    unit:line(call, load, fragment, slab, LINE_BYTES)
    if operand.type == "f32" then
        local round = instructions.need(unit, "round_to_tf32")
        unit:line("UNROLLED for (i32 word = 0; word < 4; word++) %s(%s + word);", round, fragment)
    end
end

---@param unit Unit
---@param job TensorJob
---@param share WarpShare
local function multiply_slab(unit, job, share)
    local function unrolled(variable, trips, body)
        local head = "UNROLLED for (i32 %s = 0; %s < %d; %s++)"
        unit:block(head:format(variable, variable, trips, variable), body)
    end
    unit:line("const u32 slab = origin + stage * %d;", job.stage_bytes)
    unrolled("quarter", 4, function()
        unit:line("u32 a[%d][4], b[%d][4];", share.blocks, share.columns // 16)
        unrolled("i", share.blocks, function()
            load_fragment(unit, job.operands[1], "a[i]", "slab", share.top .. " + 16 * i")
        end)
        unrolled("j", share.columns // 16, function()
            local slab = "slab + " .. job.point.rows * LINE_BYTES
            load_fragment(unit, job.operands[2], "b[j]", slab, share.left .. " + 16 * j")
        end)
        unrolled("i", share.blocks, function()
            unrolled("j", share.columns // 8, function()
                local product = instructions.warp_product(unit, job.product.format)
                unit:line("%s(sums[i] + 4 * j, a[i], b[j / 2] + j %% 2 * 2);", product)
            end)
        end)
    end)
end

---@param scope Scope
---@param job TensorJob
---@param layout TensorLayout
---@param point Point
function mma.multiply(scope, job, layout, point)
    local unit, across = scope.unit, point.columns // point.warp_columns
    local share = {
        top = ("warp / %d * %d"):format(across, point.warp_rows),
        left = ("warp %% %d * %d"):format(across, point.warp_columns),
        blocks = point.warp_rows // 16,
        spacing = 16,
        columns = point.warp_columns,
        shelves = 0,
    }
    local shelves = mma.work_items(point) // 32 * results.bytes(point.warp_columns)
    instructions.pool(unit, math.max(mma.local_bytes(point), shelves))
    unit:line("const i32 lane = item % 32, warp = item / 32;")
    local pattern = "const u32 own_chunk = item / %d * %d + (item ^ item / %d) %% 8 * 16;"
    unit:line(pattern, CHUNKS, LINE_BYTES, CHUNKS)
    local tile = job:tile(unit, layout, "work_group")
    local matrices = { job.operands[1]:matrix(scope), job.operands[2]:matrix(scope) }
    local function fetch(slab, stage)
        unit:block(("if (%s < %s)"):format(slab, layout.slabs), function()
            local depth = count.add(tile.depth, count.mul(slab, job.operands[1].per_line))
            unit:line("const i32 depth = %s;", depth)
            unit:line("const u32 to = origin + own_chunk + %s * %d;", stage, job.stage_bytes)
            for i, operand in ipairs(job.operands) do
                local to = "to + " .. (i - 1) * point.rows * LINE_BYTES
                copy_operand(unit, job, operand, matrices[i], tile, to)
            end
        end)
        unit:line("%s();", instructions.need(unit, "commit_copies"))
    end
    local head = ("ROLLED for (i32 early = 0; early < %d; early++)"):format(point.stages - 1)
    unit:block(head, function()
        fetch("early", "early")
    end)
    results.start(unit, share)
    unit:line("u32 stage = 0, spent = %d;", point.stages - 1)
    unit:line("ROLLED")
    Program.rounds(unit, 0, layout.slabs, 1, function(slab)
        unit:line("%s();", instructions.need(unit, "await_copies_but", point.stages - 2))
        unit:line(Program.BARRIER)
        fetch(count.add(slab, point.stages - 1), "spent")
        multiply_slab(unit, job, share)
        unit:line("spent = stage, stage = stage == %d ? 0 : stage + 1;", point.stages - 1)
    end)
    unit:line(Program.BARRIER)
    results.store(scope, job, layout, tile, share)
end

return mma
