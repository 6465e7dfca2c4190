-- busted's plain output, followed by "N passed, N failed". Running no test at all is a failure.
return function(options)
  local busted = require "busted"
  local handler = require "busted.outputHandlers.plainTerminal"(options)

  busted.subscribe({ "exit" }, function()
    local passed, failed = handler.successesCount, handler.failuresCount + handler.errorsCount
    io.write(("\n%d passed, %d failed\n"):format(passed, failed))
    if passed == 0 or failed > 0 then os.exit(1, true) end
    return nil, true
  end)

  return handler
end
