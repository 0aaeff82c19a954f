-- The way of a warp's sums out of its registers. They lie in blocks of 16 rows: lane l holds
-- `sums[block][4 j + 2 h + c]` for row 8 h + l / 4 and column 8 j + 2 (l % 4) + c. Eight rows at a
-- time pass through local memory, so that each work-item finishes and stores a run of a row.

local Packet = require("lib.opencl.packet")
local count = require("lib.count")
local expr = require("lib.expr")
local grid = require("lib.grid")
local instructions = require("lib.opencl.tensor.instructions")
local products = require("lib.opencl.product.program")

local results = {}

---@class WarpShare the part of a tile that a warp holds
---@field top Count its first row in the tile
---@field left Count
---@field blocks integer
---@field spacing integer rows from block to block
---@field columns integer 32, or a multiple of 64
---@field shelves integer where in `pool` the warps' local memory starts

local ROWS, WIDEST = 8, 64
local PADDING = 8 -- puts the pairs that half a warp writes in different banks
local MOST_UNROLLED_COST = 24

---The local memory that one warp needs.
---@param columns integer that it holds
---@return integer
function results.bytes(columns)
    return 4 * ROWS * (math.min(columns, WIDEST) + PADDING)
end

---Declares the sums, as zeros.
---@param unit Unit
---@param share WarpShare
function results.start(unit, share)
    unit:line("f32 sums[%d][%d] = {{0}};", share.blocks, share.columns // 2)
end

---@param product Product
---@return boolean
local function is_quickly_finished(product)
    local cost = 0
    expr.walk({ product.statement.value }, function(e)
        cost = cost + (e == product.reduction and 0 or e.cost)
        return e ~= product.reduction and e.op ~= "load"
    end)
    return cost <= MOST_UNROLLED_COST
end

---Finishes and stores a run of a row, if it is in range.
---@param scope Scope in which the batch is bound
---@param job TensorJob
---@param layout TensorLayout
---@param place table<string, Count> the run's "rows" and "columns", and the "matrix" of its part
---@param values string[]
local function hand_over(scope, job, layout, place, values)
    local product, inside = job.product, {}
    for i, side in ipairs({ "rows", "columns" }) do
        local points = layout.points[side]
        inside[i] = count.mod(points, job.point[side]) == 0 or count.below(place[side], points)
    end
    scope.unit:when(count.all(inside), function()
        local index = product.columns[#product.columns]
        local at =
            grid.enter(grid.enter(scope, product.rows, place.rows), product.columns, place.columns)
        local packet = Packet.here(at, index, #values)
        local matrix = job.point.split > 1 and place.matrix or nil
        products.deliver(product, layout, packet, values, matrix, { place.rows, place.columns })
    end)
end

---Finishes and stores the eight rows on the warp's shelf. The C variables `block`, `h` and `piece`
---say which they are.
---@param scope Scope in which the batch is bound
---@param job TensorJob
---@param layout TensorLayout
---@param tile TensorTile
---@param share WarpShare
local function drain_shelf(scope, job, layout, tile, share)
    local unit, product, columns = scope.unit, job.product, math.min(share.columns, WIDEST)
    local width = Packet.divides(product.columns[#product.columns], 4, unit.hopes) and 4 or 1
    local unrolling = is_quickly_finished(product) and "UNROLLED" or "ROLLED"
    local head = "%s for (i32 pass = 0; pass < %d; pass++)"
    unit:block(head:format(unrolling, ROWS * columns // (32 * width)), function()
        unit:line("const u32 cell = (32 * pass + lane) * %d;", width)
        unit:line("const i32 down = cell / %d, across = cell %% %d;", columns, columns)
        local pointer = ("shelf + down * %d + across"):format(columns + PADDING)
        local values = Packet.read(unit, "__local", "f32", width, pointer)
        local row = ("%s + block * %d + 8 * h + down"):format(share.top, share.spacing)
        local column = ("%s + piece * %d + across"):format(share.left, columns)
        hand_over(scope, job, layout, {
            rows = unit:constant(unit.counter, "row", tile.rows .. " + " .. row),
            columns = unit:constant(unit.counter, "column", tile.columns .. " + " .. column),
            matrix = count.add(count.mul(tile.part, layout.points.batch), tile.batch),
        }, values)
    end)
end

---@param scope Scope
---@param job TensorJob
---@param layout TensorLayout
---@param tile TensorTile
---@param share WarpShare
function results.store(scope, job, layout, tile, share)
    local unit, columns = scope.unit, math.min(share.columns, WIDEST)
    local pitch, turns = columns + PADDING, 2 * share.blocks * (share.columns // columns)
    local shelf = ("(__local f32 *)(pool + %d) + warp * %d"):format(share.shelves, ROWS * pitch)
    unit:line("__local f32 *const shelf = %s;", shelf)
    scope = grid.enter(scope, job.product.batch, tile.batch)
    unit:block(("UNROLLED for (i32 turn = 0; turn < %d; turn++)"):format(turns), function()
        local digits = "const i32 h = turn %% 2, block = turn / 2 %% %d, piece = turn / %d;"
        unit:line(digits, share.blocks, 2 * share.blocks)
        unit:block(("UNROLLED for (i32 j = 0; j < %d; j++)"):format(columns // 8), function()
            local sum = ("sums[block][%d * piece + 4 * j + 2 * h"):format(columns // 2)
            local pointer = ("shelf + lane / 4 * %d + 8 * j + lane %% 4 * 2"):format(pitch)
            Packet.write(unit, "__local", "f32", pointer, { sum .. "]", sum .. " + 1]" })
        end)
        unit:line("%s();", instructions.need(unit, "sync_warp"))
        drain_shelf(scope, job, layout, tile, share)
        unit:line("sync_warp();")
    end)
end

return results
