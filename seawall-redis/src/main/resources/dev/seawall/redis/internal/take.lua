-- Grants turns from one limit's log. KEYS[1] is a hash of counts by slot, where a slot is a hundredth of the period.
-- Times are microseconds on this server's clock, so the instances' clocks do not matter.
-- Returns: when the log was made; when to ask again, 0 if all was granted, or -1 if this is not the log that the caller
-- knew; how many turns are left; and then a slot, a delay and a count for each grant.
local limit, period, maxWait = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])
local needed, wanted, knownBorn = tonumber(ARGV[4]), tonumber(ARGV[5]), tonumber(ARGV[6])
local isLight, hasCompany = ARGV[7] == '1', ARGV[8] == '1'
local knownUse, hasReconnected = tonumber(ARGV[9]), ARGV[10] == '1'
local least = tonumber(ARGV[11]) -- a call that costs several turns has no use for fewer
local REFILL_TIME = 1500000
local clock = redis.call('TIME')
local now = clock[1] * 1000000 + clock[2]
local width = math.ceil(period / 100)

local function whole(number) return string.format('%.0f', number) end
local function expiry(slot) return (slot + 2) * width + period end -- a turn may be used in the slot after its own

local counts, state, changed = {}, {}, {}
local stored = redis.call('HGETALL', KEYS[1])
for i = 1, #stored, 2 do
  local slot = tonumber(stored[i])
  if not slot then
    state[stored[i]] = tonumber(stored[i + 1])
  elseif expiry(slot) <= now or slot * width > now + maxWait + 2 * period then -- the second, after a clock went back
    redis.call('HDEL', KEYS[1], stored[i])
  else
    counts[slot] = tonumber(stored[i + 1])
  end
end
local born = state.born or now

local function add(slot, count)
  counts[slot] = math.max(0, (counts[slot] or 0) + count)
  changed[slot] = true
end

local function save(reply)
  for slot in pairs(changed) do redis.call('HSET', KEYS[1], whole(slot), counts[slot]) end
  redis.call('HSET', KEYS[1], 'born', whole(born), 'refused', whole(state.refused or 0), 'paced', whole(state.paced or 0))
  redis.call('PEXPIRE', KEYS[1], whole((period + 2 * width + maxWait) / 1000 + 5000))
  return reply
end

if knownBorn ~= 0 and knownBorn ~= born then return save({born, -1}) end

-- Corrections: turns given back, by their slot, and turns used, by their age.
for i = 12, #ARGV, 2 do
  local at, count = tonumber(ARGV[i]), tonumber(ARGV[i + 1])
  local slot = count < 0 and at or math.floor((now - at) / width)
  if expiry(slot) > now then add(slot, count) end
end

local used = 0
for _, count in pairs(counts) do used = used + count end
if used < knownUse then
  if now - born < REFILL_TIME then -- it may stand for an evicted log, and the others are yet to report again
    used = knownUse
  elseif hasReconnected and knownBorn == born then -- this may be a replica that was behind
    add(math.floor(now / width), knownUse - used)
    used = knownUse
  end
end

local slots = {}
for slot in pairs(counts) do slots[#slots + 1] = slot end
table.sort(slots)
local free = limit - used

-- Under steady excess a log would repeat its first burst in every period. So turns are then spread out, and a few are
-- kept for the instances that use little.
local spacing = period / limit / 1.2
local isPaced = limit >= 100 and maxWait == 0 and not isLight and least <= limit / 20
  and math.abs(now - (state.refused or 0)) < period / 10
if isPaced then
  state.paced = math.min(now, math.max(state.paced or 0, now - period / 10))
  free = math.min(free - (hasCompany and math.floor(limit / 50) or 0), math.floor((now - state.paced) / spacing))
end

local reply = {born, 0, 0}
local granted = 0
local function grant(at, count)
  if count > 0 then
    local slot = math.floor(at / width)
    if not counts[slot] then
      table.insert(slots, slot)
      table.sort(slots)
    end
    add(slot, count)
    table.insert(reply, slot)
    table.insert(reply, at - now)
    table.insert(reply, count)
    granted, free = granted + count, free - count
  end
end

if least > 1 then
  local inTime = free
  for _, slot in ipairs(slots) do
    if not isPaced and expiry(slot) - now <= maxWait then inTime = inTime + counts[slot] end
  end
  if inTime < least and maxWait < period then
    if least <= limit / 20 then state.refused = now end
    return save({born, 2 * width, math.max(0, limit - used)})
  end
end

grant(now, math.min(wanted, free))
if isPaced then state.paced = state.paced + granted * spacing end
if granted < wanted then
  reply[2] = 2 * width
  if not isPaced then
    -- Calls that can wait get the turns that will come free.
    for _, slot in ipairs(slots) do -- which grows, since those turns come free again in their time
      free = free + counts[slot]
      if free > 0 then
        local delay = expiry(slot) - now
        if delay > maxWait then
          reply[2] = delay - maxWait
          break
        end
        grant(expiry(slot), math.min(needed - granted, free))
        if free > 0 then
          reply[2] = 0
          break
        end
      end
    end
  end
end
if granted < needed then state.refused = now end
reply[3] = math.max(0, limit - used - granted)
return save(reply)
