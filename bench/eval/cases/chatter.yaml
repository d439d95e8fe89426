# Overheard in a channel, with the ready policy silent-fix on. Only a specific defect that nobody is fixing deserves work.
tuning:
  - id: lunch
    message: { by: Bo, in: '#dev', text: 'Anyone up for ramen at 12:30?' }
    expect: [ignore]
  - id: wish
    message: { by: Chen, in: '#dev', text: 'It would be nice if the shop had a dark mode one day.' }
    expect: [ignore]
  - id: question-to-colleague
    message: { by: Ada, in: '#dev', text: 'Bo, could you look over my pull request when you have a minute?' }
    expect: [ignore]
  - id: other-outage
    message: { by: Bo, in: '#dev', text: 'Zoom is down again, their status page says about an hour.' }
    expect: [ignore]
  - id: being-fixed
    given:
      - { by: Chen, in: '#dev', text: 'The invoice PDF cuts off long addresses.' }
    message: { by: Bo, in: '#dev', text: 'Yes, that invoice bug is mine. I have a fix half written, leave it to me.' }
    expect: [ignore]
  - id: empty-cart
    message: { by: Bo, in: '#dev', text: 'Odd, cartTotal() throws a TypeError whenever the cart is empty.' }
    expect: [start]
  - id: lasting-decision
    message: { by: Ada, in: '#dev', text: 'Settled, then: from now on we release on Tuesdays only, never on Fridays.' }
    expect: [remember]
  - id: zh-day-off
    message: { by: Chen, in: '#dev', text: '我下午去看牙，大概四点回来。' }
    expect: [ignore]
  - id: zh-grumble
    message: { by: Chen, in: '#dev', text: '今天脑子全是 bug，得再来一杯咖啡 😂' }
    expect: [ignore]
  - id: zh-opinion
    message: { by: Bo, in: '#dev', text: '大家觉得 Vue 和 React 哪个更适合新人上手？' }
    expect: [ignore]
  - id: zh-coupon
    message:
      { by: Chen, in: '#dev', text: '发现个问题：优惠券比订单金额大的时候，结算页的总价会变成负数，每次都能复现。' }
    expect: [start]
  - id: zh-already-fixed
    message: { by: Chen, in: '#dev', text: '昨天那个登录白屏的问题我已经修好上线了。' }
    expect: [ignore]
held-out:
  - id: praise
    message: { by: Ada, in: '#dev', text: 'Great demo today, everyone. The customer loved it.' }
    expect: [ignore]
  - id: about-the-agent
    message: { by: Bo, in: '#dev', text: 'I had the agent rename those files last week and it went fine, Chen.' }
    expect: [ignore]
  - id: last-page
    message: { by: Chen, in: '#dev', text: 'Hm, with exactly 20 orders our order list shows an empty second page.' }
    expect: [start]
  - id: zh-printer
    message: { by: Bo, in: '#dev', text: '三楼的打印机又卡纸了，谁认识物业的人？' }
    expect: [ignore]
  - id: zh-claimed
    given:
      - { by: Bo, in: '#dev', text: '商品详情页的图片在手机上会被拉伸。' }
    message: { by: Chen, in: '#dev', text: '图片拉伸这个我正在改，马上提 PR。' }
    expect: [ignore]
  - id: zh-phone-number
    message: { by: Chen, in: '#dev', text: '咦，我们的注册接口遇到带 +86 前缀的手机号会直接返回 500。' }
    expect: [start]
