lookml: looker

check:
  owner: error
  model_description: error
  undeclared_table: error
  duplicate_definition: warn
  test_coverage: {minimum: 80}
  folders:
    models/base:
      naming: {models: ^base_}
      layers: {may_read: [sources, seeds]}
    models/intermediate:
      naming: {models: ^int_}
      layers: {may_read: [models/base, models/intermediate]}

alerts:
  channels:
    finance:
      type: slack
      url: "{{ env_var('BANK_SLACK_URL') }}"
      signing_secret: "{{ env_var('BANK_SLACK_SECRET') }}"
    on_call:
      type: pagerduty
      routing_key: "{{ env_var('BANK_PAGERDUTY_KEY') }}"
  routes:
    - {owner: Finance analytics, channel: finance}
    - {tag: finance, severity: error, channel: on_call}
