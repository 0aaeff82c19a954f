-- Sums of products in which filters slide over an image: convolutions of any dimension and layout,
-- with stride, padding, dilation and groups, and element-wise work on the operands and the result.
-- Each thread copies a padded band of the image, and register tiles run over it with vectors along
-- either the filters or the points. It takes depthwise convolutions too where they run along the
-- lines of the image, and those are short and padded.

local Nest = require("lib.convolution.nest")
local Spots = require("lib.convolution.spots")
local Unit = require("lib.unit")
local choices = require("lib.choices")
local frame = require("lib.frame")
local guess = require("lib.convolution.guess")
local layer = require("lib.convolution.layer")
local model = require("lib.contraction.model")

local POINTS = { 32, 64, 128, 192, 256, 384, 512, 768, 1024, 2048, 4096 }
local DEPTHS = { 16, 32, 64, 96, 144, 192, 288, 400, 576, 800, 1152, 2304, 4608 }
local FILTER_BLOCKS = { 1, 32, 64, 128, 256, 512 }
local GRAIN = 1 << 16

---@type Template
return {
    priority = 60,

    accepts = function(group)
        local layers, reason = layer.of_group(group)
        return #layers > 0, reason
    end,

    space = function(group, target, machine)
        local layers = layer.of_group(group)
        local f, points, filters = layers[1].form, 1, 1
        for _, l in ipairs(layers) do
            points = math.max(points, choices.most(l.points))
            filters = math.max(filters, choices.most(l.filters.indices))
        end
        local terms, outputs = choices.fixed(f.depth), choices.fixed(f.statement.indices)
        return {
            parameters = {
                { name = "lanes_along", values = choices.range(1, #layers) },
                { name = "spots", values = choices.range(1, guess.MOST_SPOTS) },
                { name = "filters", values = choices.range(1, guess.MOST_FILTERS) },
                { name = "points", values = choices.up_to(POINTS, points) },
                { name = "depth", values = choices.up_to(DEPTHS, terms) },
                { name = "filter_block", values = choices.up_to(FILTER_BLOCKS, filters) },
                { name = "pack", values = { "no", "fused", "ahead" } },
                { name = "seamless", values = { 0, 1 } },
                { name = "prefetch", values = { 0, 1 } },
                { name = "unroll", values = { 1, 4, 9, 28 } },
                { name = "tasks", values = machine.threads > 1 and { 1, 2, 4 } or { 1 } },
                {
                    name = "grain",
                    values = choices.grains(machine, GRAIN, terms and outputs and terms * outputs),
                },
            },
            guesses = guess.all(layers, target, machine, GRAIN),
            valid = function(point)
                local l = layers[point.lanes_along]
                return model.fits_registers(target, point.spots, point.filters)
                    and guess.suits(l, target, point.spots, point.filters)
                    and (point.pack == "ahead" or guess.reads_in_place(l))
                    and (point.pack ~= "fused" or not l.planar)
                    and (#l.filters.indices > 0 or point.pack == "no" and point.prefetch == 0)
                    and (point.seamless == 0 or Spots.can_be_seamless(l))
            end,
        }
    end,

    emit = function(group, target, point)
        local unit, l = Unit.new(target), layer.of_group(group)[point.lanes_along]
        local route = point --[[@as ConvolutionRoute]]
        frame.task(unit, group, "boxes", function(scope)
            Nest.new(scope, l, route):run(scope)
        end)
        frame.entry(unit, group, function(scope)
            frame.return_if_empty(scope, l.form.statement.indices)
            local nest = Nest.new(scope, l, route)
            frame.run(unit, "boxes", nest.tasks, nest.threads)
        end)
        frame.scratch(unit, group, function(scope)
            frame.return_bytes(unit, Nest.new(scope, l, route).buffers)
        end)
        return unit:source()
    end,
}
