-- For nginx: an MCP server of both eras, on Streamable HTTP, with no sessions.
-- It finds members by pattern, so a request may have only one `id` and one `method`.

local function stored(name)
   local file = assert(io.open(ngx.config.prefix() .. "../results/" .. name .. ".json"))
   local text = file:read("*a")
   file:close()
   return text
end

local small, large = stored("small"), stored("large")

local function result(method, body)
   if method == "tools/call" then
      return body:find('export"', 1, true) and large or small
   elseif method == "tools/list" then
      return stored("tools-" .. ngx.var.uri:match("[%w-]*$"))
   elseif method == "server/discover" then
      return stored("discovery")
   elseif method == "initialize" then
      return stored("greeting"):format(body:match('"protocolVersion":%s*"([^"]+)"'))
   elseif method == "ping" then
      return "{}"
   end
end

return function()
   if ngx.req.get_method() ~= "POST" then
      return ngx.exit(405)
   end
   ngx.req.read_body()
   local body = ngx.req.get_body_data()
   local id = body:match('"id":%s*([^,}]+)')
   if not id then
      ngx.status, ngx.header.content_length = 202, 0
      return
   end
   local found = result(body:match('"method":%s*"([^"]+)"'), body)
   local head = '{"jsonrpc":"2.0","id":' .. id .. (found and ',"result":' or ',"error":')
   local rest = found or '{"code":-32601,"message":"Method not found"}'
   ngx.header.content_length = #head + #rest + 1
   ngx.print(head, rest, "}")
end
