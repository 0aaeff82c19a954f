-- The kernel of `opencl/wgmma`, and what of it a compute unit holds.

local Operand = require("lib.opencl.tensor.operand")
local Program = require("lib.opencl.program")
local count = require("lib.count")
local instructions = require("lib.opencl.tensor.instructions")
local results = require("lib.opencl.tensor.results")

local wgmma = {}

-- Of a compute unit. The system takes some local memory for each work-group.
local LOCAL_BYTES, RESERVED_BYTES, REGISTERS = 228 * 1024, 1024, 65536
local MOST_SUMS, OTHER_REGISTERS = 128, 64 -- of a work-item
local TEAM = 128 -- work-items that multiply together
local BLOCK = 64 -- rows of one instruction, and lines of a box that lies across the depth
local BLOCK_BYTES, MAP_BYTES = BLOCK * Operand.LINE_BYTES, instructions.MAP_BYTES

---Where the parts of the pool start: after the slabs, the drafts of two maps, the arrivals of the
---stages, and the warps' shelves.
---@param point Point
---@return { drafts: integer, arrivals: integer, shelves: integer, bytes: integer }
local function pool_of(point)
    local drafts = point.stages * (point.rows + point.columns) * Operand.LINE_BYTES
    local shelves = drafts + 2 * MAP_BYTES + 16 * point.stages
    local bytes = shelves + 4 * point.teams * results.bytes(point.columns)
    return { drafts = drafts, arrivals = drafts + 2 * MAP_BYTES, shelves = shelves, bytes = bytes }
end

---@param point Point
---@return integer
function wgmma.work_items(point)
    return TEAM * point.teams
end

