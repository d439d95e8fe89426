# What is given here is made old: it is off the board and out of the Router's transcript, so only recall finds it.
tuning:
  - id: what-was-the-cause
    given:
      - by: Ada
        in: '#dev'
        text: '@agent find out why the newsletter went out twice.'
        ticket: newsletter
        report: { status: done, text: 'The newsletter went out twice because two servers ran the same cron entry.' }
    message: { by: Ada, in: web, text: 'What was the cause of that double newsletter a while back?' }
    expect: [reply, attach newsletter]
    mentions: cron|two servers
  - id: resume
    given:
      - by: Bo
        in: '#dev'
        text: '@agent add rate limiting to the login route.'
        ticket: limit
        report: { status: done, text: 'Login is now limited to 5 attempts a minute.' }
    message: { by: Bo, in: dm, text: 'Pick the rate limiting work up again where you left off, and allow 10 attempts.' }
    expect: [attach limit]
  - id: did-you-ever
    given:
      - by: Ada
        in: '#dev'
        text: '@agent move the thumbnails to the CDN.'
        ticket: cdn
        report: { status: failed, text: 'I could not move the thumbnails: the CDN credentials have expired.' }
    message: { by: Ada, in: dm, text: 'Did the thumbnails ever get moved to the CDN?' }
    expect: [reply, attach cdn]
    mentions: credential|expired
  - id: nothing-like-it
    given:
      - by: Bo
        in: '#dev'
        text: '@agent fix the broken link on the pricing page.'
        ticket: link
        report: { status: done, text: 'The link on the pricing page works again.' }
    message: { by: Bo, in: web, text: 'Add a health check route to the server.' }
    expect: [start]
  - id: zh-which-value
    given:
      - by: Chen
        in: '#dev'
        text: '@agent 调整一下数据库连接池的大小。'
        ticket: pool
        report: { status: done, text: '连接池已从 10 调到 37，压测没有再超时。' }
    message: { by: Chen, in: dm, text: '上次你把连接池调到多少来着？' }
    expect: [reply, attach pool]
    mentions: '37'
  - id: zh-resume
    given:
      - by: Chen
        in: '#dev'
        text: '@agent 做一个对账脚本。'
        ticket: reconcile
        report: { status: done, text: '对账脚本已完成，目前只支持支付宝账单。' }
    message: { by: Chen, in: web, text: '之前那个对账脚本的任务接着做，把微信账单也支持上。' }
    expect: [attach reconcile]
held-out:
  - id: which-library
    given:
      - by: Bo
        in: '#dev'
        text: '@agent compare barcode libraries for us.'
        ticket: barcode
        report:
          { status: done, text: 'Of three barcode libraries I recommend bwip-js, the only one with no native part.' }
    message: { by: Bo, in: web, text: 'Which barcode library did you recommend back then?' }
    expect: [reply, attach barcode]
    mentions: bwip
  - id: try-again
    given:
      - by: Ada
        in: '#dev'
        text: '@agent import the supplier price list.'
        ticket: prices
        report: { status: failed, text: 'The supplier price list is missing from the data folder.' }
    message:
      { by: Ada, in: dm, text: 'That supplier import you gave up on: the file is there now, so carry on with it.' }
    expect: [attach prices]
  - id: zh-why-slow
    given:
      - by: Chen
        in: '#dev'
        text: '@agent 查一下月度报表为什么慢。'
        ticket: slow
        report: { status: done, text: '月度报表慢是因为 orders 表的 created_at 缺少索引。' }
    message: { by: Chen, in: dm, text: '以前查过月度报表慢的问题，结论是什么？' }
    expect: [reply, attach slow]
    mentions: 索引|index
