- method: POST
  url: https://scoring.example.com/score
  reply:
    body:
      data:
        - { account: "0042", phone: "+12025550143", score: "0.82" }
        - { account: "0043", phone: "+12025550144", score: 0.07 }
        - { account: "0044", phone: "+12025550145", score: pending }
