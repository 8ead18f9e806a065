- name: every value goes out as a string
  vars: { ani: "+12025550143" }
  mock: snippet.mock.yaml
  expect:
    output: { ticket: T-3001 }
    requests: [{ headers: { X-Tenant: example }, body: { caller: "+12025550143", priority: "2", callback: "true" } }]

- name: the desk refuses
  replies: [{ url: "*", reply: { status: 403 } }]
  expect: { output: { problem: Forbidden } }
