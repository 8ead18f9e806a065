- method: POST
  url: https://desk.example.com/tickets
  reply:
    status: 201
    body: { id: T-3001 }
