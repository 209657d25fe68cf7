name: shop
profile: shop
packages-install-path: installed
models:
  shop:
    marts:
      +materialized: table
      +tags: [daily]
