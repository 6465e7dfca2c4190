-- Multicast: a stream may simply be used several times.

---@param c tideway.ImportedComponent
return function(c)
  local rows, is_read = c:input(), false
  for _, output in ipairs(c.outputs) do
    if c:is_read(output) then
      c:give(output, rows)
      is_read = true
    end
  end
  if not is_read then c.script:line("%s:discard()", rows.code) end
end
