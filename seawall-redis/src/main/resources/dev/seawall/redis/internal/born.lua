-- Returns when each of the logs in KEYS was made, or 0 for one that is gone.
local reply = {}
for i, key in ipairs(KEYS) do reply[i] = tonumber(redis.call('HGET', key, 'born')) or 0 end
return reply
