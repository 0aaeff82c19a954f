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
        if #group.statements > 1 then
            return false, "it has several statements"
        end
        local product, reason = form.of(group.statements[1], group.numerics)
        reason = product and space.objection(product, target) or reason
        return reason == nil, reason
    end,

    space = function(group, target)
        return guess.space(assert(form.of(group.statements[1], group.numerics)), target)
    end,

    emit = function(group, target, point)
        local product = assert(form.of(group.statements[1], group.numerics))
        ---@cast point ProductPoint
        return products.program(group, target, product, point):emit()
    end,
}
