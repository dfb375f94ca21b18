-- An author's steps in Neovim, after the documented set-up. Prints what the author saw, as JSON.
local patience = tonumber(arg[1]) * 1000
local seen = {}

local function wait_for(what, condition)
  assert(vim.wait(patience, condition, 20), "Gave up waiting for " .. what .. ".\n" .. vim.fn.execute("messages"))
end

local function rules()
  return vim.tbl_map(function(diagnostic)
    return diagnostic.code
  end, vim.diagnostic.get(0))
end

local function act(title)
  vim.lsp.buf.code_action({
    apply = true,
    filter = function(action)
      return action.title == title
    end,
  })
end

vim.cmd.edit("skills/shout/cskill.md")
wait_for("a diagnostic", function()
  return #rules() > 0
end)
seen.before = rules()

act("Generate from specs")
wait_for("the diagnostic to clear", function()
  return #rules() == 0
end)

vim.cmd.edit("skills/shout/src/index.mjs")
wait_for("the lenses", function()
  return #vim.lsp.codelens.get({ bufnr = 0 }) > 0
end)
vim.cmd("SkillRun from neovim")
wait_for("the result", function()
  seen.result = vim.fn.execute("messages"):match("FROM NEOVIM!")
  return seen.result ~= nil
end)

-- Neovim counts in UTF-8, so the emoji would shift a range that is counted in anything else.
vim.api.nvim_buf_set_lines(0, 0, 0, true, { "/* 😀 */ import './absent.mjs';" })
local typed
wait_for("an error in unsaved text", function()
  typed = vim.diagnostic.get(0, { severity = vim.diagnostic.severity.ERROR })[1]
  return typed ~= nil
end)
seen.typed = typed.code
seen.marked = vim.api.nvim_buf_get_text(0, typed.lnum, typed.col, typed.end_lnum, typed.end_col, {})[1]

io.stdout:write(vim.json.encode(seen))
