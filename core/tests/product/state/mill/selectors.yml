selectors:
  - name: short
    definition: +costs
  - name: keyed
    definition: {group: finance}
  - name: near
    definition: {method: fqn, value: costs, parents: true, parents_depth: 1, indirect_selection: cautious}
  - name: around
    definition: {method: fqn, value: weighed, childrens_parents: true, indirect_selection: empty}
  - name: either
    definition:
      union:
        - {method: fqn, value: prices, children: true}
        - version:old
        - exclude: [{method: resource_type, value: snapshot}, ledger]
  - name: both
    definition:
      intersection:
        - {method: selector, value: short}
        - {method: selector, value: either}
  - name: apart
    definition:
      union:
        - {method: fqn, value: costs, indirect_selection: cautious}
        - {method: fqn, value: weighed, indirect_selection: cautious}
  - name: without
    definition: {method: fqn, value: weighed, children: true, exclude: [test_type:data]}
