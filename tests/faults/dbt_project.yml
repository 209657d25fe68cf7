# One node of each kind that writes, for the tests of full disks, killed servers and rival runs.
name: ledger
profile: ledger

vars:
  day: 1

models:
  +post-hook: "{{ pause('after') }}"
snapshots:
  +post-hook: "{{ pause('after') }}"
