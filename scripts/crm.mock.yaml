# A CRM with two customers. The first rule that matches answers.
- method: GET
  url: https://crm.example.com/customers/+12025550143
  reply:
    delay: 40ms
    body: { id: C-1001, name: Example Customer, tier: gold }

# This one is busy at first, and answers the retry.
- method: GET
  url: https://crm.example.com/customers/+12025550144
  replies:
    - status: 503
    - body: { id: C-1002, name: Sample Customer, tier: standard }

- method: GET
  url: https://crm.example.com/customers/*
  reply:
    status: 404
    body: { error: no such customer }
