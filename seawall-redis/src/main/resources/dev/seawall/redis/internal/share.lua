-- Settles how much of a limit one instance may use while it cannot reach this server. The shares never add up to more
-- than the whole. KEYS[1] is a hash of "use share seen" by instance, with use and share in millionths of the limit.
-- Returns: the number of instances, this one's rank among them, its share, and the others' use.
local me, use, holds = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
local WHOLE, GONE_AFTER_MS = 1000000, 5000

local instances, rank, allUse, othersShares = 1, 0, use, 0
local stored = redis.call('HGETALL', KEYS[1])
for i = 1, #stored, 2 do
  if stored[i] ~= me then
    local itsUse, itsShare, seen = string.match(stored[i + 1], '^(%d+) (%d+) (%d+)')
    if not seen or math.abs(now - seen) > GONE_AFTER_MS then
      redis.call('HDEL', KEYS[1], stored[i])
    else
      instances, allUse, othersShares = instances + 1, allUse + itsUse, othersShares + itsShare
      if stored[i] < me then rank = rank + 1 end
    end
  end
end

-- A fifth is divided evenly, so that an idle instance has something. The rest follows use.
local byUse = allUse > WHOLE and use * WHOLE / allUse or use + (WHOLE - allUse) / instances
local share = math.max(0, math.floor(math.min(0.2 * WHOLE / instances + 0.8 * byUse, WHOLE - othersShares)))

-- It may never hear this answer, so what it holds stays its own until it reports less.
redis.call('HSET', KEYS[1], me, string.format('%.0f %.0f %.0f', use, math.max(share, holds), now))
redis.call('PEXPIRE', KEYS[1], 2 * GONE_AFTER_MS)
return {instances, rank, share, allUse - use}
