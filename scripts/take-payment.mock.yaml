# The worst case: the server takes the payment, and the connection dies before its reply.
- method: POST
  url: https://pay.example.com/payments
  reply: { delay: 80ms, drop: true }

- method: GET
  url: https://pay.example.com/payments/*
  reply:
    body: { reference: INV-2001, receipt: R-7001 }
