-- Products in f16, bf16 or tf32 on the tensor cores of NVIDIA's cards from Ampere on, by `mma.sync`
-- in OpenCL source. Asynchronous copies fill a ring of slabs in local memory, and pad the edges
-- with zeros; each warp loads its fragments from there.

local Job = require("lib.opencl.tensor.job")
local form = require("lib.opencl.tensor.form")
local instructions = require("lib.opencl.tensor.instructions")
local mma = require("lib.opencl.tensor.mma")
local space = require("lib.opencl.tensor.space")

local MOST_ITEMS = 256

-- Drivers report 48 KiB, and some build kernels with more. The first guess keeps to the report.
local MOST_LOCAL_BYTES = 96 * 1024

local PARAMETERS = {
    { name = "rows", values = { 64, 128, 256 } },
    { name = "columns", values = { 64, 128, 256 } },
    { name = "warp_rows", values = { 16, 32, 64 } },
    { name = "warp_columns", values = { 32, 64 } },
    { name = "stages", values = { 2, 3, 4 } },
}
local SMALL = { { 128, 64, 64, 32, 2 }, { 64, 128, 32, 64, 2 }, { 64, 64, 32, 32, 3 } }
local LARGE = { { 128, 128, 64, 64, 3 }, { 128, 256, 64, 64, 2 }, { 128, 128, 64, 32, 3 } }

---@param point Point
---@return boolean
local function valid(point)
    local size = mma.work_items(point)
    return size >= 64 and size <= MOST_ITEMS and mma.local_bytes(point) <= MOST_LOCAL_BYTES
end

---@type Template
return {
    priority = 60,

    accepts = function(group, target)
        if instructions.capability(target) < 80 then
            return false, "the device is not one of NVIDIA's cards from Ampere on"
        end
        local product, reason = form.of(group)
        return product ~= nil, reason
    end,

    space = function(group, target)
        local product = assert(form.of(group))
        local safe = space.of(product, target, PARAMETERS, SMALL, valid)
        local more = space.of(product, target, PARAMETERS, LARGE, valid).guesses
        table.move(more, 1, #more, #safe.guesses + 1, safe.guesses)
        return safe
    end,

    emit = function(group, target, point)
        local job = Job.new(group, point)
        return job:emit(target, {
            cards = instructions.CARDS.mma,
            size = mma.work_items(point),
            body = function(scope, layout)
                mma.multiply(scope, job, layout, point)
            end,
        })
    end,
}
