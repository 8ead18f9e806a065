- method: POST
  url: https://sms.example.com/v1/messages
  reply: { status: 202 }
