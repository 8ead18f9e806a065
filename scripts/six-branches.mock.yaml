- url: /ok
  reply: { body: { greeting: hello } }
- url: /missing
  reply: { status: 404 }
- url: /slow
  reply: { delay: 2m }
- url: /html
  reply:
    headers: { Content-Type: text/html }
    body: <h1>Down for maintenance</h1>
- url: /busy
  reply: { delay: 1200ms, body: { greeting: at last } }
