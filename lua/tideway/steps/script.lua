-- Script components: tw.source, script and sink. This declares them, and script/runner.lua runs them.
local C = require "tideway.c"
local Runner = require "tideway.script.runner"
local Typing = require "tideway.typing"
local errors = require "tideway.errors"
local locale = require "tideway.locale"
local names = require "tideway.names"
local options = require "tideway.options"
local phrases = require "tideway.phrases"
local plan = require "tideway.plan"
local stream = require "tideway.stream"

---@class tideway
local tw = {}

---@class tideway.Stream
local Stream = {}

---@class tideway.Out where a script puts new rows. Its outputs with columns of their own are fields of it.
---@field add fun(self: tideway.Out): tideway.Row a new row of NULLs
---@field [string] tideway.Out

---@class tideway.ScriptOptions
---@field add? tideway.Phrases new columns, for a script that changes rows in place
---@field columns? tideway.Phrases for a script that makes new rows
---@field outputs? table further outputs: names to route rows to, and `Name = columns`
---@field row? fun(row: tideway.Row, out: tideway.Out)
---@field rows? fun(out: tideway.Out) a source's
---@field finish? fun(out: tideway.Out) after the last input row
---@field open? fun()
---@field close? fun(ok: boolean)
---@field name? string
---@field locale? string for text that is assigned to typed columns

---@class tideway.Layout the rows that one view shows
---@field schema tideway.Schema
---@field declared table<integer, tideway.Declaration>
---@field routes? table<string, integer>
---@field output? integer
---@field name? string

---@class tideway.Component
---@field name string
---@field locale? any a tw_locale
---@field input? tideway.Layout
---@field in_place? boolean
---@field new_rows tideway.Layout[] the main output's first
---@field row? function
---@field generate? function

local MOST_OUTPUTS = 200

local function with_common(kinds)
  kinds.open, kinds.close, kinds.name, kinds.locale = "function", "function", "string", "string"
  return kinds
end

local OPTIONS = {
  source = with_common { columns = "phrases!", rows = "function!", outputs = "table" },
  script = with_common {
    add = "phrases",
    columns = "phrases",
    row = "function!",
    finish = "function",
    outputs = "table",
  },
  sink = with_common { row = "function!" },
}

local function layout_of(kind, columns, locale_name)
  local typing = Typing.by_position(kind, columns, locale_name)
  return { schema = typing.schema, declared = typing.declared, output = C.TW_MAIN }, typing.raw
end

local function layout_in_place(input, given)
  local layout = { schema = names.copy(input.schema), declared = {} }
  local added = given.add and given.add[1] and layout_of("script", given.add, given.locale) or { schema = {} }
  for i, column in ipairs(added.schema) do
    names.append_distinct(layout.schema, column, "script", "A script can set a column that is there without adding it.")
    layout.declared[#layout.schema] = added.declared[i]
  end
  return layout
end

-- Adds the named outputs to the side outputs. Those with columns of their own get new rows of their own.
local function add_outputs(kind, given, main, component, sides)
  local listed, keyed, own = {}, {}, {}
  for key, value in pairs(given.outputs or {}) do
    (type(key) == "number" and listed or keyed)[key] = value
  end
  main.routes = {}
  for _, name in ipairs(phrases.list(listed, kind .. ": outputs")) do
    own[#own + 1] = name
  end
  for _, name in ipairs(names.sorted_keys(keyed)) do
    own[#own + 1] = name
  end
  if #own > MOST_OUTPUTS then errors.raise("%s: there can be %d outputs at most", kind, MOST_OUTPUTS) end
  for i, name in ipairs(own) do
    if stream.is_taken(name) or name == "add" or main.routes[name] then
      errors.raise("%s: an output cannot be named %s, which has another meaning here", kind, errors.quote(name))
    end
    local layout, output = main, #sides + 1
    if i <= #listed then
      main.routes[name] = output
    elseif component.in_place then
      errors.raise("%s: only a script that makes new rows can have an output with columns of its own", kind)
    else
      layout = layout_of(kind, phrases.list(keyed[name], kind .. ": outputs." .. name), given.locale)
      layout.name, layout.output = name, output
      component.new_rows[#component.new_rows + 1] = layout
    end
    sides[output] = { name = name, schema = layout.schema, branch = "output ." .. name }
  end
end

local function node_of(kind, input, given)
  local component = { name = given.name or kind, new_rows = {}, row = given.row, generate = given.rows or given.finish }
  component.locale, component.in_place = locale.handle(given.locale, kind), kind == "script" and not given.columns
  local main, raw
  if component.in_place then
    main = layout_in_place(input, given)
  elseif given.columns then
    main, raw = layout_of(kind, given.columns, given.locale)
    component.new_rows[1] = main
  end
  component.input = component.in_place and main or input and { schema = input.schema, declared = {} }
  local sides = { plan.errors_of(input and input.schema or raw) }
  if main then add_outputs(kind, given, main, component, sides) end

  local node, runner
  local function guarded(hook)
    return hook
      and function(...)
        local ok, problem = xpcall(hook, errors.with_traceback, ...)
        if errors.is(problem) then error(problem, 0) end
        if not ok then errors.throw { where = node.where, message = ("%s: %s"):format(node.name or kind, problem) } end
      end
  end
  node = {
    kind = kind,
    name = given.name,
    inputs = { input },
    schema = main and main.schema,
    sides = sides,
    reads = input and input.schema,
    produces = component.generate ~= nil,
    open = guarded(given.open),
    close = guarded(given.close),
    take_turn = function(call, driver) return runner:take_turn(call, driver) end,
    build = function(step, builder)
      if runner then errors.raise("%s: a script cannot start a run that it is itself part of", kind) end
      runner = Runner.new(component, step, builder)
      builder:defer(function() runner = nil end)
      local fields = { in_place = component.in_place, generates = component.generate ~= nil }
      return C.tw_script_init(step, builder:struct("tw_script_options", fields), builder.error)
    end,
  }
  return node
end

---A source whose `rows` function makes its rows with `out:add()`.
---@param component tideway.ScriptOptions
---@return tideway.Stream
function tw.source(component)
  return plan.add(node_of("source", nil, options.check("source", OPTIONS.source, component)))
end

---Calls `row` for each row, in order. With `columns` it makes new rows, and otherwise it changes them in place.
---@param component tideway.ScriptOptions
---@return tideway.Stream
function Stream:script(component)
  local given = options.check("script", OPTIONS.script, component)
  if given.add and given.columns then
    errors.raise "script: give add, to change rows in place, or columns, to make new ones"
  end
  if given.finish and not given.columns then
    errors.raise "script: finish makes new rows, so it needs columns; to clean up, use close"
  end
  return plan.add(node_of("script", self, given))
end

---A destination that calls `row` for each row, in order.
---@param component tideway.ScriptOptions
---@return tideway.Destination
function Stream:sink(component)
  return plan.add_destination(node_of("sink", self, options.check("sink", OPTIONS.sink, component)))
end

return { source = tw.source, script = Stream.script, sink = Stream.sink }
