- name: only two columns leave, and a bad row is left out
  vars: &contacts
    contacts: [{ account: "0042", name: Example Customer, phone: "+12025550143" }]
  mock: score-contacts.mock.yaml
  expect:
    requests: [{ body: { data: [{ account: "0042", phone: "+12025550143" }], params: { model: churn } } }]
    output:
      - { account: "0042", phone: "+12025550143", churnRisk: 0.82 }
      - { account: "0043", phone: "+12025550144", churnRisk: 0.07 }

- name: the service is down
  vars: *contacts
  replies: [{ url: "*", reply: { status: 500 } }]
  expect: { branches: [Failure], output: [] }
