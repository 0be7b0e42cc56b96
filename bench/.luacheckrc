std = "luajit"
globals = { "setup", "init", "request", "response", "done", "wrong", "first_wrong" }
files["**/upstream.lua"] = { std = "ngx_lua" }
