- name: a payment goes through
  vars: &payment { invoice: INV-2001, amountCents: "4200" }
  replies: [{ url: /payments, reply: { body: { receipt: R-7001 } } }]
  expect:
    output: { state: paid, receipt: R-7001 }
    requests: [{ method: POST, body: { reference: INV-2001, amountCents: 4200 } }]

- name: a lost reply is asked about, and not charged again
  vars: *payment
  mock: &mock take-payment.mock.yaml
  expect:
    output: { state: paid, receipt: R-7001 }
    requests: [{ method: POST, count: 1 }, { method: GET, count: 1 }]

- name: a timeout, and then no record of it, goes to a person
  vars: *payment
  replies: [{ method: POST, url: "*", reply: { delay: 1m } }, { url: "*", reply: { status: 404 } }]
  expect: &unknown { output: { state: unknown, skill: billing } }

- name: a declined card
  vars: *payment
  replies: [{ url: /payments, reply: { status: 402, body: { reason: declined } } }]
  expect: { output: { state: not charged, reason: declined } }

- { name: throttled, vars: *payment, force: { Charge: Throttle }, expect: { output: { state: not charged, reason: queue_full } } }
- name: no response at all
  vars: *payment
  force:
    Charge: { branch: Default, outputs: { errorArgList: { mayHaveSucceeded: true } } }
    Ask whether it went through: Default
  expect: *unknown

- { name: "Ask whether it went through: InvalidInput", vars: *payment, mock: *mock, force: { Ask whether it went through: InvalidInput }, expect: *unknown }
- { name: "Ask whether it went through: Throttle", vars: *payment, mock: *mock, force: { Ask whether it went through: Throttle }, expect: *unknown }
- { name: "Ask whether it went through: Failure", vars: *payment, mock: *mock, force: { Ask whether it went through: Failure }, expect: *unknown }
