dependencies:
  pricing:
    listen: 9311
    target: 9310
    faults: [latency 30s, stalled-body, reset, errors on /prices]
  stock:
    listen: [9321, 9322, 9323]
    target: 9310
    faults: [refuse]
  payments:
    listen: 9331
    target: 9310
    faults: [lost-response]
  ledger:
    listen: 9341
    target: 9310
    faults: [status 503]
requests:
  - {url: "http://127.0.0.1:9300/price", rate: 20, may-degrade: [pricing], expect: EUR}
  - {url: "http://127.0.0.1:9300/rating", rate: 5, may-degrade: [pricing], expect: stars}
  - {url: "http://127.0.0.1:9300/stock", may-degrade: [stock], expect: left}
  - {url: "http://127.0.0.1:9300/order", method: POST, rate: 5, may-degrade: [payments]}
  - {url: "http://127.0.0.1:9300/cart"}
settled: curl --silent --fail-with-body --noproxy '*' http://127.0.0.1:9300/settled
max-traffic: 3x
warm-up: 3s
healthy-for: 3s
fault-for: 4s
recover-within: 12s
