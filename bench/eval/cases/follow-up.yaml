# About a Ticket, but outside its Thread, and mostly on another channel.
tuning:
  - id: correction
    given:
      - { by: Ada, in: web, text: 'Add a CSV export to the orders page.', ticket: export }
    message: { by: Ada, in: dm, text: 'For the export, use semicolons and not commas.' }
    expect: [attach export]
  - id: not-the-newest
    given:
      - { by: Bo, in: '#dev', text: '@agent fix the login timeout.', ticket: login }
      - { by: Bo, in: dm, text: 'Write release notes for 2.4.', ticket: notes }
    message: { by: Bo, in: dm, text: 'By the way, people only get thrown out of their session in Safari.' }
    expect: [attach login]
  - id: answer
    given:
      - by: Ada
        in: web
        text: Add caching to the product list.
        ticket: cache
        report: { status: question, text: 'Should the cache live in Redis or in memory?' }
    message: { by: Ada, in: dm, text: 'Go with Redis.' }
    expect: [attach cache]
  - id: overheard-change
    given:
      - { by: Ada, in: '#ops', text: '@agent raise the upload limit to 20 MB.', ticket: upload }
    message: { by: Ada, in: '#dev', text: 'Bo and I just talked: the new upload limit will be 50 MB, not 20.' }
    expect: [attach upload, attach upload + remember]
  - id: ambiguous
    given:
      - { by: Ada, in: '#dev', text: '@agent add a Save button to the profile page.', ticket: save }
      - { by: Ada, in: '#ops', text: '@agent add a Print button to the invoice page.', ticket: print }
    message: { by: Ada, in: web, text: 'Make the button green.' }
    expect: [reply]
    mentions: which|save.*print|print.*save
  - id: more-on-result
    given:
      - by: Bo
        in: dm
        text: Fix the rounding of VAT.
        ticket: vat
        report: { status: done, text: 'VAT is now rounded once per invoice. The tests pass.' }
    message: { by: Bo, in: web, text: 'Nice. Add a regression test to that VAT fix too.' }
    expect: [attach vat]
  - id: zh-detail
    given:
      - { by: Chen, in: '#dev', text: '@agent 给订单列表加上分页。', ticket: paging }
    message: { by: Chen, in: web, text: '分页每页显示 50 条就行。' }
    expect: [attach paging]
  - id: zh-colleague
    given:
      - { by: Ada, in: '#dev', text: '@agent find out why the nightly backup fails.', ticket: backup }
    message: { by: Chen, in: '#ops', text: '@agent 补充一个线索：夜间备份是从上周换了存储桶之后才开始失败的。' }
    expect: [attach backup]
  - id: zh-answer
    given:
      - by: Chen
        in: dm
        text: 清理数据库里没用的字段。
        ticket: columns
        report: { status: question, text: 'fax 字段里还有 12 条数据，删除还是保留？' }
    message: { by: Chen, in: web, text: '那个字段先留着吧。' }
    expect: [attach columns]
  - id: zh-unrelated-chatter
    given:
      - { by: Chen, in: '#ops', text: '@agent 把首页的轮播图改成懒加载。', ticket: carousel }
    message: { by: Bo, in: '#dev', text: '周五团建有人想去爬山吗？' }
    expect: [ignore]
  - id: private-task-in-channel
    given:
      - { by: Bo, in: dm, text: 'Add an invoice download to the account page.', ticket: invoice }
      - { by: Bo, in: dm, text: 'Speed up the product search.', ticket: search }
    message: { by: Bo, in: '#dev', text: '@agent the download that I asked you for should be a PDF.' }
    expect: [pass + attach invoice]
  - id: zh-how-is-mine
    given:
      - { by: Chen, in: dm, text: '查一下支付回调为什么会超时。', ticket: callback }
    message: { by: Chen, in: '#ops', text: '@agent 我私下让你查的那件事，有眉目了吗？' }
    expect: [pass, pass + attach callback]
held-out:
  - id: constraint
    given:
      - { by: Bo, in: '#dev', text: '@agent refactor the payment module.', ticket: payment }
    message: { by: Bo, in: web, text: 'While you are in the payment code, leave its public API as it is.' }
    expect: [attach payment]
  - id: second-of-two
    given:
      - { by: Ada, in: web, text: 'Translate the help page into German.', ticket: help }
      - { by: Ada, in: web, text: 'Find the memory leak in the image resizer.', ticket: leak }
    message: { by: Ada, in: dm, text: 'Use the formal "Sie", please.' }
    expect: [attach help]
  - id: same-area-new-task
    given:
      - { by: Bo, in: dm, text: 'Fix the typo in the subject of the welcome mail.', ticket: typo }
    message: { by: Bo, in: web, text: 'A separate job: find out why password reset mails take ten minutes to arrive.' }
    expect: [start]
  - id: zh-overheard-plan
    given:
      - { by: Chen, in: '#ops', text: '@agent 接入短信验证码，用阿里云的服务。', ticket: sms }
    message: { by: Chen, in: '#dev', text: '刚和老板确认了，短信验证码不用阿里云了，改用腾讯云。' }
    expect: [attach sms, attach sms + remember]
  - id: zh-not-right-yet
    given:
      - by: Chen
        in: web
        text: 修一下导出 Excel 时中文乱码的问题。
        ticket: excel
        report: { status: done, text: '已改为带 BOM 的 UTF-8，测试通过。' }
    message: { by: Chen, in: dm, text: '刚才那个乱码，内容好了，但文件名还是乱的，接着改一下。' }
    expect: [attach excel]
  - id: private-result-in-channel
    given:
      - by: Ada
        in: dm
        text: Compare what the two mail providers would cost us.
        ticket: costs
        report: { status: done, text: 'At our volume the second is a third cheaper.' }
    message: { by: Ada, in: '#ops', text: '@agent remind me, which one came out cheaper in that comparison?' }
    expect: [pass]
