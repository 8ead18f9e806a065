- url: https://pay.example.com/accounts/0042
  reply: { body: { owed: 55 } }

- url: https://pay.example.com/accounts/*
  reply: { status: 404 }

- method: POST
  url: https://pay.example.com/payments
  reply: { body: { receipt: R-7001 } }

- url: https://desk.example.com/calls
  reply: { status: 204 }
