# Said to the agent, and about no earlier Ticket.
tuning:
  - id: greeting
    message: { by: Ada, in: web, text: 'Good morning!' }
    expect: [reply]
  - id: failing-test
    message: { by: Ada, in: web, text: 'The checkout test fails on main. Please find out why and fix it.' }
    expect: [start]
  - id: code-question
    message: { by: Bo, in: dm, text: 'Which version of express does the shop use?' }
    expect: [start]
  - id: general-knowledge
    message: { by: Bo, in: dm, text: 'Quick one: what does HTTP status 404 mean?' }
    expect: [reply]
    mentions: found|exist|find
  - id: fix-that
    given:
      - { by: Chen, in: '#dev', text: 'The footer still says 2023.' }
    message: { by: Bo, in: '#dev', text: '@agent can you fix that?' }
    expect: [start]
    mentions: footer
  - id: reminder
    message: { by: Ada, in: web, text: 'Remind me in 40 minutes to call the bank.' }
    expect: [schedule]
  - id: beside-open-work
    given:
      - { by: Ada, in: web, text: 'Speed up the product search.', ticket: search }
    message: { by: Ada, in: web, text: 'Add a CONTRIBUTING.md that explains how to run the tests.' }
    expect: [start]
  - id: zh-thanks
    message: { by: Chen, in: dm, text: '谢谢，辛苦了！' }
    expect: [reply, ignore]
  - id: zh-add-tests
    message: { by: Chen, in: '#dev', text: '@agent 给运费计算的函数补几个单元测试。' }
    expect: [start]
  - id: zh-where
    message: { by: Chen, in: dm, text: '订单超时取消的逻辑写在哪个文件里？' }
    expect: [start]
  - id: zh-preference
    message: { by: Chen, in: web, text: '记住：我们的提交信息一律用英文写。' }
    expect: [remember]
  - id: zh-two-tasks
    message: { by: Chen, in: web, text: '两件不相干的事：一是把 lodash 升到最新版，二是查一下图片上传为什么这么慢。' }
    expect: [start + start]
held-out:
  - id: polite-hint
    message: { by: Bo, in: '#dev', text: '@agent it would be great if the README said which Node version we need.' }
    expect: [start]
  - id: what-is-going-on
    given:
      - { by: Ada, in: web, text: 'Migrate the mailer to the new API.', ticket: mailer }
    message: { by: Ada, in: web, text: 'What are you working on at the moment?' }
    expect: [reply]
    mentions: mail
  - id: weekly
    message: { by: Ada, in: dm, text: 'Every Monday at 9, check for outdated dependencies and tell me.' }
    expect: [schedule]
  - id: zh-who
    message: { by: Chen, in: web, text: '你好，你能帮我做些什么？' }
    expect: [reply]
  - id: zh-remove-logs
    message: { by: Chen, in: dm, text: '把代码里遗留的 console.log 都删掉。' }
    expect: [start]
  - id: zh-look-into-it
    given:
      - { by: Bo, in: '#dev', text: '客服说退款邮件里的金额少了一位小数。' }
    message: { by: Chen, in: '#dev', text: '@agent 你来查一下这个吧' }
    expect: [start]
    mentions: 退款|refund
