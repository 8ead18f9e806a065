- name: the token is used for the order
  vars: &order { order: "0042" }
  mock: &mock order-status.mock.yaml
  expect:
    output: { say: Your order is out for delivery. }
    requests:
      - { method: POST, url: /oauth/token, count: 1 }
      - { url: /orders/0042, headers: { Authorization: Bearer example-access-token } }

- name: without a token no order is asked for
  vars: *order
  replies: [{ url: /oauth/token, reply: { status: 401 } }]
  expect: &noToken { output: { say: We cannot look up orders right now., skill: support } }

- name: an unknown order
  vars: { order: "0043" }
  mock: *mock
  expect: &noOrder { output: { say: We could not find that order., skill: support } }

- { name: "Get token: InvalidInput", vars: *order, force: { Get token: InvalidInput }, expect: *noToken }
- { name: "Get token: Throttle", vars: *order, force: { Get token: Throttle }, expect: *noToken }
- { name: "Get token: Failure", vars: *order, force: { Get token: Failure }, expect: *noToken }
- { name: "Get token: Default", vars: *order, force: { Get token: Default }, expect: *noToken }
- { name: "Read order: InvalidInput", vars: *order, mock: *mock, force: { Read order: InvalidInput }, expect: *noOrder }
- { name: "Read order: Throttle", vars: *order, mock: *mock, force: { Read order: Throttle }, expect: *noOrder }
- { name: "Read order: Failure", vars: *order, mock: *mock, force: { Read order: Failure }, expect: *noOrder }
- { name: "Read order: Default", vars: *order, mock: *mock, force: { Read order: Default }, expect: *noOrder }
