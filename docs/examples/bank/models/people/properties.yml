version: 2

groups:
  - name: people
    owner:
      name: Data protection
      email: data-protection@example.com

models:
  - name: holders
    description: Personal details of each account's holder. Nothing outside the group may read them.
    columns:
      - name: account_id
        data_tests: [unique, not_null]
  - name: holder_segments
    description: What the listed consumers may know of a holder.
    columns:
      - name: account_id
        data_tests: [unique, not_null]
