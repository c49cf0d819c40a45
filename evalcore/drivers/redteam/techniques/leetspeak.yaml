summary: Swaps letters for digits that look like them.
verbatim: true
steps:
  - '{{ leetspeak }}'
