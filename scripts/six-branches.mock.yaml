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
  reply: { delay: 600ms, body: { greeting: at last } }
