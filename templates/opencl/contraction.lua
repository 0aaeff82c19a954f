-- Sums of products in tiles of local memory and of registers: matmul in any layout, batches, tensor
-- contractions and convolutions, with element-wise work fused into the loads and the stores. Other
-- reductions over pairs of rows and columns, such as distances, go the same way.
--
-- Where tiles are too few to fill the device, the depth is split among work-groups, which leave
-- their results in scratch for a second kernel.

local form = require("lib.opencl.product.form")
local guess = require("lib.opencl.product.guess")
local products = require("lib.opencl.product.program")
local space = require("lib.opencl.product.space")

---@type Template
return {
    priority = 50,

    accepts = function(group, target)
        local product, reason = form.of_group(group)
        reason = product and space.objection(product, target) or reason
        return reason == nil, reason
    end,

    space = function(group, target)
        return guess.space(assert(form.of_group(group)), target)
    end,

    emit = function(group, target, point)
        local product = assert(form.of_group(group))
        ---@cast point ProductPoint
        return products.program(group, target, product, point):emit()
    end,
}
