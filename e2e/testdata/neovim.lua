-- Uses the editor's own commands, as a person would, and prints the name of each step that passes.
local passed = {}

local function await(what, condition)
  assert(vim.wait(60000, condition, 20), "waited in vain for " .. what .. "\n" .. vim.inspect(vim.diagnostic.get()))
end

local function step(name, condition)
  await(name, condition)
  table.insert(passed, name)
end

local function finding(buffer, check)
  return vim.iter(vim.diagnostic.get(buffer)):find(function(d) return d.code == check end)
end

local function text(buffer) return table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, true), "\n") end

local function open(name, lines)
  vim.cmd.edit(name)
  if lines then vim.api.nvim_buf_set_lines(0, 0, -1, true, lines) end
  await("the server", function() return #vim.lsp.get_clients({ bufnr = 0 }) == 1 end)
  return vim.api.nvim_get_current_buf()
end

local function move_to(pattern) assert(vim.fn.search(pattern, "cw") > 0, pattern) end

local function steps()
  vim.ui.select = function(choices, _, choose) choose(choices[1]) end

  local web = open("profiles/web.hcl", {
    'profile "web" {',
    '  extends = "base"',
    '  managed = { companyAnnouncements = ["😀"], cleanupPeriodDay = 7 }',
    "}",
  })
  step("findings", function()
    local d = finding(web, "unknown-key")
    return d and vim.api.nvim_buf_get_text(web, d.lnum, d.col, d.end_lnum, d.end_col, {})[1] == "cleanupPeriodDay"
  end)

  move_to("base")
  local offered = vim.lsp.buf_request_sync(web, "textDocument/completion", vim.lsp.util.make_position_params(0, "utf-16"), 60000)
  step("completion", function()
    return vim.iter(select(2, next(offered)).result.items):any(function(item) return item.label == "team" end)
  end)

  move_to("companyAnnouncements")
  vim.lsp.buf.hover()
  step("hover", function()
    local window = vim.b[web].lsp_floating_preview
    return window and text(vim.api.nvim_win_get_buf(window)):find("a list of strings")
  end)

  move_to("base")
  vim.lsp.buf.definition()
  step("definition", function() return vim.fn.expand("%:t") == "base.hcl" and vim.fn.getline("."):find('^profile "base"') end)

  open("profiles/web.hcl")
  move_to("cleanupPeriodDay")
  vim.lsp.buf.code_action()
  step("fix", function() return text(web):find('"😀"], cleanupPeriodDays = 7', 1, true) and not finding(web, "unknown-key") end)

  assert(not finding(web, "floor-violation"))
  open("profiles/base.hcl")
  move_to("^  floor *= {")
  vim.fn.append(".", "    cleanupPeriodDays = 3")
  await("the floor's finding", function() return finding(web, "floor-violation") end)
  vim.cmd("bdelete!")
  step("floor", function() return not finding(web, "floor-violation") end)

  local settings = open(".claude/settings.json", { '{ "permissions": { "deny": ["Write(.env)"] } }' })
  await("lint's finding", function() return #vim.diagnostic.get(settings) > 0 end)
  move_to("Write")
  vim.lsp.buf.code_action()
  step("settings", function() return text(settings):find("Edit(.env)", 1, true) and #vim.diagnostic.get(settings) == 0 end)
end

local ok, failure = pcall(steps)
io.stdout:write(table.concat(passed, " "))
io.stderr:write(failure or "")
vim.cmd(ok and "qall!" or "cquit")
