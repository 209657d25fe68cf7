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
