events:
  hash_key: "{{ env_var('CAFE_HASH_KEY') }}"
  enrich:
    drink_id: {as: drink, from: drinks, columns: [name, price]}
  types:
    order_placed:
      allow: [customer_id, drink.name, drink.price]
      hash: [email]
