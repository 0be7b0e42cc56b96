-- For wrk: sends the requests in a file in turn, and checks every reply.
-- Arguments: the file, the status to expect, text that a body must hold, and how many times.
-- Then a marker, which is replaced by a number that no other request has, and the first such number.
-- Last, how many requests to send each second, or 0 for as many as are answered.

local requests, status_wanted, text_wanted, times_wanted = {}, 0, "", 0
local marker, serial, sent, threads = "", 0, 0, {}
wrong, first_wrong = 0, ""

function setup(thread)
   table.insert(threads, thread)
end

-- Makes wrk's `delay`, which gives each request the next slot of a fixed schedule. Late ones go at once.
local function paced(per_second)
   local ffi = require("ffi")
   ffi.cdef("typedef struct { long seconds, nanoseconds; } moment; int clock_gettime(int, moment *);")
   local monotonic, moment, due_ms = 1, ffi.new("moment"), nil
   return function()
      ffi.C.clock_gettime(monotonic, moment)
      local now_ms = tonumber(moment.seconds) * 1000 + tonumber(moment.nanoseconds) / 1e6
      due_ms = (due_ms or now_ms) + 1000 / per_second
      return math.max(0, due_ms - now_ms)
   end
end

function init(arguments)
   for request in io.open(arguments[1], "rb"):read("*a"):gmatch("%Z+") do
      table.insert(requests, request)
   end
   status_wanted, text_wanted, times_wanted = tonumber(arguments[2]), arguments[3], tonumber(arguments[4])
   marker, serial = arguments[5], tonumber(arguments[6])
   if tonumber(arguments[7]) > 0 then
      delay = paced(tonumber(arguments[7]))
   end
end

function request()
   sent, serial = sent % #requests + 1, serial + 1
   local text = requests[sent]
   local from, to = text:find(marker, 1, true)
   return from and text:sub(1, from - 1) .. ("%.0f"):format(serial) .. text:sub(to + 1) or text
end

function response(status, _, body)
   local times, at = 0, body:find(text_wanted, 1, true)
   while at do
      times, at = times + 1, body:find(text_wanted, at + 1, true)
   end
   if status ~= status_wanted or times ~= times_wanted then
      wrong = wrong + 1
      if wrong == 1 then
         first_wrong = status .. " " .. body
      end
   end
end

function done(summary, latency)
   local errors = summary.errors
   local failed = threads[1]:get("wrong") + errors.connect + errors.read + errors.write + errors.timeout
   local rate = summary.requests / summary.duration * 1e6
   print(("RESULT %f %f %d %s"):format(rate, latency:percentile(99) / 1000, failed, threads[1]:get("first_wrong")))
end
