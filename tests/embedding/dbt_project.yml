# The project that the tests of the Python and Node packages open.
name: shop
profile: shop
clean-targets: [target]

vars:
  min_amount: 0
