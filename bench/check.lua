-- For wrk: sends the requests in a file in turn, and checks every reply.
-- Arguments: the file, the status to expect, text that a body must hold, and how many times.
-- Then a marker, which is replaced by a number that no other request has, and the first such number.

local requests, status_wanted, text_wanted, times_wanted = {}, 0, "", 0
local marker, serial, sent, threads = "", 0, 0, {}
wrong, first_wrong = 0, ""

function setup(thread)
   table.insert(threads, thread)
end

function init(arguments)
   for request in io.open(arguments[1], "rb"):read("*a"):gmatch("%Z+") do
      table.insert(requests, request)
   end
   status_wanted, text_wanted, times_wanted = tonumber(arguments[2]), arguments[3], tonumber(arguments[4])
   marker, serial = arguments[5], tonumber(arguments[6])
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