---How many work-groups a compute unit holds at once.
---@param point Point
---@return integer
function wgmma.residents(point)
    local registers = point.rows * point.columns + TEAM * point.teams * OTHER_REGISTERS
    return math.min(LOCAL_BYTES // (pool_of(point).bytes + RESERVED_BYTES), REGISTERS // registers)
end

---@param point Point
---@return boolean
function wgmma.fits(point)
    return point.rows >= BLOCK * point.teams
        and point.rows * point.columns <= MOST_SUMS * TEAM * point.teams
        and wgmma.residents(point) > 0
end

---@param job TensorJob
---@param operand TensorOperand
---@return integer
local function box_lines(job, operand)
    return operand.along_depth and job.point[operand.side] or BLOCK
end

---The scratch in which each work-group describes its two operands.
---@param work_groups Count
---@return Buffer
function wgmma.maps(work_groups)
    return { name = "maps", type = "u8", shape = { work_groups, 2 * MAP_BYTES } }
end

---The first two warps each describe an operand to the copy engine, and will ask for its slabs.
---@param scope Scope
---@param job TensorJob
---@param layout TensorLayout
local function prepare(scope, job, layout)
    local unit, pool = scope.unit, pool_of(job.point)
    unit:line("__global u8 *const own_maps = maps + work_group * %d;", 2 * MAP_BYTES)
    unit:line("const u32 arrivals = origin + %d;", pool.arrivals)
    for i, operand in ipairs(job.operands) do
        unit:block(("if (warp == %d)"):format(i - 1), function()
            local matrix, offset = operand:matrix(scope), (i - 1) * MAP_BYTES
            local arguments = {
                "own_maps + " .. offset,
                "pool + " .. pool.drafts + offset,
                matrix.pointer,
                matrix.length,
                matrix.lines,
                layout.points.batch,
                matrix.pitch,
                matrix.stride,
                box_lines(job, operand),
            }
            local make = instructions.map_maker(unit, job.product.format, operand)
            unit:line("%s(%s);", make, table.concat(arguments, ", "))
        end)
    end
    local start = instructions.need(unit, "start_arrival")
    unit:line("if (warp == 2 && lane < %d) %s(arrivals + 8 * lane);", job.point.stages, start)
    unit:line(Program.BARRIER)
end

---@param unit Unit
---@param job TensorJob
---@param number integer of the operand, from 0
local function copy_operand(unit, job, number)
    local operand, copy = job.operands[number + 1], instructions.need(unit, "copy_box")
    for first = 0, job.point[operand.side] - 1, box_lines(job, operand) do
        local own = count.add("next_" .. operand.side, first)
        local place = operand.along_depth and "next_depth, " .. own or own .. ", next_depth"
        local offset = (number * job.point.rows + first) * Operand.LINE_BYTES
        local pattern = "%s(to + %d, own_maps + %d, %s, next_batch, arrival);"
        unit:line(pattern, copy, offset, number * MAP_BYTES, place)
    end
end

---Asks for the work-group's next slab, if any is left. The variables `next_...` keep the place.
---@param unit Unit
---@param job TensorJob
---@param layout TensorLayout
---@param work_groups integer
---@param stage string
local function fetch(unit, job, layout, work_groups, stage)
    unit:block(("if (next_tile < %s)"):format(layout.count), function()
        unit:block("if (next_slab == 0)", function()
            local tile = job:tile(unit, layout, "next_tile")
            for _, field in ipairs({ "rows", "columns", "batch", "depth" }) do
                unit:line("next_%s = %s;", field, tile[field])
            end
        end)
        unit:line("const u32 to = origin + %s * %d;", stage, job.stage_bytes)
        unit:line("const u32 arrival = arrivals + 8 * %s;", stage)
        unit:block("if (item == 0)", function()
            unit:line("%s(arrival, %d);", instructions.need(unit, "expect_bytes"), job.stage_bytes)
            copy_operand(unit, job, 0)
        end)
        unit:block("if (item == 32)", function()
            copy_operand(unit, job, 1)
        end)
        unit:line("next_depth += %d;", job.operands[1].per_line)
        local pattern = "if (++next_slab == %s) next_slab = 0, next_tile += %d;"
        unit:line(pattern, layout.slabs, work_groups)
    end)
end

---The descriptor of a quarter of a slab's depth. In units of 16 bytes, it holds the address, the
---distance between blocks (unused along the depth) and between eights of lines; and the swizzle.
---@param operand TensorOperand
---@param address string of the slab, in those units
---@param offset integer bytes
---@param quarter integer
---@return string
local function descriptor(operand, address, offset, quarter)
    offset = offset + quarter * (operand.along_depth and 32 or 16 * Operand.LINE_BYTES)
    local fields = 1 << 62 | (8 * Operand.LINE_BYTES // 16) << 32
    local blocks = (operand.along_depth and 1 or BLOCK_BYTES // 16) << 16
    return ("0x%xul | (%s + 0x%x)"):format(fields, address, blocks + offset // 16)
end

---Starts the products of the present stage, and waits for those of the one before.
---@param unit Unit
---@param job TensorJob
---@param blocks integer of a team
local function multiply_slab(unit, job, blocks)
    local rows, columns = job.operands[1], job.operands[2]
    local product =
        instructions.group_product(unit, job.product.format, job.point.columns, job.operands)
    unit:line("const u32 slab = (origin + stage * %d) / 16 %% 0x4000;", job.stage_bytes)
    unit:line("const u32 own_slab = slab + team * %d;", blocks * BLOCK_BYTES // 16)
    unit:line("%s(arrivals + 8 * stage, phase);", instructions.need(unit, "await_arrival"))
    unit:line("%s();", instructions.need(unit, "begin_products"))
    for quarter = 0, 3 do
        for block = 0, blocks - 1 do
            local a = descriptor(rows, "own_slab", block * BLOCK_BYTES, quarter)
            local b = descriptor(columns, "slab", job.point.rows * Operand.LINE_BYTES, quarter)
            unit:line("%s(sums[%d], %s, %s);", product, block, a, b)
        end
    end
    unit:line("%s();", instructions.need(unit, "commit_products"))
    unit:line("%s();", instructions.need(unit, "await_products_but", 1))
end

---@param scope Scope
---@param job TensorJob
---@param layout TensorLayout
---@param teams integer
---@param work_groups integer
function wgmma.multiply(scope, job, layout, teams, work_groups)
    local unit, point, pool = scope.unit, job.point, pool_of(job.point)
    local blocks = point.rows // (BLOCK * teams)
    local share = {
        top = ("team * %d + warp %% 4 * 16"):format(blocks * BLOCK),
        left = 0,
        blocks = blocks,
        spacing = BLOCK,
        columns = point.columns,
        shelves = pool.shelves,
    }
    instructions.pool(unit, pool.bytes)
    unit:line("const i32 lane = item % 32, warp = item / 32, team = warp / 4;")
    prepare(scope, job, layout)
    unit:line("i32 next_tile = work_group, next_slab = 0;")
    unit:line("i32 next_rows = 0, next_columns = 0, next_batch = 0, next_depth = 0;")
    local head = ("ROLLED for (i32 early = 0; early < %d; early++)"):format(point.stages - 1)
    unit:block(head, function()
        fetch(unit, job, layout, work_groups, "early")
    end)
    unit:line("u32 stage = 0, spent = %d, phase = 0;", point.stages - 1)
    Program.rounds(unit, "work_group", layout.count, work_groups, function(number)
        results.start(unit, share)
        unit:line("ROLLED")
        Program.rounds(unit, 0, layout.slabs, 1, function()
            multiply_slab(unit, job, blocks)
            unit:line(Program.BARRIER)
            fetch(unit, job, layout, work_groups, "spent")
            unit:line("spent = stage;")
            unit:line("if (++stage == %d) stage = 0, phase ^= 1;", point.stages)
        end)
        unit:line("%s();", instructions.need(unit, "await_products_but", 0))
        for block = 0, blocks - 1 do
            local hold = instructions.need(unit, "hold_sums", point.columns // 2)
            unit:line("%s(sums[%d]);", hold, block)
        end
        results.store(scope, job, layout, job:tile(unit, layout, number), share)
    end)
end

return wgmma
