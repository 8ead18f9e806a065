- name: a customer is greeted by name
  vars: { ani: "+12025550143" }
  mock: crm.mock.yaml
  expect: { branches: [OK], vars: { name: Example Customer, tier: gold } }

- name: a stranger is just greeted
  vars: { ani: "+12025550199" }
  mock: crm.mock.yaml
  expect: { output: { say: Welcome. }, vars: { name: "" } }
