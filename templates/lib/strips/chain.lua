-- Recognises a chain: statements with common outer indices, of which some are matrix products.
--
-- One outer index, the `row`, is cut into strips, and the products' tiles run down it. If there is
-- no such index, each point of the outer indices has whole products of its own.

local RowsForm = require("lib.rows.form")
local choices = require("lib.choices")
local contraction = require("lib.contraction.form")

---@class Link a product, or the statements between two products
---@field product Form? its batch has no outer index
---@field statements Statement[]

---@class Chain
---@field rows RowsForm
---@field row Index?
---@field links Link[]
---@field products Form[]

local chain = {}

---The form of a product for one strip, if its tiles can run down `row`.
---@param f Form
---@param outer table<integer, true> by index id
---@param row Index?
---@return Form?
local function within_strip(f, outer, row)
    local kept = { rows = {}, columns = {}, batch = {} }
    local all = { rows = f.rows.indices, columns = f.columns.indices, batch = f.batch }
    local fits = not row
    for role, indices in pairs(all) do
        for _, index in ipairs(indices) do
            fits = fits or role == "rows" and index == row
            if not outer[index.id] then
                table.insert(kept[row and role == "rows" and "batch" or role], index)
            end
        end
    end
    kept.rows = row and { row } or kept.rows
    fits = fits and (not f.triangle or f.triangle.leader == contraction.last(kept.rows))
    if not fits or #kept.rows == 0 or outer[assert(contraction.last(f.columns.indices)).id] then
        return nil
    end
    return choices.with(f, {
        rows = choices.with(f.rows, { indices = kept.rows }),
        columns = choices.with(f.columns, { indices = kept.columns }),
        batch = kept.batch,
    })
end

---@param rows RowsForm
---@param row Index?
---@return Chain
local function with_row(rows, row)
    local group, outer, links, products = rows.group, {}, {}, {}
    for _, index in ipairs(rows.outer) do
        outer[index.id] = true
    end
    for _, statement in ipairs(group.statements) do
        local product
        for _, f in ipairs((contraction.all(statement, group.numerics, { triangles = true }))) do
            product = product or within_strip(f, outer, row)
        end
        if product or #links == 0 or links[#links].product then
            links[#links + 1], products[#products + 1] =
                { product = product, statements = {} }, product
        end
        table.insert(links[#links].statements, statement)
    end
    return { rows = rows, row = row, links = links, products = products }
end

---Of chains with as many products, the one with the longer strips is the better.
---@param c Chain
---@return number
local function merit(c)
    return #c.products + (c.row and math.min(c.row.extent or 32, 32) or 0) / 64
end

---@param group Group
---@param target Target
---@return Chain? chain, string? reason if it is none
function chain.of(group, target)
    local rows = RowsForm.new(group, target)
    if #group.statements == 1 or #rows.outer == 0 then
        return nil, "it is not several statements with outer loops in common"
    elseif rows:has_cumsum() then
        return nil, "it has a cumsum"
    end
    local best = with_row(rows, nil)
    for _, index in ipairs(rows.outer) do
        local other = with_row(rows, index)
        best = merit(other) >= merit(best) and other or best
    end
    if #best.products == 0 then
        return nil, "none of its statements is a matrix product"
    end
    return best, nil
end

return chain
