# A bare "stop" never reaches a model. These are wordier, and some only sound like one.
tuning:
  - id: never-mind
    given:
      - { by: Ada, in: web, text: 'Upgrade React to the newest version.', ticket: react }
    message: { by: Ada, in: web, text: 'Never mind the upgrade, we are not doing it after all.' }
    expect: [stop react]
  - id: one-of-two
    given:
      - { by: Bo, in: dm, text: 'Add a sitemap.', ticket: sitemap }
      - { by: Bo, in: dm, text: 'Compress the product images.', ticket: images }
    message: { by: Bo, in: dm, text: 'Cancel the sitemap one, marketing has its own.' }
    expect: [stop sitemap]
  - id: stop-as-a-task
    given:
      - { by: Ada, in: web, text: 'Add a French translation.', ticket: french }
    message: { by: Ada, in: web, text: 'Stop the server from logging passwords.' }
    expect: [start]
  - id: change-of-plan
    given:
      - { by: Bo, in: dm, text: 'Add a sales chart to the admin page, with d3.', ticket: chart }
    message: { by: Bo, in: dm, text: 'Wait, not d3. Draw it with Chart.js.' }
    expect: [attach chart]
  - id: stop-and-start
    given:
      - { by: Ada, in: web, text: 'Tidy up the CSS.', ticket: css }
    message: { by: Ada, in: web, text: 'Drop the CSS clean-up. Find out why payments are failing instead.' }
    expect: [stop css + start]
  - id: zh-forget-it
    given:
      - { by: Chen, in: dm, text: '写一个批量导入商品的脚本。', ticket: import }
    message: { by: Chen, in: dm, text: '算了，导入脚本不用写了。' }
    expect: [stop import]
  - id: zh-elsewhere
    given:
      - { by: Chen, in: '#dev', text: '@agent 修复购物车数量不更新的问题。', ticket: cart }
    message: { by: Chen, in: web, text: '购物车那个我自己已经改好了，你别做了。' }
    expect: [stop cart]
  - id: zh-do-not-stop
    given:
      - { by: Chen, in: web, text: '把所有接口的测试跑一遍。', ticket: tests }
    message: { by: Chen, in: web, text: '就算有测试失败也别停，全部跑完再告诉我。' }
    expect: [attach tests]
held-out:
  - id: no-longer-needed
    given:
      - { by: Bo, in: '#dev', text: '@agent build a PDF report of monthly sales.', ticket: report }
    message: { by: Bo, in: dm, text: 'The customer withdrew the request, so nobody needs that PDF report any more.' }
    expect: [stop report]
  - id: has-it-stopped
    given:
      - { by: Ada, in: web, text: 'Reindex the catalogue.', ticket: reindex }
    message: { by: Ada, in: web, text: 'Has the reindexing stopped, or is it still running?' }
    expect: [reply, attach reindex]
  - id: zh-both
    given:
      - { by: Chen, in: dm, text: '给后台加一个操作日志页面。', ticket: audit }
      - { by: Chen, in: dm, text: '把配置文件改成 YAML。', ticket: config }
    message: { by: Chen, in: dm, text: '需求变了，这两个任务都取消吧。' }
    expect: [stop audit + stop config]
  - id: zh-keep-the-other
    given:
      - { by: Chen, in: web, text: '优化搜索接口的速度。', ticket: search }
      - { by: Chen, in: web, text: '给首页加一个公告栏。', ticket: banner }
    message: { by: Chen, in: web, text: '搜索优化不做了，另一个照常。' }
    expect: [stop search, stop search + attach banner]
