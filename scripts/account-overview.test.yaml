- name: the open invoices are added up
  vars: &account { account: "0042" }
  mock: account-overview.mock.yaml
  expect: { output: { plan: family, owedCents: 5500 } }

- { name: both take Error, vars: *account, force: { RestApi: Error }, expect: { output: { skill: billing } } }
- { name: both take InvalidInput, vars: *account, force: { RestApi: InvalidInput }, expect: { output: { skill: billing } } }
- { name: both take Throttle, vars: *account, force: { RestApi: Throttle }, expect: { output: { skill: billing } } }
- { name: both take Failure, vars: *account, force: { RestApi: Failure }, expect: { output: { skill: billing } } }
- { name: both take Default, vars: *account, force: { RestApi: Default }, expect: { output: { skill: billing } } }
