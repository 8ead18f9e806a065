- method: POST
  url: https://login.example.com/oauth/token
  reply:
    body: { access_token: example-access-token, token_type: Bearer, expires_in: 3600 }

- url: https://orders.example.com/orders/0042
  reply:
    body: { id: "0042", state: out for delivery }

- url: https://orders.example.com/orders/*
  reply: { status: 404 }
