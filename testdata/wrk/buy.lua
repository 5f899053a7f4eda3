-- Buys with wrk, as a different buyer each time:
--
--   wrk -t1 -c256 -d10s -s testdata/wrk/buy.lua http://127.0.0.1:8080 -- GOODS_ID [KEY]
--
-- KEY is the shop key; leave it out for `seckill demo` or `--auth trust`.
-- wrk reports each 409 sold_out as "Non-2xx", which in a rush is the right answer.

local threads = 0

function setup(thread)
  threads = threads + 1
  thread:set("prefix", string.format("wrk-%d-%d-", os.time(), threads))
end

local head, goods
local buyer = 0

function init(args)
  goods = args[1] or "1"
  head = "POST /seckill/goods HTTP/1.1\r\nHost: " .. wrk.headers["Host"] .. "\r\nContent-Type: application/json\r\n"
  if args[2] then
    head = head .. "Authorization: Bearer " .. args[2] .. "\r\n"
  end
end

function request()
  buyer = buyer + 1
  local body = '{"goodsId":"' .. goods .. '","userId":"' .. prefix .. buyer .. '"}'
  return head .. "Content-Length: " .. #body .. "\r\n\r\n" .. body
end
