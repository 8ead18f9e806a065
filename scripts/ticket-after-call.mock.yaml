- method: POST
  url: https://desk.example.com/tickets
  reply: { status: 503 }
