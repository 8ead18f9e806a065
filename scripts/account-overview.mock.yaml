- method: POST
  url: https://login.example.com/oauth/token
  reply:
    body: { access_token: example-billing-token, token_type: Bearer, expires_in: 3600 }

- url: https://billing.example.com/v2/accounts/*/invoices?state=open
  reply:
    delay: 120ms
    body: [{ id: INV-2001, amountCents: 4200 }, { id: INV-2002, amountCents: 1300 }]

- url: https://billing.example.com/v2/accounts/*
  reply:
    delay: 100ms
    body: { plan: family }
