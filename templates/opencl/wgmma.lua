-- Products in f16, bf16 or tf32 on Hopper's tensor cores, by `wgmma` from local memory. The copy
-- engine fills a ring of slabs, and pads the edges with zeros. Work-groups stay for many tiles, so
-- that the first slabs of one arrive while the results of the last are stored.

local Job = require("lib.opencl.tensor.job")
local form = require("lib.opencl.tensor.form")
local instructions = require("lib.opencl.tensor.instructions")
local space = require("lib.opencl.tensor.space")
local wgmma = require("lib.opencl.tensor.wgmma")

local PARAMETERS = {
    { name = "rows", values = { 64, 128, 256 } },
    { name = "columns", values = { 64, 128, 192, 256 } },
    { name = "teams", values = { 1, 2 } },
    { name = "stages", values = { 3, 4, 5, 6, 8 } },
}
local SHAPES = {
    { 128, 256, 2, 4 },
    { 128, 192, 2, 5 },
    { 128, 128, 2, 6 },
    { 64, 256, 1, 5 },
    { 128, 64, 2, 8 },
    { 64, 128, 1, 8 },
    { 64, 64, 1, 6 },
}

---@type Template
return {
    priority = 70,

    accepts = function(group, target)
        if instructions.capability(target) ~= 90 then
            return false, "the device is not one of NVIDIA's Hopper cards"
        end
        local product, reason = form.of(group)
        return product ~= nil, reason
    end,

    space = function(group, target)
        return space.of(assert(form.of(group)), target, PARAMETERS, SHAPES, wgmma.fits)
    end,

    emit = function(group, target, point)
        local job = Job.new(group, point)
        local work_groups = target.device.compute_units * wgmma.residents(point)
        return job:emit(target, {
            cards = instructions.CARDS.wgmma,
            size = wgmma.work_items(point),
            most_work_groups = work_groups,
            buffer = wgmma.maps,
            body = function(scope, layout)
                wgmma.multiply(scope, job, layout, point.teams, work_groups)
            end,
        })
    end,
}
