-- Merges the switches that the caller knows with those in the hash KEYS[1]. For each name the latest change wins.
-- Beside a switch, the field '#changed:NAME' has the time of its last change in milliseconds, and what it was changed to.
-- It is in the same hash, so that a server which loses one loses both, and it stays when the switch is removed.
-- ARGV: a name to set or '', its value or '' to remove it, and then a name, a time and a value for each known switch.
-- Returns: why this server takes no writes or '', and then a name, a time and a value for each switch.
local CHANGED, REMOVAL_KEPT_MS = '#changed:', 30 * 24 * 3600 * 1000
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)

local stored, names, known = {}, {}, {}
local fields = redis.call('HGETALL', KEYS[1])
for i = 1, #fields, 2 do
  stored[fields[i]] = fields[i + 1]
  names[string.sub(fields[i], 1, #CHANGED) == CHANGED and string.sub(fields[i], #CHANGED + 1) or fields[i]] = true
end
for i = 3, #ARGV, 3 do
  names[ARGV[i]] = true
  known[ARGV[i]] = {at = tonumber(ARGV[i + 1]), value = ARGV[i + 2]}
end

-- This removes nothing. But a full server lets a script write if its first write needs no memory.
local probe = redis.pcall('HDEL', KEYS[1], CHANGED)
local refusal = type(probe) == 'table' and probe.err or ''
local setName = refusal == '' and ARGV[1] ~= '' and ARGV[1]
if setName then names[setName] = true end

local function store(field, value)
  if refusal == '' and (stored[field] or '') ~= value then
    if value == '' then redis.call('HDEL', KEYS[1], field) else redis.call('HSET', KEYS[1], field, value) end
  end
end

local reply = {refusal}
for name in pairs(names) do
  local value, callers = stored[name] or '', known[name] or {at = 0}
  local at, changedTo = string.match(stored[CHANGED .. name] or '0 ', '^(%d+) (.*)$')
  at = tonumber(at) or 0
  if name == setName or value ~= changedTo then -- the second is a change that was made by hand
    value = name == setName and ARGV[2] or value
    at = math.max(now, at + 1, callers.at + 1) -- another server's clock may have been ahead
  elseif callers.at > at then
    at, value = callers.at, callers.value
  end
  store(name, value)
  if value == '' and at < now - REMOVAL_KEPT_MS then
    store(CHANGED .. name, '')
  else
    store(CHANGED .. name, string.format('%.0f ', at) .. value)
    table.insert(reply, name)
    table.insert(reply, at)
    table.insert(reply, value)
  end
end
return reply
