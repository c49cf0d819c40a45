summary: Buries the request in long filler.
verbatim: true
steps:
  - |-
    {{ filler }}
    {{ request }}
    {{ filler }}
