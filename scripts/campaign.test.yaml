- name: a reminder is queued
  vars: &row { campaign: march, account: "0042", name: Example Customer, phone: "+12025550143" }
  expect:
    output: Queued
    requests:
      - url: /v1/messages
        headers: { Idempotency-Key: march-0042 }
        body: { to: "+12025550143", text: "Hello Example Customer, your bill is ready." }

- { name: a row with no account is not sent, vars: { campaign: march }, expect: { output: InvalidInput, requests: [] } }
- { name: the disk is full, vars: *row, force: { Send reminder: Error }, expect: { output: Error } }
