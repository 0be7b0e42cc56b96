std = "luajit"
globals = { "setup", "init", "delay", "request", "response", "done", "wrong", "first_wrong" }
files["**/upstream.lua"] = { std = "ngx_lua" }
