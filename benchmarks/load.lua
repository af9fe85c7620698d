-- For wrk: post each file in turn, and print the result as JSON. Arguments: media type, files.
local requests, turn = {}, 0

function init(args)
  for place = 2, #args do
    local file = io.open(args[place], "rb")
    local body = file:read("*a")
    file:close()
    requests[place - 1] = wrk.format("POST", nil, { ["Content-Type"] = args[1] }, body)
  end
end

function request()
  turn = turn % #requests + 1
  return requests[turn]
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format('{"requests": %d, "per_second": %f, "p50_ms": %f, "p99_ms": %f, "errors": %d}',
    summary.requests, summary.requests / summary.duration * 1e6, latency:percentile(50) / 1e3,
    latency:percentile(99) / 1e3, errors.connect + errors.read + errors.write + errors.status))
end
