- name: the ticket is opened under the call's key
  vars: &call { contactId: "7001", ani: "+12025550143", summary: Billing }
  replies: [{ url: /tickets, reply: { status: 201, body: { id: T-3001 } } }]
  expect:
    output: { ticket: T-3001 }
    requests: [{ headers: { Idempotency-Key: ticket-7001 } }]

- { name: the desk is busy, vars: *call, mock: ticket-after-call.mock.yaml, expect: { output: { ticket: on its way } } }
- { name: the desk refuses, vars: *call, replies: [{ url: "*", reply: { status: 400 } }], expect: { output: { problem: http_error } } }
- { name: the call has no id, expect: { output: { problem: missing_variable }, requests: [] } }
