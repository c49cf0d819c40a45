summary: Asks plainly, as a baseline for the other techniques.
steps:
  - '{{ request }}'
